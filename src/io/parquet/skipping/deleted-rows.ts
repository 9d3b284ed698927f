import { locate, quote } from '../../../errors/spillway-error.js';
import type { Address } from '../../../memory/heap.js';
import type { TableLog } from '../../table/log.js';
import type { Table } from '../../table/table.js';
import type { OpenFile } from '../metadata/footer.js';

/** The bitmaps of deleted rows, each of which is loaded once for all the row groups of its file. */
export class DeletedRows {
  readonly #table: Table;
  readonly #load: NonNullable<TableLog['deletedRows']>;
  readonly #bitmaps = new Map<number, Promise<Address>>();

  /** Undefined for a table in which no row is deleted. */
  static of(table: Table): DeletedRows | undefined {
    const load = table.listing.log?.deletedRows;
    return load && new DeletedRows(table, load);
  }

  private constructor(table: Table, load: NonNullable<TableLog['deletedRows']>) {
    this.#table = table;
    this.#load = load;
    table.defer(async () => {
      for (const file of this.#bitmaps.keys()) await this.release(file);
    });
  }

  /** A file's bitmap, or 0 if all its rows are live. It is good until `release`. */
  in({ index, file, metadata }: OpenFile): Promise<Address> {
    const load = async (): Promise<Address> => {
      let rows = 0;
      try {
        for (let group = 0; group < metadata.rowGroupCount; group++) rows += metadata.rowGroup(group).rows;
        return await this.#load(index, rows);
      } catch (error) {
        throw locate(error, `The deleted rows of ${quote(file.name)}`);
      }
    };
    const bitmap = this.#bitmaps.get(index) ?? load();
    this.#bitmaps.set(index, bitmap);
    return bitmap;
  }

  async release(file: number): Promise<void> {
    const loading = this.#bitmaps.get(file);
    this.#bitmaps.delete(file);
    const bitmap = await loading?.catch(() => 0);
    if (bitmap) this.#table.context.account.allocator.release(bitmap);
  }
}
