import type { Batch } from '../../compute/column/column.js';
import type { Heap } from '../../memory/heap.js';
import type { FileWriter } from './file-writer.js';

/** Writes a file of text. Each batch has one column, whose strings start at its `values` and are whole lines. */
export class LinesWriter implements FileWriter {
  readonly #heap: Heap;
  readonly #header: Uint8Array[];

  constructor(heap: Heap, header?: Uint8Array) {
    this.#heap = heap;
    this.#header = header?.length ? [header] : [];
  }

  write({ columns }: Batch): Uint8Array[] {
    const { values, offsets, length } = columns[0]!;
    return [...this.#header.splice(0), this.#heap.read(values, this.#heap.u32(offsets + 4 * length))];
  }

  end(): Uint8Array[] {
    return this.#header.splice(0);
  }

  free(): void {}
}
