import { join } from 'node:path';
import * as duckdb from '@duckdb/node-api';
import { col, lit, type Pipeline, scanParquet } from '../../src/index.js';
import { type DataType, type Slot, typeName } from '../../src/types/data-type.js';
import { type DataColumn, type Dataset, randomRuns } from './dataset.js';
import { connection, query } from './duckdb.js';
import type { Random } from './random.js';

const TIMESTAMPS = {
  ms: ['timestamp_ms', duckdb.timestampMillisValue, duckdb.TIMESTAMP_MS],
  us: ['timestamp', duckdb.timestampValue, duckdb.TIMESTAMP],
  ns: ['timestamp_ns', duckdb.timestampNanosValue, duckdb.TIMESTAMP_NS],
} as const;

type Storage = readonly [name: string, wrap: (ticks: bigint) => duckdb.DuckDBValue, type: duckdb.DuckDBType];

/** How ticks become a value that DuckDB writes with the right annotation. Its SQL would refuse the extremes. */
function temporalStorage(type: DataType): Storage | undefined {
  if (type.kind === 'date') return ['date', (days) => duckdb.dateValue(Number(days)), duckdb.DATE];
  if (type.kind === 'timestamp') return TIMESTAMPS[type.unit];
  if (type.kind !== 'time') return undefined;
  if (type.unit === 'ns') return ['time_ns', duckdb.timeNSValue, duckdb.TIME_NS];
  return ['time', (ticks) => duckdb.timeValue(type.unit === 'ms' ? 1000n * ticks : ticks), duckdb.TIME];
}

/** Makes the table `stored`: `source` with the types that the files will have. */
async function loadStored({ columns, length }: Dataset): Promise<void> {
  const temporal = columns.filter(({ type }) => temporalStorage(type));
  const definitions = temporal.map(({ name, type }) => `${name} ${temporalStorage(type)![0]}`);
  await query(`create or replace table temporal (${['place bigint', ...definitions]})`);
  const appender = await connection.createAppender('temporal');
  for (let row = 0; row < length; row++) {
    appender.appendBigInt(BigInt(row));
    for (const { type, values } of temporal) {
      const [, wrap, storedType] = temporalStorage(type)!;
      if (values[row] === null) appender.appendNull();
      else appender.appendValue(wrap(values[row] as bigint), storedType);
    }
    appender.endRow();
  }
  appender.closeSync();
  const selected = columns.map(({ name, type }) =>
    type.kind === 'uuid' ? `${name}::uuid as ${name}` : `${temporalStorage(type) ? 'temporal' : 'source'}.${name}`,
  );
  await query(
    `create or replace table stored as select place, ${selected} from source join temporal using (place) order by place`,
  );
}

/** DuckDB writes neither of these types, so they are restored after the scan. */
function isRestored({ type }: DataColumn): boolean {
  return type.kind === 'null' || (type.kind === 'float' && type.bits === 16);
}

function declared({ type, nullable }: Slot): string | object {
  if (type.kind === 'list') return [declared(type.item)];
  if (type.kind === 'struct') return Object.fromEntries(type.fields.map((field) => [field.name, declared(field)]));
  if (type.kind === 'null') return 'bool';
  return `${typeName(type).replace('float16', 'float32')}${nullable ? '' : '!'}`;
}

/** Writes `source` to several files of small row groups, and gives the means to scan them. */
export async function toParquet(random: Random, dataset: Dataset, folder: string): Promise<() => Pipeline> {
  const { columns, length } = dataset;
  await loadStored(dataset);
  const paths: string[] = [];
  for (const [first, last] of randomRuns(random, length, Math.ceil(length / 2) + 1)) {
    const path = join(folder, `${String(paths.length).padStart(3, '0')}.parquet`);
    // DuckDB ends a row group only between chunks, and each side of a union is a chunk.
    const groups = randomRuns(random, last - first, Math.ceil((last - first + 1) / random.pick([1, 3, 3, 5]))).map(
      ([start, end]) => `select * exclude place from stored where place >= ${first + start} and place < ${first + end}`,
    );
    const codec = random.pick(['snappy', 'zstd', 'gzip', 'uncompressed']);
    const options = `row_group_size 1, compression ${codec}, dictionary_size_limit ${random.pick([0, 8, 1000])}`;
    await query(`copy (${groups.join(' union all ')}) to '${path}' (${options})`);
    paths.push(path);
  }
  const schema = Object.fromEntries(columns.map((column) => [column.name, declared(column)]));
  const restored = columns
    .filter(isRestored)
    .map(({ name, type }) => [name, type.kind === 'null' ? lit(null) : col(name).cast('float16')]);
  const scan = () => scanParquet(paths, { schema });
  return restored.length === 0 ? scan : () => scan().derive(Object.fromEntries(restored));
}
