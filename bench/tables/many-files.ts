// Tables of 100,000 files, ten for each day. Only one day's files exist, so a query that opens any other fails.
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { lit, range } from 'spillway';
import { DeltaLogWriter } from './delta-log.js';
import { IcebergWriter, numbered } from './iceberg-metadata.js';

export const MANY = { files: 100_000, perDay: 10, perCommit: 1000, rows: 100, day: 5432 } as const;
/** The columns besides `day`, each of which has statistics. */
const COLUMNS = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'];
const TYPES = Object.fromEntries(COLUMNS.map((name) => [name, 'long']));

interface Entry {
  readonly name: string;
  readonly day: number;
  /** The least value in each column. */
  readonly first: number;
}

const rowsOf = ({ first, day }: Entry) =>
  range(first, first + MANY.rows).select((c) => ({
    ...Object.fromEntries(COLUMNS.map((name) => [name, c.id])),
    day: lit(day).cast('int32'),
  }));

/** Each commit has files of days from first to last, so that no manifest can be skipped by its summary. */
function* commits(): Generator<Entry[]> {
  const count = MANY.files / MANY.perCommit;
  for (let commit = 0; commit < count; commit++)
    yield Array.from({ length: MANY.perCommit }, (_, place) => {
      const file = place * count + commit;
      const day = Math.floor(file / MANY.perDay);
      return {
        name: `day=${day}/part-${file}-5f0c1b1e-6a55-4c4b-9d57-0d1f7f1a2b3c.parquet`,
        day,
        first: file * MANY.rows,
      };
    });
}

/** Writes the file if it is of the one day, and gives its size. */
async function sizeOf(folder: string, entry: Entry): Promise<number> {
  if (entry.day !== MANY.day) return 10_000;
  await mkdir(dirname(join(folder, entry.name)), { recursive: true });
  return (await rowsOf(entry).writeParquet(join(folder, entry.name))).files[0]!.bytes;
}

/** With a checkpoint of all its files, or with only JSON commits. Gives its folder. */
export async function manyDeltaFiles(folder: string, hasCheckpoint: boolean): Promise<string> {
  const log = new DeltaLogWriter(folder);
  const configuration = { 'delta.checkpointInterval': '1' };
  log.commit(DeltaLogWriter.setup({ ...TYPES, day: 'integer' }, { partitionColumns: ['day'], configuration }));
  const each = (value: number): object => Object.fromEntries(COLUMNS.map((name) => [name, value]));
  for (const entries of commits()) {
    const adds = [];
    for (const entry of entries) {
      const { name, day, first } = entry;
      const stats = {
        numRecords: MANY.rows,
        minValues: each(first),
        maxValues: each(first + MANY.rows - 1),
        nullCount: each(0),
      };
      adds.push(
        log.add(name, {
          size: await sizeOf(folder, entry),
          partitionValues: { day: String(day) },
          stats: JSON.stringify(stats),
        }),
      );
    }
    log.commit(adds);
  }
  if (hasCheckpoint)
    await range(0, 0)
      .select((c) => ({ a: c.id }))
      .writeDelta(folder, { mode: 'append', transaction: { appId: 'checkpoint', version: 0 } });
  return folder;
}

/** Gives its metadata file. */
export async function manyIcebergFiles(folder: string): Promise<string> {
  const byDay = { name: 'day', 'source-id': COLUMNS.length + 1, 'field-id': 1000, transform: 'identity', avro: 'int' };
  const table = new IcebergWriter(folder, numbered({ ...TYPES, day: 'int' }), [byDay]);
  const each = (value: unknown): object[] => COLUMNS.map((_, place) => ({ key: place + 1, value }));
  const bounds = (value: number): object[] => each(Buffer.from(BigInt64Array.of(BigInt(value)).buffer));
  const bound = ({ day }: Entry): Buffer => Buffer.from(Int32Array.of(day).buffer);
  const manifests = [];
  for (const entries of commits()) {
    const files = [];
    for (const entry of entries)
      files.push({
        file_path: entry.name,
        file_size_in_bytes: await sizeOf(folder, entry),
        partition: { day: entry.day },
        record_count: MANY.rows,
        column_sizes: each(1000),
        value_counts: each(MANY.rows),
        null_value_counts: each(0),
        lower_bounds: bounds(entry.first),
        upper_bounds: bounds(entry.first + MANY.rows - 1),
      });
    manifests.push({
      files,
      partitions: [{ contains_null: false, lower_bound: bound(entries[0]!), upper_bound: bound(entries.at(-1)!) }],
    });
  }
  await table.commit(...manifests);
  return table.save();
}
