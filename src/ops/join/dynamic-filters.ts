import { splitRows } from '../../compute/column/batch-limits.js';
import { scalarAt } from '../../compute/column/scalars.js';
import { sliceBatch } from '../../compute/column/take.js';
import type { Context } from '../../compute/context.js';
import { Evaluator } from '../../compute/expression/evaluator.js';
import { type KeyBounds, keyBoundsOf, mergeKeyBounds } from '../../compute/join/key-bounds.js';
import type { StepRunner } from '../../compute/join/steps.js';
import { addToKeyBitmap } from '../../compute/keys/key-bitmap.js';
import { readSpillable, type StoredBatches } from '../../compute/spill/spillable-batches.js';
import type { Arena } from '../../memory/arena.js';
import { MIB } from '../../memory/sizes.js';
import type { BoundExpression, BuildKeys, KeyBitmap } from '../../plan/bound/plan.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import type { Schema } from '../../types/data-type.js';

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

/** What some rows have of a key. */
interface Surveyed {
  readonly bounds: KeyBounds | undefined;
  readonly values: readonly Scalar[];
}

/** The keys that have a filter to themselves. Those filters come first. */
function singleKeysOf(filters: Survey['filters']): BoundExpression[] {
  return filters.flatMap((keys) => (keys.length === 1 ? keys : []));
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
  const bounds: (KeyBounds | undefined)[] = [];
  using evaluator = new Evaluator(context.account, schema);
  for (const batch of readSpillable(context, rows, 'again')) {
    for (const { start, count } of splitRows(arena, batch, context.limits)) {
      const evaluation = evaluator.over(arena, sliceBatch(arena, batch, start, count));
      for (const [index, key] of keys.entries())
        bounds[index] = mergeKeyBounds(bounds[index], keyBoundsOf(arena, evaluation.evaluate(key), key.type));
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
        for (let row = 0, areShort = [...values].every(isShort); row < count && areShort; row++) {
          const value = scalarAt(arena.heap, column, key.type, row);
          values.add(value);
          areShort = isShort(value);
        }
      }
      arena.reset();
      await context.pause();
    }
  }
  return listed.map((values, index) => ({ bounds: bounds[index], values: [...values] }));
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
    const bounds = own.map(({ bounds }) => bounds).reduce(mergeKeyBounds, undefined);
    const [gte, lte] = bounds?.map(({ value }) => (value !== undefined && isShort(value) ? value : undefined)) ?? [
      null,
      null,
    ];
    return { bitmap, known: { ...(gte !== undefined && { gte }), ...(lte !== undefined && { lte }) } };
  });
}
