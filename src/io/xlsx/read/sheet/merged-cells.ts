// A merged cell has its value at its top left. The ranges are listed after all the rows, so finding them takes a pass
// of its own over the sheet. That pass only inflates the rows, and so also checks them before any is used.
import type { Context } from '../../../../compute/context.js';
import { Freeable } from '../../../../memory/freeable.js';
import { Region } from '../../../../memory/region.js';
import type { Archive } from '../archive/archive.js';
import type { Expansion } from '../archive/limits.js';
import { XmlReader } from '../archive/xml.js';
import type { SheetCell } from './cells.js';
import { columnIn, rowIn } from './references.js';

/** A place that a merged cell covers, other than its top left. */
export interface CoveredCell {
  readonly column: number;
  readonly origin: SheetCell;
}

/** A range is four u32: its top, left, bottom and right. */
const RANGE_BYTES = 16;
const LIST = Buffer.from('mergeCells');
/** How much of one chunk is searched again with the next, so that a tag and its prefix may lie across them. */
const OVERLAP = 64;
const NONE: readonly CoveredCell[] = [];

/** The merged cells of one sheet. */
export class MergedCells extends Freeable {
  readonly #context: Context;
  readonly #expansion: Expansion;
  readonly #ranges: Region;
  /** The ranges' numbers, by their top rows. */
  readonly #order: Region;
  #count = 0;
  #started = 0;
  /** By column, the cell that covers it and the row where that ends. */
  readonly #covers = new Map<number, CoveredCell & { readonly bottom: number }>();

  constructor(context: Context, expansion: Expansion) {
    super();
    this.#context = context;
    this.#expansion = expansion;
    this.#ranges = new Region(context.account);
    this.#order = new Region(context.account);
  }

  get isEmpty(): boolean {
    return this.#count === 0;
  }

  async load(archive: Archive, path: string): Promise<void> {
    const xml = await XmlReader.create(path, {
      open: (name, attributes) => name === 'mergeCell' && this.#add(attributes().ref ?? ''),
    });
    let [earlier, isFound]: [Buffer, boolean] = [Buffer.alloc(0), false];
    for await (const chunk of archive.chunksOf(path)) {
      if (isFound) xml.write(chunk);
      else {
        const bytes = Buffer.concat([earlier, chunk]);
        const list = findList(bytes);
        isFound = list !== undefined;
        if (list) xml.write(list);
        earlier = bytes.subarray(-OVERLAP);
      }
      await this.#context.pause();
    }
    if (this.isEmpty) return;
    const { heap } = this.#context.account;
    const order = heap.view(Float64Array, this.#order.renew(8 * this.#count), this.#count);
    for (let at = 0; at < order.length; at++) order[at] = this.#rangeAt(at)[0]! * 2 ** 32 + at;
    order.sort();
  }

  /** What covers the places of a row that have no value of their own. Rows must be given in order. */
  coveredIn(row: number, cells: readonly SheetCell[]): readonly CoveredCell[] {
    if (this.#started === this.#count && this.#covers.size === 0) return NONE;
    const { heap } = this.#context.account;
    const byColumn = new Map(cells.map((cell) => [cell.column, cell]));
    for (; this.#started < this.#count; this.#started++) {
      const [top = 0, left = 0, bottom = 0, right = 0] = this.#rangeAt(
        heap.f64(this.#order.address + 8 * this.#started) % 2 ** 32,
      );
      if (top > row) break;
      const origin = top === row ? byColumn.get(left) : undefined;
      if (!origin) continue;
      this.#expansion.add(RANGE_BYTES * Math.max(0, right - left));
      for (let column = left; column <= right; column++) this.#covers.set(column, { column, origin, bottom });
    }
    for (const [column, { bottom }] of this.#covers) if (bottom < row) this.#covers.delete(column);
    return [...this.#covers.values()].filter(({ column }) => !byColumn.get(column)?.text);
  }

  free(): void {
    this.#ranges.free();
    this.#order.free();
  }

  #add(range: string): void {
    const [first = '', last] = range.split(':');
    if (last === undefined) return;
    const used = RANGE_BYTES * this.#count;
    this.#ranges.grow(used + RANGE_BYTES, used);
    this.#rangeAt(this.#count++).set([rowIn(first), columnIn(first), rowIn(last), columnIn(last)]);
  }

  #rangeAt(number: number): Uint32Array {
    return this.#context.account.heap.view(Uint32Array, this.#ranges.address + RANGE_BYTES * number, 4);
  }
}

/** The bytes from the list's first tag on, after a start for the sheet's last tag. */
function findList(bytes: Buffer): Buffer | undefined {
  for (let at = bytes.indexOf(LIST); at >= 0; at = bytes.indexOf(LIST, at + 1)) {
    const opening = /<(?:[\w.-]+:)?$/.exec(bytes.toString('latin1', Math.max(0, at - OVERLAP), at));
    if (opening) return Buffer.concat([Buffer.from(`${opening[0]}worksheet>`), bytes.subarray(at - opening[0].length)]);
  }
  return undefined;
}
