// The index of a shuffle is a table of float64, with a column for each section of the stage's files, in the order of their
// rows. It is stored row by row, so a task needs three ranges of it, however many tasks have written:
//
//   the task | its attempt | the size of its file | where partition 0 starts | ... | where the last partition ends

import type { ShuffleFile } from '../../exec/shuffle/write-shuffle.js';
import { numbersBelow } from '../../io/store/file-list.js';
import type { ByteRange, StoredFile } from '../../io/store/store.js';
import type { Account } from '../../memory/account.js';
import { Freeable } from '../../memory/freeable.js';
import type { Heap } from '../../memory/heap.js';
import { Region } from '../../memory/region.js';
import { KIB } from '../../memory/sizes.js';
import type { ScratchFile } from '../protocol/protocol.js';
import type { TaskAttempt } from '../run/files.js';
import { attemptFileName, freshFileName } from '../run/files.js';
import type { Scratch } from '../run/scratch.js';
import { sum } from '../stages/division.js';
import type { PartitionSlice, ShuffleIndex } from '../stages/stage.js';

const HEAD_ROWS = 3;
const NUMBER = Float64Array.BYTES_PER_ELEMENT;
/** An index up to this size is read in one request. */
const SMALL_INDEX = 64 * KIB;

/** Gathers the sections of a stage in the heap. */
export class IndexBuilder extends Freeable {
  readonly #heap: Heap;
  readonly #columns: Region;
  #rows = 0;
  #sections = 0;

  constructor(account: Account) {
    super();
    this.#heap = account.heap;
    this.#columns = new Region(account);
  }

  add({ task, attempt }: TaskAttempt, { sections }: ShuffleFile): void {
    for (const offsets of sections) {
      this.#rows = HEAD_ROWS + offsets.length;
      const used = NUMBER * this.#rows * this.#sections++;
      const address = this.#columns.grow(used + NUMBER * this.#rows, used) + used;
      this.#heap.view(Float64Array, address, this.#rows).set([task, attempt, sections.at(-1)!.at(-1)!, ...offsets]);
    }
  }

  /** Gives nothing if no task has written a row. */
  async write(scratch: Scratch, stage: string): Promise<ShuffleIndex | undefined> {
    if (this.#sections === 0) return undefined;
    const writer = await scratch.open(freshFileName('index'));
    for (let row = 0; row < this.#rows; row++) {
      const all = this.#heap.view(Float64Array, this.#columns.address, this.#rows * this.#sections);
      const numbers = Float64Array.from({ length: this.#sections }, (_, section) => all[section * this.#rows + row]!);
      await writer.write(new Uint8Array(numbers.buffer));
    }
    return { ...(await writer.finish()), stage, sections: this.#sections };
  }

  free(): void {
    this.#columns.free();
  }
}

/** The ranges of a stage's files that have a slice of its rows, in their order. */
export async function rangesOf(
  scratch: Scratch,
  index: ShuffleIndex,
  { first, end, part: [part, parts] }: PartitionSlice,
): Promise<StoredFile[]> {
  const { stage, sections } = index;
  async function readRows(row: number, count: number): Promise<Float64Array> {
    const numbers = new Float64Array(count * sections);
    await scratch.range(index).read(NUMBER * row * sections, new Uint8Array(numbers.buffer));
    return numbers;
  }
  const whole = index.size <= SMALL_INDEX ? await readRows(0, index.size / NUMBER / sections) : undefined;
  const rowsFrom = (row: number, count: number) => whole?.subarray(row * sections) ?? readRows(row, count);
  const [head, starts, ends] = await Promise.all([
    rowsFrom(0, HEAD_ROWS),
    rowsFrom(HEAD_ROWS + first, 1),
    rowsFrom(HEAD_ROWS + end, 1),
  ]);

  const lengths = numbersBelow(sections).map((section) => ends[section]! - starts[section]!);
  const total = sum(lengths);
  const ranges: (ByteRange & { readonly file: ScratchFile })[] = [];
  let before = 0;
  for (const [section, length] of lengths.entries()) {
    const isOwn = length > 0 && Math.floor(((before + length / 2) * parts) / total) === part;
    before += length;
    if (!isOwn) continue;
    const [task, attempt, size] = [0, 1, 2].map((row) => head[row * sections + section]!) as [number, number, number];
    const file = { name: attemptFileName({ stage, task, attempt }, 'rows'), size };
    const start = ranges.at(-1)?.file.name === file.name ? ranges.pop()!.start : starts[section]!;
    ranges.push({ file, start, end: ends[section]! });
  }
  return ranges.map(({ file, start, end }) => scratch.range(file, start, end));
}
