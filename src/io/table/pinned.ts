// A table as one run has found it, in plain data. Other processes read some of its files from that, without listing them
// again, and find the same schema.

import { locating } from '../../errors/spillway-error.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import { yieldIfDue } from '../../streams/time-slice.js';
import type { Field, Schema } from '../../types/data-type.js';
import { numbersBelow } from '../store/file-list.js';
import { parseKeyValue } from '../store/hive.js';
import { type Location, reopenLocation } from '../store/open/locations.js';
import type { FileRecord, StoreContext } from '../store/store.js';
import type { TableReader } from './format.js';
import type { Listing, TableOptions } from './listing.js';
import type { ConstantColumns, FileConstant } from './path-columns.js';

/** What a reader took its schema from, and so needs to find it again. */
export interface SchemaBasis<File = number> {
  /** The files whose start it has read. */
  readonly files: readonly File[];
  /** The stored columns, unless those files are enough to infer them. */
  readonly columns?: Schema | undefined;
}

/** A file of a table that is partitioned by hash: the column, its type, the number of buckets, and its own or -1 for null. */
export type FileBucket = readonly [column: string, type: string, count: number, bucket: number];

export interface PinnedFile extends FileRecord {
  /** For a URL or for bytes, which no record can open: its place among such entries of the location. */
  readonly entry?: number | undefined;
  /** Those of the table's `constants`, with 0 for one that is not known. */
  readonly values: readonly (Scalar | 0)[];
  readonly buckets?: readonly FileBucket[] | undefined;
  /** Set if only one of so many even parts of its row groups is to be read. */
  readonly part?: FilePart | undefined;
}

export type FilePart = readonly [index: number, count: number];

export interface PinnedTable {
  /** Those to be read, in order. */
  readonly files: readonly PinnedFile[];
  readonly basis: SchemaBasis<PinnedFile>;
  readonly keys: Schema;
  readonly constants: Schema;
  readonly sharedKeys: ConstantColumns['sharedKeys'];
  /** Of a table that keeps a log. */
  readonly snapshot?: PinnedSnapshot | undefined;
}

/** Names one version of a table. */
export interface PinnedSnapshot {
  readonly tableId: string;
  readonly version: string;
  readonly schemaId?: number;
}

export async function pinTable({ table, basis }: TableReader): Promise<PinnedTable> {
  const { paths, log } = table.listing;
  const constants = [...paths.constants.values()];
  const entries = new Map<number, number>();
  for (let index = 0; !log && index < table.files.length; index++) {
    const { local, name } = table.files.at(index)!;
    if (!local && !name.startsWith('s3://')) entries.set(index, entries.size);
    await yieldIfDue();
  }
  async function pin(indices: readonly number[]): Promise<PinnedFile[]> {
    const files: PinnedFile[] = [];
    for (const index of indices) {
      const { name, folders, size, version } = table.files.at(index)!;
      const values = constants.map(({ valueAt }) => valueAt(index)).map((value) => (value === undefined ? 0 : value));
      const record = { name, depth: folders.length, size, version };
      files.push({ ...record, entry: entries.get(index), values, buckets: log?.bucketsOf(index) });
      await yieldIfDue();
    }
    return files;
  }
  return {
    files: await pin(table.candidates),
    basis: { ...basis, files: await pin(basis.files) },
    keys: paths.keys,
    constants: constants.map(({ field }) => field),
    sharedKeys: paths.sharedKeys,
  };
}

/** The columns that have one value in each of some pinned files. */
export function pinnedConstants(constants: Schema, files: readonly PinnedFile[]): Map<string, FileConstant> {
  const valueAt = (place: number) => (file: number) => {
    const value = files[file]!.values[place];
    return value === 0 ? undefined : value;
  };
  return new Map(constants.map((field, at) => [field.name, { field, isProvisional: false, valueAt: valueAt(at) }]));
}

/** A listing of the files that the schema comes from, and then of those to be read. */
export async function listPinned(
  location: Location,
  { files, basis, keys, constants, sharedKeys }: PinnedTable,
  options: TableOptions,
  context: StoreContext,
): Promise<Listing> {
  const all = [...basis.files, ...files];
  const fallbackOf = (field: Field): Scalar | undefined => {
    const shared = sharedKeys.find(([name]) => name === field.name.toLowerCase());
    return shared && locating('The partition key', field.name, () => parseKeyValue(shared[1], field));
  };
  return {
    ...(await reopenLocation(location, all, options, context)),
    paths: { keys, constants: pinnedConstants(constants, all), sharedKeys, fallbackOf },
    basis: { ...basis, files: numbersBelow(basis.files.length) },
    partOf: (file) => all[file]!.part,
  };
}
