import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import { Freeable } from '../../memory/freeable.js';
import { Region } from '../../memory/region.js';
import { bitmapBytes, bytesOf, type Column, holdColumn, makeColumn } from './column.js';
import { checkColumnBytes, codesOf, toStorage, trimList } from './take.js';

/** A column that grows by appending. It owns its memory, and never has a dictionary. */
export class ColumnBuilder extends Freeable {
  /** It widens if wider integers are appended. */
  storage: StorageType;
  length = 0;
  /** The size of all byte strings. */
  dataBytes = 0;
  readonly #validity: Region;
  #values: Region;
  readonly #account: Account;
  #children: ColumnBuilder[] = [];
  readonly #offsets: Region;

  constructor(account: Account, storage: StorageType) {
    super();
    this.storage = storage;
    this.#account = account;
    this.#validity = new Region(account);
    this.#values = new Region(account);
    this.#offsets = new Region(account);
  }

  /** The rows so far. The next `append` may move them. */
  get column(): Column {
    const buffers = [this.#validity.address, this.#values.address, this.#offsets.address] as const;
    const children = this.#children.map(({ column }) => column);
    return makeColumn(this.storage, this.length, ...buffers, undefined, children);
  }

  /** The size of the rows so far. */
  get bytes(): number {
    return this.#children.reduce((sum, { bytes }) => sum + bytes, bytesOf(this.storage, this.length) + this.dataBytes);
  }

  /** Makes room for this much, before the first `append`. */
  reserve(rows: number, dataBytes: number): void {
    if (this.storage === StorageType.Bytes || this.storage === StorageType.List) this.#offsets.renew(4 * (rows + 1));
    if (this.storage === StorageType.Bytes) this.#values.renew(checkColumnBytes(dataBytes));
    else if (this.storage < StorageType.Bytes) this.#values.renew(bytesOf(this.storage, rows));
  }

  /** Drops the rows and keeps their memory, which nobody else may be holding. */
  clear(): void {
    this.#validity.free();
    for (const child of this.#children) child.clear();
    this.length = 0;
    this.dataBytes = 0;
  }

  /**
   * Copies a column's rows to the end. `scratch` takes what is only needed on the way. The bulk of the copying can be
   * left to the caller, as `copies` for the kernel `runCopies`, if all rows are reserved for and none will be wider.
   */
  append(scratch: Arena, source: Column, copies?: number[]): void {
    const { kernels } = scratch;
    if (source.storage > this.storage) this.#widen(scratch, source.storage);
    const { storage, length } = this;
    const total = length + source.length;
    if (source.validity !== 0 || this.#validity.address !== 0) {
      const hadNulls = this.#validity.address !== 0;
      const validity = this.#validity.grow(bitmapBytes(total), hadNulls ? bitmapBytes(length) : 0);
      if (!hadNulls) kernels.fillBits(validity, 0, length, true);
      if (source.validity === 0) kernels.fillBits(validity, length, source.length, true);
      else kernels.copyBits(validity, length, source.validity, 0, source.length);
    }
    if (storage === StorageType.Bytes) this.#appendBytes(scratch, source, copies);
    else if (storage >= StorageType.List)
      this.#appendNested(scratch, storage === StorageType.List ? trimList(scratch, source) : source);
    else {
      const used = bytesOf(storage, length);
      const values = this.#values.grow(bytesOf(storage, total), used);
      if (storage === StorageType.Bit) kernels.copyBits(values, length, source.values, 0, source.length);
      else if (copies) copies.push(values + used, source.values, bytesOf(storage, source.length), 0);
      else kernels.copy(values + used, toStorage(scratch, source, storage).values, bytesOf(storage, source.length));
    }
    this.length = total;
  }

  free(): void {
    this.#validity.free();
    this.#values.free();
    this.#offsets.free();
    for (const child of this.#children.splice(0)) child.free();
    this.length = 0;
    this.dataBytes = 0;
  }

  #widen({ kernels }: Arena, storage: StorageType): void {
    const wide = new Region(this.#account);
    kernels.resize(this.storage, storage, wide.renew(bytesOf(storage, this.length)), this.#values.address, this.length);
    this.#values.free();
    this.#values = wide;
    this.storage = storage;
  }

  #appendNested(scratch: Arena, source: Column): void {
    if (this.#children.length === 0)
      this.#children = source.children.map(({ storage }) => new ColumnBuilder(this.#account, storage));
    if (this.storage === StorageType.List) {
      const { length } = this;
      const before = this.#children[0]!.length;
      checkColumnBytes(before + source.children[0]!.length);
      const offsets = this.#offsets.grow(4 * (length + source.length + 1), 4 * length);
      scratch.kernels.shift(offsets + 4 * length, source.offsets, before, source.length + 1);
    }
    for (const [position, child] of this.#children.entries()) child.append(scratch, source.children[position]!);
  }

  #appendBytes({ heap, kernels }: Arena, source: Column, copies: number[] | undefined): void {
    const { length, dataBytes } = this;
    const offsets = this.#offsets.grow(4 * (length + source.length + 1), 4 * length) + 4 * length;
    const { dictionary } = source;
    if (dictionary) {
      const { rows, count } = codesOf(source);
      this.dataBytes = checkColumnBytes(kernels.takeOffsets(offsets, dataBytes, dictionary.offsets, rows, count));
      const data = this.#values.grow(this.dataBytes, dataBytes) + dataBytes;
      kernels.takeBytes(data, dictionary.values, dictionary.offsets, rows, count);
    } else {
      const first = heap.u32(source.offsets);
      const size = heap.u32(source.offsets + 4 * source.length) - first;
      this.dataBytes = checkColumnBytes(dataBytes + size);
      const data = this.#values.grow(this.dataBytes, dataBytes) + dataBytes;
      if (copies) {
        copies.push(offsets, source.offsets, 4 * (source.length + 1), dataBytes - first);
        copies.push(data, source.values + first, size, 0);
        return;
      }
      kernels.shift(offsets, source.offsets, dataBytes - first, source.length + 1);
      kernels.copy(data, source.values + first, size);
    }
  }
}

/** Columns end to end, in the widest of their storage types. */
export function concat(arena: Arena, columns: readonly Column[]): Column {
  // This runs for each branch of a `when` and each level of a variant, which is too often for `using`.
  const builder = new ColumnBuilder(arena.account, columns[0]!.storage);
  try {
    for (const column of columns) builder.append(arena, column);
    return holdColumn(arena, builder.column);
  } finally {
    builder.free();
  }
}
