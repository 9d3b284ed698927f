// One record batch is in the heap at a time, with only the columns that are wanted, and with their dictionaries.
import type * as arrow from 'apache-arrow';
import type { Batch, Batches } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import { locate, quote, SpillwayError } from '../../errors/spillway-error.js';
import type { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import type { Demand } from '../../plan/binder/columns/demand.js';
import type { Schema } from '../../types/data-type.js';
import { type ForeignBatch, importBatch, rowsWithin } from '../arrow/import.js';
import { mismatch } from '../arrow/members.js';
import { fromArrowSchema } from '../arrow/schema.js';
import { STREAM_NAME } from '../fetch/byte-stream.js';
import { type DeclaredColumns, TableColumns } from '../table/table-columns.js';
import { convert, missing, storedFields } from './conversion.js';
import type { IpcInputs } from './inputs.js';
import type { Messages } from './messages.js';
import { recordBatches } from './record-batches.js';

/** Arrow IPC files, or a stream, as one table. The first that is read and the declared columns fix its schema. */
export class IpcTable {
  readonly schema: Schema;
  readonly #inputs: IpcInputs;
  readonly #columns: TableColumns;
  readonly #files: readonly number[];
  readonly #first: Messages;

  static async open(inputs: IpcInputs, options: DeclaredColumns, account: Account, demand: Demand): Promise<IpcTable> {
    const columns = await TableColumns.of(inputs.stored, options);
    const { files, isEmpty } = await columns.choose(account, demand);
    inputs.keepOnly(files);
    try {
      return new IpcTable(
        inputs,
        columns,
        isEmpty ? [] : files,
        await inputs.open(files[0]!),
        options.schema.length > 0,
      );
    } catch (error) {
      throw inFile(error, inputs, files[0]!);
    }
  }

  private constructor(
    inputs: IpcInputs,
    columns: TableColumns,
    files: readonly number[],
    first: Messages,
    hasSchema: boolean,
  ) {
    this.#inputs = inputs;
    this.#columns = columns;
    this.#files = files;
    this.#first = first;
    const named = new Map(columns.declared.map((field) => [field.name, field]));
    const fields = first.fields.map(({ field }) => field);
    // Declaring the other columns is the way to read past one whose type is not supported.
    const stored = schemaOf(fields.filter((field) => !hasSchema || named.has(field.name) || isSupported(field)));
    storedFields(
      stored,
      columns.declared.filter(({ name }) => !columns.optional.has(name)),
    );
    const hasMore = inputs.stored.length > 1;
    this.schema = columns.combine(
      stored.map((field) => named.get(field.name) ?? { ...field, nullable: field.nullable || hasMore }),
    );
  }

  async *read(context: Context, wanted: Schema): Batches {
    const arena = new Arena(context.account);
    try {
      for (const file of this.#files) {
        try {
          const { stored, complete } = this.#columns.reading(wanted, file);
          const messages = file === this.#files[0] ? this.#first : await this.#inputs.open(file);
          for await (const batch of this.#readFile(context, arena, messages, stored)) yield complete(arena, batch);
        } catch (error) {
          throw inFile(error, this.#inputs, file);
        }
      }
    } finally {
      arena.clear();
    }
  }

  async *#readFile(context: Context, arena: Arena, messages: Messages, wanted: Schema): Batches {
    const positions = this.#positionsIn(messages, wanted);
    const stored = storedFields(schemaOf(positions.map((position) => messages.fields[position]!.field)), wanted);
    for await (const batch of recordBatches(context, messages, positions)) {
      for (let start = 0; start < batch.numRows; ) {
        await context.pause();
        arena.reset();
        const { length, columns } = importRows(context, arena, batch, stored, start);
        const converted = wanted.map((field, index) => {
          try {
            return convert(arena, columns[index]!, stored[index]!.type, field);
          } catch (error) {
            throw locate(error, `Column ${quote(field.name)}`);
          }
        });
        yield { length, columns: converted };
        start += length;
      }
    }
  }

  #positionsIn({ fields }: Messages, wanted: Schema): number[] {
    const names = fields.map(({ field }) => field.name);
    const known = new Set(this.#first.fields.map(({ field }) => field.name));
    const extra = names.find((name) => !known.has(name));
    if (extra !== undefined) {
      const first = quote(this.#inputs.stored.at(this.#files[0]!)!.name);
      throw mismatch(`It has a column ${quote(extra)}, which ${first} lacks. Scan the files apart.`);
    }
    const positions = new Map(names.map((name, position) => [name, position]));
    if (positions.size < names.length) schemaOf(fields.map(({ field }) => field)); // Names the duplicate.
    return wanted.map(({ name }) => {
      const position = positions.get(name);
      if (position === undefined) throw missing('Column', name, names);
      return position;
    });
  }
}

function schemaOf(fields: arrow.Field[]): Schema {
  return fromArrowSchema({ fields });
}

function isSupported(field: arrow.Field): boolean {
  try {
    return schemaOf([field]).length > 0;
  } catch (error) {
    if (error instanceof SpillwayError && error.code === 'UNSUPPORTED') return false;
    throw error;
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

/** Adds the file's name, unless a store has done so. */
function inFile(error: unknown, inputs: IpcInputs, file: number): unknown {
  const name = inputs.stored.at(file)?.name ?? STREAM_NAME;
  if (inputs.isForeign(error) || !(error instanceof SpillwayError) || error.message.includes(quote(name))) return error;
  if (error.code !== 'OUT_OF_MEMORY') return locate(error, quote(name));
  const message = `${error.message} One record batch of ${quote(name)} must fit, with the columns that are read.`;
  return error.cause === undefined ? new SpillwayError(error.code, message) : error;
}
