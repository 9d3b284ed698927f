import { Aggregator } from '../../compute/aggregate/aggregator.js';
import { splitRows } from '../../compute/column/batch-limits.js';
import type { Batch } from '../../compute/column/column.js';
import { scalarAt } from '../../compute/column/scalars.js';
import { sliceBatch } from '../../compute/column/take.js';
import type { Context } from '../../compute/context.js';
import { Evaluator } from '../../compute/expression/evaluator.js';
import type { JoinSpec } from '../../compute/join/prober.js';
import { addToSieve } from '../../compute/keys/key-bitmap.js';
import { Arena } from '../../memory/arena.js';
import { MIB } from '../../memory/sizes.js';
import { canFail } from '../../plan/bound/expressions.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import { BOOL, type DataType, isNested } from '../../types/data-type.js';

/** Up to this many keys are listed, which lets bloom filters and dictionaries rule row groups out. */
const LISTED_KEYS = 64;
/**
 * A sieve has many bits for each row as long as it fits the cache, where it is exact for 8 million integers, and fewer
 * beyond that. It takes at most a `share` of the join's memory.
 */
const SIEVE = { bitsPerRow: { most: 1024, least: 32 }, cachedBytes: MIB, share: 1 / 16 };
/** Longer bounds would be carried around for little gain. */
const LONGEST_VALUE = 256;

const isOrdered = (type: DataType): boolean => !isNested(type) && !['variant', 'interval', 'null'].includes(type.kind);
const isShort = (value: Scalar): boolean => typeof value !== 'string' || value.length <= LONGEST_VALUE;

/**
 * Conditions that every probe row with a match meets, found from the build side's `rows` rows: bounds or a list, for
 * pruning, and a sieve for each key. The sieves live in `memory`.
 */
export async function keyFilters(
  context: Context,
  memory: Arena,
  spec: JoinSpec,
  batches: Iterable<Batch>,
  rows: number,
): Promise<BoundExpression[]> {
  const { account, limits } = context;
  const cached = Math.min((SIEVE.bitsPerRow.most * rows) / 8, SIEVE.cachedBytes);
  const bytes = Math.min(Math.max((SIEVE.bitsPerRow.least * rows) / 8, cached), SIEVE.share * account.allowance);
  const size = 2 ** Math.max(3, Math.floor(Math.log2(bytes)));
  const keys = spec.probe.keys
    .map((probe, index) => ({ probe, build: spec.build.keys[index]! }))
    .filter(({ probe }) => isOrdered(probe.type) && !canFail(probe))
    .map((key) => ({ ...key, sieve: { bits: memory.filled(size, 0), mask: 8 * size - 1 }, values: new Set<Scalar>() }));
  if (keys.length === 0) return [];
  const aggregates = keys.flatMap(({ build }) =>
    (['min', 'max'] as const).map((fn) => ({ fn, input: build, type: build.type })),
  );
  const bounds = new Aggregator(account, { keys: [], aggregates }, false);
  const evaluator = new Evaluator(account, spec.build.schema);
  const arena = new Arena(account);
  try {
    for (const batch of batches) {
      for (const { start, count } of splitRows(arena, batch, limits)) {
        const frame = evaluator.over(arena, sliceBatch(arena, batch, start, count));
        bounds.update(arena, frame, count);
        for (const { build, sieve, values } of keys) {
          const column = frame.evaluate(build);
          addToSieve(arena, sieve, column, build.type);
          // One long value rules the list out, and more of them would only pile up outside the budget.
          for (let row = 0; rows <= LISTED_KEYS && row < count && [...values].every(isShort); row++)
            values.add(scalarAt(arena.heap, column, build.type, row));
        }
        arena.reset();
        await context.pause();
      }
    }
    const { columns } = bounds.finish(arena, bounds.export(arena, 0, 1));
    return keys.map(({ probe, sieve, values }, index): BoundExpression => {
      const listed = [...values].filter((value) => value !== null);
      const ends = (['gte', 'lte'] as const).map(
        (how, end) => [how, scalarAt(arena.heap, columns[2 * index + end]!, probe.type, 0)] as const,
      );
      const known =
        values.size > 0 && listed.every(isShort)
          ? { values: listed }
          : Object.fromEntries(ends.filter(([, value]) => isShort(value)));
      return { op: 'mayJoin', args: [probe], sieve, known, type: BOOL, nullable: probe.nullable };
    });
  } finally {
    bounds.free();
    evaluator.free();
    arena.clear();
  }
}
