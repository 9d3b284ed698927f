// Tells whether two workers have built the same pipelines. It leaves out what may differ between them: seeds, which are
// fixed at planning, rows in memory, which only one task reads, and all that says how a store is reached.

import { createHash } from 'node:crypto';
import type { Plan } from '../../exec/execute.js';
import type { Source } from '../../exec/sources/source.js';
import { IcebergTable } from '../../io/iceberg/catalog/options.js';
import { describeLocation } from '../../io/store/open/locations.js';
import { expressionsOfStep } from '../../plan/binder/step-definitions.js';
import { LiteralList } from '../../plan/literals/literal-list.js';
import { nodesIn } from '../../plan/logical/plan.js';

const OWN_OPTIONS: ReadonlySet<string> = new Set(['s3', 'anonymous', 'read', 'write', 'decryption']);

function placeOf(location: unknown): string {
  return location instanceof IcebergTable ? location.label : describeLocation(location as string);
}

function sharedOptions(options: object): object {
  return Object.fromEntries(Object.entries(options).filter(([name]) => !OWN_OPTIONS.has(name)));
}

function sourceTraits(source: Source): unknown {
  if (!('options' in source)) return [source.format, 'values' in source && source.values];
  const places = 'files' in source ? [source.files].flat() : [source.table];
  return [source.format, places.map(placeOf), sharedOptions(source.options)];
}

/** `steps` has each step after its inputs. */
export function fingerprintOf(
  steps: readonly Plan[],
  outputs: readonly { readonly destination: unknown; readonly options: object }[],
): string {
  const digests = new WeakMap<object, string>();
  function digest(value: unknown): string {
    if (typeof value !== 'object' || value === null)
      return typeof value === 'function' ? 'function' : JSON.stringify(String(value));
    if (!digests.has(value)) {
      const hash = createHash('sha256');
      const parts = Symbol.iterator in value ? (value as Iterable<unknown>) : Object.entries(value).flat();
      for (const part of value instanceof LiteralList ? value : []) hash.update(JSON.stringify(part));
      for (const part of value instanceof LiteralList ? [] : parts) hash.update(`${digest(part)},`);
      digests.set(value, hash.digest('base64'));
    }
    return digests.get(value)!;
  }
  for (const step of steps) {
    // From the leaves up, since steps and expressions may nest deeper than the stack.
    if (step.op !== 'source') nodesIn(expressionsOfStep(step)).forEach(digest);
    digests.set(step, digest(step.op === 'source' ? sourceTraits(step.source) : { ...step, seed: undefined }));
  }
  return digest([
    steps.at(-1),
    outputs.map(({ destination, options }) => [placeOf(destination), sharedOptions(options)]),
  ]);
}
