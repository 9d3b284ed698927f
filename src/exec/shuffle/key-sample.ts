import type { Batches, Column } from '../../compute/column/column.js';
import { bytesAt } from '../../compute/column/scalars.js';
import { sampleRows } from '../../compute/column/select-rows.js';
import { sliceBatch, takeBatch } from '../../compute/column/take.js';
import type { Context } from '../../compute/context.js';
import { Evaluator } from '../../compute/expression/evaluator.js';
import { Arena } from '../../memory/arena.js';
import { bounded } from '../../ops/reshape.js';
import { sortKeysOf } from '../../ops/shuffle.js';
import type { BoundSortKey } from '../../plan/bound/plan.js';
import type { Schema } from '../../types/data-type.js';

/** A bound needs only so much of a key to lie between most others. */
const LONGEST_KEY = 128;
/** Batches in which rows are sampled are cut to so many times the size of the sample, so that no more are ever held. */
const PIECE = 4;

/** Some sort keys in hexadecimal, each of which stands for `weight` rows. */
export interface KeySample {
  readonly keys: readonly string[];
  readonly weight: number;
}

/** Takes a random sample of the sort keys of rows as they pass. It ends with `size` to twice as many. */
export class KeySampler implements KeySample {
  keys: string[] = [];
  weight = 1;
  readonly #sortKeys: readonly BoundSortKey[];
  readonly #size: number;

  constructor(sortKeys: readonly BoundSortKey[], size: number) {
    this.#sortKeys = sortKeys;
    this.#size = size;
  }

  async *watch(input: Batches, context: Context, schema: Schema): Batches {
    using arena = new Arena(context.account);
    using evaluator = new Evaluator(context.account, schema);
    let before = 0;
    for await (const batch of bounded(input, context)) {
      for (let start = 0; start < batch.length; arena.reset()) {
        const count = Math.min(batch.length - start, PIECE * this.#size * this.weight);
        const chosen = sampleRows(arena, count, before + start, 1 / this.weight, 0);
        if (chosen.count > 0) {
          const rows = takeBatch(arena, sliceBatch(arena, batch, start, count), chosen);
          this.#add(arena, sortKeysOf(arena, evaluator.over(arena, rows), this.#sortKeys, rows.length));
        }
        start += count;
      }
      before += batch.length;
      yield batch;
    }
  }

  #add({ heap }: Arena, keys: Column): void {
    for (let row = 0; row < keys.length; row++)
      this.keys.push(bytesAt(heap, keys, row).toString('hex', 0, LONGEST_KEY));
    // Keys in order are thinned evenly, whatever period the rows have.
    for (; this.keys.length > 2 * this.#size; this.weight *= 2)
      this.keys = this.keys.sort().filter((_, place) => place % 2 === Math.log2(this.weight) % 2);
  }
}

/** The keys that divide the rows of all the samples into `count` parts of about one size. Some may be equal. */
export function quantilesOf(samples: readonly KeySample[], count: number): string[] {
  const all = samples.flatMap(({ keys, weight }) => keys.map((key) => ({ key, weight })));
  all.sort((left, right) => Number(left.key > right.key) - Number(left.key < right.key));
  const total = all.reduce((sum, { weight }) => sum + weight, 0);
  const quantiles: string[] = [];
  let passed = 0;
  for (const { key, weight } of all) {
    passed += weight;
    while (quantiles.length < count - 1 && (quantiles.length + 1) * total < passed * count) quantiles.push(key);
  }
  return quantiles;
}
