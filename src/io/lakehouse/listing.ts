// Makes a table's list of files from its log. Files that the filters directly above the source rule out are dropped as
// they stream past, so the list takes memory only for those that may be read.

import { SpillwayError } from '../../errors/spillway-error.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import { type BoundsLookup, type ColumnBounds, mayMatch } from '../../plan/statistics/pruning.js';
import { childFields, type DataType, isNestedOrVariant, type Schema } from '../../types/data-type.js';
import { FileList, numbersBelow } from '../store/file-list.js';
import { conditionsOver, pruneFiles } from '../table/file-pruning.js';
import type { Listing, TableOptions } from '../table/listing.js';
import { type FileConstant, fileNames } from '../table/path-columns.js';
import type { PinnedFile } from '../table/pinned.js';
import { boundsReader, type FileBounds, type PackedBounds, packBounds, unpackBounds } from './bounds.js';
import { asDeclared, checkDeclared, type LogField, LogMembers, pathsBelow, plainField } from './fields.js';
import type { FileRequest, LogEntries, LogEntry } from './snapshot.js';
import type { ListedFile, TableStore } from './table-store.js';

/** What the list keeps of a file: each constant, or 0 if it is not known, each watched field's bounds, and the rest. */
type Details = readonly [
  values: readonly (Scalar | 0)[],
  bounds: readonly (PackedBounds | null)[],
  deletes?: unknown,
  buckets?: LogEntry['buckets'] | null,
];

/** A field that conditions may be put to. */
interface Watched {
  readonly field: LogField;
  /** Its place among the kept bounds. */
  readonly place: number;
  read(bounds: FileBounds): ColumnBounds;
}

/** Bounds are kept for conditions that turn up later, for so many fields and while the list takes this part of the memory. */
const KEPT_BOUNDS = { fields: 32, share: 1 / 16 };

const keyOf = (column: string, fields: readonly string[]): string =>
  fields.length === 0 ? `.${column}` : JSON.stringify([column, ...fields]);

function typeAt(schema: Schema, [field, ...rest]: readonly LogField[]): DataType | undefined {
  const type = schema.find(({ name }) => name === field!.name)?.type;
  return type && rest.length > 0 ? typeAt(childFields(type), rest) : type;
}

/** One use of a snapshot. It is the `FileRequest` for its files, and then lists them. */
export class LogLister implements FileRequest {
  readonly statistics: boolean;
  readonly #store: TableStore;
  readonly #options: TableOptions;
  readonly #fields: readonly LogField[];
  /** The columns that users see, in the types that they are read as. */
  readonly #schema: Schema;
  readonly #conditions: readonly BoundExpression[];
  readonly #watched = new Map<string, Watched>();
  #skipped = 0;

  /** The `partitionColumns` have bounds even without statistics. */
  constructor(
    store: TableStore,
    options: TableOptions,
    fields: readonly LogField[],
    partitionColumns: readonly LogField[],
  ) {
    const { account, demand } = store.context;
    const added = [options.fileColumn, options.rowIndexColumn];
    const declared = options.schema?.filter(({ name }) => !added.includes(name));
    if (declared) checkDeclared(declared, fields);
    this.#store = store;
    this.#options = options;
    this.#fields = fields;
    this.#schema = declared ?? fields.map(plainField);
    this.#conditions = conditionsOver(demand.filters, this.#schema);
    for (const path of pathsBelow(fields.filter(({ name }) => demand.filtered?.has(name)))) {
      const [field, type] = [path.at(-1)!, typeAt(this.#schema, path)];
      if (!type || isNestedOrVariant(type) || field.type.kind === 'null') continue;
      const [column, ...inner] = path.map(({ name }) => name);
      const read = boundsReader(account, field.type, type);
      this.#watched.set(keyOf(column!, inner), { field, place: this.#watched.size, read });
    }
    const isStored = ({ field }: Watched): boolean => !partitionColumns.includes(field);
    this.statistics = this.#countsRows || [...this.#watched.values()].some(isStored);
  }

  mayMatch(boundsOf: (field: LogField) => FileBounds | undefined): boolean {
    const lookup = this.#lookup(({ field }) => boundsOf(field));
    return this.#conditions.every((condition) => mayMatch(condition, lookup));
  }

  skip(files: number): void {
    this.#skipped += files;
  }

  /** With `pinned`, the list has only those files, which an earlier run has found in this snapshot. */
  async list(
    { hidden, constants, entries, deletedRows }: LogEntries,
    pinned?: readonly PinnedFile[],
  ): Promise<Listing> {
    const parts = pinned && new Map(pinned.map(({ name, part }) => [name, part]));
    const store = this.#store;
    const { account, budget, demand } = store.context;
    const schema = [...this.#schema, ...hidden.map(plainField)];
    const columns = constants.flatMap((field) => {
      const column = schema.find(({ name }) => name === field.name);
      return column ? [{ field, column }] : [];
    });
    const constantsOf = (valuesAt: (file: number) => Details[0]): Map<string, FileConstant> => {
      const valueAt = (place: number) => (file: number) => known(valuesAt(file)[place]!);
      return new Map(
        columns.map(({ column }, at) => [column.name, { field: column, isProvisional: false, valueAt: valueAt(at) }]),
      );
    };
    const valuesOf = (entry: LogEntry): Details[0] =>
      columns.map(({ field, column }) => {
        const value = entry.constantOf(field);
        return value === undefined ? 0 : asDeclared(account, value, field, column.type);
      });
    const kept = [...this.#watched.values()].slice(0, KEPT_BOUNDS.fields);
    const keptBounds = (entry: LogEntry): Details[1] =>
      kept.map(({ field }) => {
        const bounds = entry.boundsOf(field);
        return bounds ? packBounds(bounds, field.type) : null;
      });

    const files = new FileList<ListedFile<Details>>(store.memory);
    let [rows, hasDeletes] = [this.#countsRows ? 0 : Number.NaN, false];
    for await (const some of entries) {
      const within = some.filter((entry) => this.mayMatch((field) => entry.boundsOf(field)));
      const values = within.map(valuesOf);
      const passed = await pruneFiles(
        account,
        numbersBelow(within.length),
        constantsOf((at) => values[at]!),
        this.#conditions,
      );
      const keepsBounds = store.memory.bytes < KEPT_BOUNDS.share * budget.fairShare();
      for (const at of passed) {
        const entry = within[at]!;
        if (parts?.has(entry.locate()) === false) continue;
        const { deletes } = entry;
        const details: Details = [
          values[at]!,
          keepsBounds ? keptBounds(entry) : [],
          deletes,
          demand.combined ? entry.buckets : undefined,
        ];
        files.add(store.file(entry.locate(), entry.size, details));
        hasDeletes ||= deletes !== undefined;
        if (this.#countsRows) rows += entry.rows ?? Number.NaN;
      }
      this.skip(some.length - passed.length);
      await store.context.scan.pause();
    }
    store.forget();
    if (parts && files.length < parts.size)
      throw new SpillwayError(
        'OBJECT_CHANGED',
        'A version of a table no longer has the files that it had as the job began.',
      );

    const detailsOf = (file: number): Details => files.at(file)!.details;
    const all = constantsOf((file) => detailsOf(file)[0]);
    const { fileColumn } = this.#options;
    if (fileColumn !== undefined) all.set(fileColumn, fileNames(fileColumn, files));
    const boundsOf = (file: number): BoundsLookup =>
      this.#lookup(({ field, place }) => {
        const packed = detailsOf(file)[1][place];
        return packed ? unpackBounds(packed, field.type) : undefined;
      });
    const deletedIn = async (file: number, count: number): Promise<number> => {
      const [, , deletes] = detailsOf(file);
      return deletes ? deletedRows!(deletes, count) : 0;
    };
    return {
      files,
      skipped: [],
      paths: { keys: [], constants: all, sharedKeys: [], fallbackOf: () => undefined },
      log: {
        schema,
        members: new LogMembers(account, [...this.#fields, ...hidden]),
        filesSkipped: this.#skipped,
        rows: Number.isNaN(rows) ? undefined : rows,
        boundsOf,
        bucketsOf: (file) => detailsOf(file)[3] ?? undefined,
        deletedRows: hasDeletes ? deletedIn : undefined,
      },
      partOf: (file) => parts?.get(files.at(file)!.name),
      close() {},
    };
  }

  /** Whether the steps above ask for nothing but the number of rows. */
  get #countsRows(): boolean {
    const { bounded, named } = this.#store.context.demand;
    return bounded !== undefined && named.size === 0;
  }

  #lookup(boundsOf: (watched: Watched) => FileBounds | undefined): BoundsLookup {
    return (column, fields) => {
      const watched = this.#watched.get(keyOf(column, fields));
      const bounds = watched && boundsOf(watched);
      return bounds && watched.read(bounds);
    };
  }
}

const known = (value: Scalar | 0): Scalar | undefined => (value === 0 ? undefined : value);
