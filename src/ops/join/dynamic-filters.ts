import { Aggregator } from '../../compute/aggregate/aggregator.js';
import { splitRows } from '../../compute/column/batch-limits.js';
import { columnOfScalars, scalarAt } from '../../compute/column/scalars.js';
import { sliceBatch } from '../../compute/column/take.js';
import type { Context } from '../../compute/context.js';
import { Evaluator } from '../../compute/expression/evaluator.js';
import type { StepRunner } from '../../compute/join/steps.js';
import { addToKeyBitmap } from '../../compute/keys/key-bitmap.js';
import { readSpillable, type StoredBatches } from '../../compute/spill/spillable-batches.js';
import { Arena } from '../../memory/arena.js';
import { MIB } from '../../memory/sizes.js';
import { columnReference } from '../../plan/bound/expressions.js';
import type { BoundExpression, BuildKeys, KeyBitmap } from '../../plan/bound/plan.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import type { DataType, Schema } from '../../types/data-type.js';

/** Up to this many keys are listed, which lets bloom filters and dictionaries rule row groups out. */
const LISTED_KEYS = 64;
/**
 * A key bitmap has many bits for each row as long as it fits the cache, where it is exact for 8 million integers, and
 * fewer beyond that. It takes at most a `share` of the join's memory.
 */
const KEY_BITMAP = { bitsPerRow: { most: 1024, least: 32 }, cachedBytes: MIB, share: 1 / 16 };
/** Longer bounds would be carried around for little gain. */
const LONGEST_VALUE = 256;

const isShort = (value: Scalar): boolean => typeof value !== 'string' || value.length <= LONGEST_VALUE;

interface Survey {
  readonly schema: Schema;
  /** The keys of each filter. */
  readonly filters: readonly (readonly BoundExpression[])[];
  readonly bitmaps: readonly KeyBitmap[];
  readonly isListed: boolean;
  readonly shared: boolean;
}

/** What some rows have of a key. A bound that is too long is undefined. */
interface Surveyed {
  readonly ends: readonly (Scalar | undefined)[];
  readonly values: readonly Scalar[];
}

/** The keys that have a filter to themselves. Those filters come first. */
function singleKeysOf(filters: Survey['filters']): BoundExpression[] {
  return filters.flatMap((keys) => (keys.length === 1 ? keys : []));
}

function boundsAggregator({ account }: Context, keys: readonly BoundExpression[]): Aggregator {
  const aggregates = keys.flatMap((input) => (['min', 'max'] as const).map((fn) => ({ fn, input, type: input.type })));
  return new Aggregator(account, { keys: [], aggregates }, false);
}

/** The least and the greatest value of each key that a `boundsAggregator` has seen. */
function endsOf(arena: Arena, bounds: Aggregator, keys: readonly BoundExpression[]): (Scalar | undefined)[][] {
  const { columns } = bounds.finish(arena, bounds.export(arena, 0, 1));
  return keys.map(({ type }, index) =>
    columns
      .slice(2 * index, 2 * index + 2)
      .map((column) => scalarAt(arena.heap, column, type, 0))
      .map((value) => (isShort(value) ? value : undefined)),
  );
}

/** A build step: adds the keys of some rows to the bitmaps, and tells what else they have of each single key. */
export async function surveyKeys(
  context: Context,
  arena: Arena,
  { schema, filters, bitmaps, isListed, shared }: Survey,
  rows: StoredBatches,
): Promise<Surveyed[]> {
  const keys = singleKeysOf(filters);
  const listed = keys.map(() => new Set<Scalar>());
  using bounds = boundsAggregator(context, keys);
  using evaluator = new Evaluator(context.account, schema);
  for (const batch of readSpillable(context, rows, 'again')) {
    for (const { start, count } of splitRows(arena, batch, context.limits)) {
      const evaluation = evaluator.over(arena, sliceBatch(arena, batch, start, count));
      bounds.update(arena, evaluation, count);
      for (const [index, filter] of filters.entries())
        addToKeyBitmap(
          arena,
          bitmaps[index]!,
          filter,
          filter.map((key) => evaluation.evaluate(key)),
          shared,
        );
      for (const [index, key] of isListed ? keys.entries() : []) {
        const [column, values] = [evaluation.evaluate(key), listed[index]!];
        // One long value rules the list out, and more of them would only accumulate outside the budget.
        for (let row = 0; row < count && [...values].every(isShort); row++)
          values.add(scalarAt(arena.heap, column, key.type, row));
      }
      arena.reset();
      await context.pause();
    }
  }
  return endsOf(arena, bounds, keys).map((ends, index) => ({ ends, values: [...listed[index]!] }));
}

/** The bounds of a key in all the rows, from those in each part of them. */
function mergeEnds(context: Context, type: DataType, parts: readonly Surveyed[]): Surveyed['ends'] {
  if (parts.length === 1) return parts[0]!.ends;
  const field = { name: 'end', type, nullable: true };
  const keys = [columnReference(field)];
  using arena = new Arena(context.account);
  using bounds = boundsAggregator(context, keys);
  using evaluator = new Evaluator(context.account, [field]);
  const scalars = parts.flatMap(({ ends }) => ends.map((end) => end ?? null));
  const { length } = scalars;
  bounds.update(arena, evaluator.over(arena, { length, columns: [columnOfScalars(arena, type, scalars)] }), length);
  const [merged] = endsOf(arena, bounds, keys);
  return merged!.map((end, which) => (parts.some(({ ends }) => ends[which] === undefined) ? undefined : end));
}

/**
 * What each dynamic filter needs of a build side, whose `rows` rows are in `parts`: bounds or a list, for
 * pruning, and a key bitmap, which lives in `memory`.
 */
export async function describeKeys(
  context: Context,
  memory: Arena,
  { schema, filters }: Pick<Survey, 'schema' | 'filters'>,
  parts: StoredBatches[],
  rows: number,
  steps: StepRunner,
): Promise<BuildKeys[]> {
  if (filters.length === 0) return [];
  const cached = Math.min((KEY_BITMAP.bitsPerRow.most * rows) / 8, KEY_BITMAP.cachedBytes);
  const bytes = Math.min(
    Math.max((KEY_BITMAP.bitsPerRow.least * rows) / 8, cached),
    KEY_BITMAP.share * context.account.allowance,
  );
  const size = 2 ** Math.max(3, Math.floor(Math.log2(bytes)));
  const bitmaps = filters.map(() => ({ bits: memory.filled(size, 0), mask: 8 * size - 1 }));
  const survey = { schema, filters, bitmaps, isListed: rows <= LISTED_KEYS, shared: steps.shared };
  const surveyed = await steps.run(surveyKeys, survey, parts);
  return filters.map((keys, index) => {
    const bitmap = bitmaps[index]!;
    if (keys.length > 1) return { bitmap, known: {} };
    const own = surveyed.map((keys) => keys[index]!);
    const values = [...new Set(own.flatMap(({ values }) => values))];
    if (values.length > 0 && values.every(isShort))
      return { bitmap, known: { values: values.filter((value) => value !== null) } };
    const [gte, lte] = mergeEnds(context, keys[0]!.type, own);
    return { bitmap, known: { ...(gte !== undefined && { gte }), ...(lte !== undefined && { lte }) } };
  });
}
