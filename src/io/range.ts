import { type Batches, bytesOf, makeColumn } from '../compute/column/column.js';
import type { Context } from '../compute/context.js';
import { StorageType } from '../kernels/codes.js';
import { Arena } from '../memory/arena.js';

/** Evenly spaced safe integers. */
export interface Progression {
  readonly first: number;
  readonly step: number;
  readonly count: number;
}

/** The integers from `start` up to `end`, which is left out. */
export function progression(start: number, end: number, step: number): Progression {
  const count = (BigInt(end) - BigInt(start) + BigInt(step - Math.sign(step))) / BigInt(step);
  return { first: start, step, count: Math.max(0, Number(count)) };
}

/** Consecutive parts of at most `size` values. */
export function* partsOf({ first, step, count }: Progression, size: number): Generator<Progression> {
  for (let done = 0; done < count; done += size) {
    // Every value is safe, but the distance between two need not be.
    yield { first: Number(BigInt(first) + BigInt(done) * BigInt(step)), step, count: Math.min(size, count - done) };
  }
}

export function rowsPerBatch({ rows, bytes }: Context['limits']): number {
  return Math.min(rows, Math.floor(bytes / bytesOf(StorageType.I64, 1)));
}

/** The values of each progression in turn, or without `wanted`, only as many rows. */
export async function* readProgressions(context: Context, all: AsyncIterable<Progression>, wanted: boolean): Batches {
  using arena = new Arena(context.account);
  for await (const whole of all) {
    for (const { first, step, count } of partsOf(whole, rowsPerBatch(context.limits))) {
      await context.pause();
      arena.reset();
      const values = wanted ? arena.allocate(bytesOf(StorageType.I64, count)) : 0;
      if (wanted) arena.kernels.steppedSequence(values, first, step, count);
      yield { length: count, columns: wanted ? [makeColumn(StorageType.I64, count, 0, values)] : [] };
    }
  }
}
