import { col, count, MemoryBudget, type Pipeline, type RunOptions, type RunStats, scanParquet } from 'spillway';
import type { Answer } from '../harness/answer.js';

/** The paths of the files that a piece of work reads, and of the one that it may write. */
export type Files = Readonly<Record<string, string>>;

type Work = (files: Files, options: RunOptions) => Promise<Answer>;

const scan = (path: string | undefined): Pipeline => scanParquet(path!);

const withOrders = ({ lineitem, orders }: Files): Pipeline =>
  scan(lineitem).join(scan(orders), { on: { l_orderkey: 'o_orderkey' } });

/** A few figures that depend on every group of the rows. */
const groupSizes = (rows: Pipeline, key: string) =>
  rows
    .groupBy(key)
    .agg({ size: count() })
    .agg({ groups: count(), rows: col('size').sum(), largest: col('size').max() });

const WORK = {
  async sort({ lineitem, target }, options) {
    const { rows } = await scan(lineitem)
      .sort('l_shipdate', 'l_extendedprice', 'l_orderkey')
      .writeParquet(target!, options);
    return [{ Count: rows }];
  },
  join: (files, options) =>
    withOrders(files)
      .agg({ rows: count(), before: count().where(col('l_comment').lt(col('o_comment'))) })
      .toArray(options),
  group: ({ lineitem }, options) => groupSizes(scan(lineitem), 'l_comment').toArray(options),
  giantKey: ({ left, right }, options) =>
    scan(left)
      .join(scan(right), { on: 'key', type: 'full', where: (l, r) => l.n!.sub(r.n!).between(0, 1) })
      .agg({
        rows: count(),
        lefts: col('n').sum(),
        rights: col('n_right').sum(),
        before: count().where(col('padding').lt(col('padding_right'))),
      })
      .toArray(options),
  distinctKeys: ({ keys }, options) => groupSizes(scan(keys), 'key').toArray(options),
  sortLong: ({ long }, options) =>
    scan(long)
      .sort('text')
      .select({ id: col('id'), low: col('text').lt('8') })
      .toArray(options),
  joinLong: ({ long }, options) =>
    scan(long)
      .join(scan(long), { on: 'text' })
      .agg({ rows: count(), products: col('id').mul(col('id_right')).sum(), low: count().where(col('text').lt('8')) })
      .toArray(options),
  groupLong: ({ long }, options) => groupSizes(scan(long), 'text').toArray(options),
  allThree: (files, options) =>
    withOrders(files)
      .groupBy('l_orderkey', 'o_comment')
      .agg({ note: col('l_comment').max() })
      .sort('note', 'o_comment', 'l_orderkey')
      .agg({ rows: count(), head: col('l_orderkey').first(), tail: col('l_orderkey').last() })
      .toArray(options),
} satisfies Record<string, Work>;

export type WorkName = keyof typeof WORK;

interface Order {
  readonly work: WorkName;
  readonly files: Files;
  readonly budget: number;
  readonly threads: number;
  /** How many runs do the work at once, sharing the budget. */
  readonly copies: number;
}

/** Does the work under a budget. Gives each run's answer and stats, and the most that they held together. */
export async function spill({ work, files, budget, threads, copies }: Order) {
  const memory = new MemoryBudget(budget);
  const runs = Array.from({ length: copies }, async () => {
    let stats: RunStats | undefined;
    const answer: Answer = await WORK[work](files, { memory, threads, onProgress: (latest) => (stats = latest) });
    return { answer, stats: stats! };
  });
  return { runs: await Promise.all(runs), peakMemory: memory.peak };
}
