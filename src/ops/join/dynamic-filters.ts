import { Aggregator } from '../../compute/aggregate/aggregator.js';
import { splitRows } from '../../compute/column/batch-limits.js';
import type { Batch } from '../../compute/column/column.js';
import { scalarAt } from '../../compute/column/scalars.js';
import { sliceBatch } from '../../compute/column/take.js';
import type { Context } from '../../compute/context.js';
import { Evaluator } from '../../compute/expression/evaluator.js';
import type { JoinInput } from '../../compute/join/table.js';
import { addToKeyBitmap } from '../../compute/keys/key-bitmap.js';
import { Arena } from '../../memory/arena.js';
import { MIB } from '../../memory/sizes.js';
import type { BuildKeys } from '../../plan/bound/plan.js';
import type { Scalar } from '../../plan/literals/scalars.js';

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

/**
 * What a dynamic filter needs of each of some keys of a build side that has `rows` rows: bounds or a list, for pruning,
 * and a key bitmap, which lives in `memory`.
 */
export async function describeKeys(
  context: Context,
  memory: Arena,
  side: JoinInput,
  batches: Iterable<Batch>,
  rows: number,
): Promise<BuildKeys[]> {
  const { account, limits } = context;
  const cached = Math.min((KEY_BITMAP.bitsPerRow.most * rows) / 8, KEY_BITMAP.cachedBytes);
  const bytes = Math.min(
    Math.max((KEY_BITMAP.bitsPerRow.least * rows) / 8, cached),
    KEY_BITMAP.share * account.allowance,
  );
  const size = 2 ** Math.max(3, Math.floor(Math.log2(bytes)));
  const keys = side.keys.map((build) => ({
    build,
    bitmap: { bits: memory.filled(size, 0), mask: 8 * size - 1 },
    values: new Set<Scalar>(),
  }));
  if (keys.length === 0) return [];

  const aggregates = keys.flatMap(({ build }) =>
    (['min', 'max'] as const).map((fn) => ({ fn, input: build, type: build.type })),
  );
  using bounds = new Aggregator(account, { keys: [], aggregates }, false);
  using evaluator = new Evaluator(account, side.schema);
  using arena = new Arena(account);
  for (const batch of batches) {
    for (const { start, count } of splitRows(arena, batch, limits)) {
      const evaluation = evaluator.over(arena, sliceBatch(arena, batch, start, count));
      bounds.update(arena, evaluation, count);
      for (const { build, bitmap, values } of keys) {
        const column = evaluation.evaluate(build);
        addToKeyBitmap(arena, bitmap, column, build.type);
        // One long value rules the list out, and more of them would only accumulate outside the budget.
        for (let row = 0; rows <= LISTED_KEYS && row < count && [...values].every(isShort); row++)
          values.add(scalarAt(arena.heap, column, build.type, row));
      }
      arena.reset();
      await context.pause();
    }
  }
  const { columns } = bounds.finish(arena, bounds.export(arena, 0, 1));
  return keys.map(({ build, bitmap, values }, index) => {
    const listed = [...values].filter((value) => value !== null);
    const ends = (['gte', 'lte'] as const).map(
      (how, end) => [how, scalarAt(arena.heap, columns[2 * index + end]!, build.type, 0)] as const,
    );
    const known =
      values.size > 0 && listed.every(isShort)
        ? { values: listed }
        : Object.fromEntries(ends.filter(([, value]) => isShort(value)));
    return { bitmap, known };
  });
}
