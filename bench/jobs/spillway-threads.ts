import { readFileSync } from 'node:fs';
import { col, count, desc, type RunOptions, rank, scanCsv, scanNdjson, scanParquet } from 'spillway';

/** The files that the work reads, and the folder that it may write. */
export type Places = Readonly<Record<'lineitem' | 'orders' | 'csv' | 'ndjson' | 'target', string>>;

const price = col('l_extendedprice');

const WORK = {
  'a sort': ({ lineitem }, options) =>
    scanParquet(lineitem)
      .sort('l_shipdate', 'l_extendedprice')
      .agg({ first: col('l_orderkey').first(), last: col('l_partkey').last() })
      .toArray(options),
  'a sort into Parquet': ({ lineitem, target }, options) =>
    scanParquet(lineitem).sort('l_shipdate', 'l_extendedprice').writeParquet(`${target}/sorted.parquet`, options),
  'a join': ({ lineitem, orders }, options) =>
    scanParquet(lineitem)
      .join(scanParquet(orders), { on: { l_orderkey: 'o_orderkey' } })
      .agg({ share: price.div(col('o_totalprice')).avg(), clerk: col('o_clerk').max() })
      .toArray(options),
  'a window': ({ lineitem }, options) =>
    scanParquet(lineitem)
      .derive({ place: rank().over({ partitionBy: 'l_suppkey', orderBy: desc(price) }) })
      .agg({ total: col('place').sum() })
      .toArray(options),
  'medians by group': ({ lineitem }, options) =>
    scanParquet(lineitem).groupBy('l_shipdate').agg({ price: price.median() }).toArray(options),
  'the median of all rows': ({ lineitem }, options) =>
    scanParquet(lineitem).agg({ price: price.median() }).toArray(options),
  'reading CSV': ({ csv }, options) =>
    scanCsv(csv)
      .groupBy('country')
      .agg({ n: count(), amount: col('amount').sum() })
      .toArray(options),
  'reading NDJSON': ({ ndjson }, options) =>
    scanNdjson(ndjson)
      .groupBy('country')
      .agg({ n: count(), amount: col('amount').sum() })
      .toArray(options),
  'a folder of Parquet': ({ orders, target }, options) =>
    scanParquet(orders).writeParquet(`${target}/parquet/`, {
      ...options,
      partitionBy: 'o_orderpriority',
      mode: 'overwrite',
    }),
  'a folder of CSV': ({ orders, target }, options) =>
    scanParquet(orders).writeCsv(`${target}/csv/`, { ...options, partitionBy: 'o_orderpriority', mode: 'overwrite' }),
} satisfies Record<string, (places: Places, options: RunOptions) => Promise<unknown>>;

export type ThreadedWork = keyof typeof WORK;

/** Only Linux tells, in nanoseconds. */
const callingThreadMs = (): number => Number.parseInt(readFileSync('/proc/thread-self/schedstat', 'utf8'), 10) / 1e6;

/** Does the work, and gives the processor time that it took on the calling thread. */
export async function timeCallingThread(input: {
  work: ThreadedWork;
  places: Places;
  threads: number;
}): Promise<number> {
  const before = callingThreadMs();
  await WORK[input.work](input.places, { threads: input.threads });
  return callingThreadMs() - before;
}
