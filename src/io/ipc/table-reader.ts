// One record batch is in the heap at a time, with only the columns that are wanted, and with their dictionaries.

import type { Batch, Batches } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import { schemaMismatch } from '../../errors/messages.js';
import { locate, locating, quote, SpillwayError } from '../../errors/spillway-error.js';
import { Arena } from '../../memory/arena.js';
import type { Field, Schema } from '../../types/data-type.js';
import { byName } from '../../types/declared-columns.js';
import { findType } from '../../types/nested-types.js';
import { checkReadable, isUnreadable } from '../../types/unreadable.js';
import { type ForeignBatch, importBatch, rowsWithin } from '../arrow/import.js';
import type { RowSample } from '../table/estimate.js';
import type { SequentialReader, TableFormat } from '../table/format.js';
import type { TableOptions } from '../table/listing.js';
import type { SchemaBasis } from '../table/pinned.js';
import type { Table } from '../table/table.js';
import { expectedColumns, readsColumn, TableSchema } from '../table/table-schema.js';
import { columnsOfFile } from './columns.js';
import { convert, storedFields } from './conversion.js';
import { Cursor, FileCursor } from './cursor.js';
import { isFileFormat, type Messages, openMessages, TAIL_BYTES } from './messages.js';
import { typesOfValues } from './null-columns.js';
import { recordBatches } from './record-batches.js';
import { sampleBatches } from './sample.js';

export const IPC_FORMAT: TableFormat<TableOptions, SequentialReader> = {
  samplesData: true,
  tailLength: () => TAIL_BYTES,
  needsSeeking: isFileFormat,
  open: (table) => new IpcReader(table).open(),
};

/** Reads Arrow IPC files, or a stream. The first file and the declared columns fix which columns there are. */
class IpcReader implements SequentialReader {
  readonly table: Table;
  sample: RowSample | undefined;
  readonly #firstFile: number;
  #first!: Messages;
  #schema!: TableSchema;
  #cursor: FileCursor | undefined;
  readonly #bytes = { behind: 0, total: 0 };

  constructor(table: Table) {
    this.table = table;
    this.#firstFile = table.schemaFiles[0]!;
    table.defer(() => this.#cursor?.close());
  }

  get schema(): Schema {
    return this.#schema.fields;
  }

  get basis(): SchemaBasis {
    return { files: [this.#firstFile], columns: this.#schema.stored };
  }

  get fraction(): number | undefined {
    const { behind, total } = this.#bytes;
    return this.#cursor && total && (behind + this.#cursor.position) / total;
  }

  async open(): Promise<this> {
    const { table } = this;
    const { declared, optional } = expectedColumns(table);
    const named = byName(declared);
    let stored: Schema;
    try {
      if (table.context.demand.sized) this.sample = await sampleBatches(table, this.#firstFile);
      this.#first = await this.#openFile(this.#firstFile);
      const fields = this.#first.fields.map(({ field }) => field);
      // A schema leaves out the columns that it does not name and whose types are not supported.
      const isKept = ({ name, type }: Field): boolean =>
        !table.options.schema?.length || named.has(name) || !findType(type, isUnreadable);
      stored = columnsOfFile(table.files.at(this.#firstFile)!.name, fields).filter(isKept);
      storedFields(
        stored,
        declared.filter(({ name }) => !optional.has(name)),
      );
    } catch (error) {
      throw this.#located(error, this.#firstFile);
    }
    this.#schema = new TableSchema(table, table.listing.basis?.columns ?? (await this.#columnsFrom(stored, named)));
    return this;
  }

  /** The table's columns, given those of its first file and those that are declared. */
  async #columnsFrom(stored: Schema, named: ReadonlyMap<string, Field>): Promise<Schema> {
    const { table } = this;
    const hasMore = table.files.length + table.listing.skipped.length > 1;
    const mayRead = readsColumn(table);
    const inferred = stored.filter(({ name }) => !named.has(name) && mayRead(name));
    const types = table.candidates.length > 1 ? await typesOfValues(table, inferred) : undefined;
    return stored.map(
      (field) =>
        named.get(field.name) ?? {
          ...field,
          type: types?.get(field.name) ?? field.type,
          nullable: field.nullable || hasMore,
        },
    );
  }

  async *read(context: Context, fields: Schema, files: readonly number[]): Batches {
    const { table } = this;
    const arena = new Arena(context.account);
    this.#bytes.total = await table.sizeOf(files);
    for (const file of files) {
      try {
        if (!table.listing.stream) table.context.counters.filesRead++;
        if (file !== files[0]) this.#bytes.behind += this.#cursor!.file.size;
        const messages = file === this.#firstFile ? this.#first : await this.#openFile(file);
        yield* this.#readFile(context, arena, fields, file, messages);
      } catch (error) {
        throw this.#located(error, file);
      } finally {
        arena.free();
      }
    }
  }

  /** Lets go of the file before it. */
  async #openFile(file: number): Promise<Messages> {
    const { listing, files, fetcher, context } = this.table;
    if (listing.stream) return openMessages(new Cursor((await listing.stream.first(context.inspecting)).chunks));
    await this.#cursor?.close();
    this.#cursor = new FileCursor(files.at(file)!, fetcher);
    return openMessages(this.#cursor);
  }

  async *#readFile(context: Context, arena: Arena, fields: Schema, file: number, messages: Messages): Batches {
    const columns = messages.fields.map(({ field }, position) => ({ name: field.name, field, position }));
    const find = this.#schema.members.among(columns);
    if (this.table.context.demand.others && messages !== this.#first) this.#checkNoneIsNew(columns, find);
    const { stored: wanted, complete } = this.#schema.reading(fields, file, find);
    const found = wanted.map(({ name }) => find(name)!);
    const stored = storedFields(
      columnsOfFile(
        this.table.files.at(file)!.name,
        found.map(({ field }) => field),
      ),
      wanted.map((field, index) => ({ ...field, name: found[index]!.name })),
    );
    for (const { type } of stored) checkReadable(type);
    for await (const batch of recordBatches(
      context,
      messages,
      found.map(({ position }) => position),
    )) {
      for (let start = 0; start < batch.numRows; ) {
        await context.pause();
        arena.reset();
        const { length, columns } = importRows(context, arena, batch, stored, start);
        const converted = wanted.map((field, at) =>
          locating('Column', field.name, () => convert(arena, columns[at]!, stored[at]!.type, field)),
        );
        yield complete(arena, { length, columns: converted });
        start += length;
      }
    }
  }

  /** A column that the first file lacks would be missed in a result that is to have them all. */
  #checkNoneIsNew(columns: readonly { name: string }[], find: (name: string) => { name: string } | undefined): void {
    const known = new Set(this.#first.fields.map(({ field }) => field.name));
    for (const { name } of this.schema) known.add(find(name)?.name ?? name);
    const extra = columns.find(({ name }) => !known.has(name));
    if (!extra) return;
    const first = quote(this.table.files.at(this.#firstFile)!.name);
    const advice = 'Scan the files apart, or select() the columns that you need.';
    throw schemaMismatch(`It has a column ${quote(extra.name)}, which ${first} lacks. ${advice}`);
  }

  /** Adds the file's name, unless a store has done so. An error from the caller's stream stays as it is. */
  #located(error: unknown, file: number): unknown {
    const name = quote(this.table.files.at(file)!.name);
    const isForeign = error === this.table.listing.stream?.failure || !(error instanceof SpillwayError);
    if (isForeign || error.message.includes(name)) return error;
    if (error.code !== 'OUT_OF_MEMORY') return locate(error, name);
    const message = `${error.message} One record batch of ${name} must fit, with the columns that are read.`;
    return error.cause === undefined ? new SpillwayError(error.code, message) : error;
  }
}

/** As many rows from `start` on as make one batch. What would be a caller's invalid value is a file's corrupt data. */
function importRows(context: Context, arena: Arena, batch: ForeignBatch, schema: Schema, start: number): Batch {
  try {
    return importBatch(arena, batch, schema, start, rowsWithin(batch, schema, start, context.limits));
  } catch (error) {
    const isInvalid = error instanceof SpillwayError && error.code === 'INVALID_VALUE';
    throw isInvalid ? new SpillwayError('CORRUPT_DATA', error.message) : error;
  }
}
