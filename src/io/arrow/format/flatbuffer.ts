// Arrow's metadata is read here, since apache-arrow refuses a schema with one type that it lacks, and believes the
// lengths that the bytes claim.

const PAIR = { key: 0, value: 1 };
/** Offsets may share their targets, but no honest schema has its bytes read more often than this. */
const MOST_REREADS = 8;

/** Tables are their offsets. Whatever is out of bounds, or takes too long to read, is a `RangeError`. */
export class Flatbuffer {
  readonly bytes: Buffer;
  #allowance: number;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.#allowance = MOST_REREADS * bytes.length;
  }

  /** Where a field of a table is, or 0 if it is left at its default. */
  locate(table: number, field: number): number {
    if (table === 0) return 0;
    const slots = table - this.bytes.readInt32LE(table);
    const slot = 4 + 2 * field;
    const offset = slot < this.bytes.readUInt16LE(slots) ? this.bytes.readUInt16LE(slots + slot) : 0;
    return offset && table + offset;
  }

  follow(at: number): number {
    return at + this.bytes.readUInt32LE(at);
  }

  child(table: number, field: number): number {
    const at = this.locate(table, field);
    return at && this.follow(at);
  }

  required(table: number, field: number): number {
    const child = this.child(table, field);
    if (child === 0) throw new RangeError('A table is missing.');
    return child;
  }

  integer(table: number, field: number, bytes: 1 | 2 | 4, fallback = 0): number {
    const at = this.locate(table, field);
    return at === 0 ? fallback : this.bytes.readIntLE(at, bytes);
  }

  long(table: number, field: number): number {
    const at = this.locate(table, field);
    return at && this.longAt(at);
  }

  longAt(at: number): number {
    return Number(this.bytes.readBigInt64LE(at));
  }

  text(table: number, field: number): string {
    const { start, length } = this.#vector(table, field, 1);
    return this.bytes.toString('utf8', start, start + length);
  }

  tables(table: number, field: number): number[] {
    return this.structs(table, field, 4).map((at) => this.follow(at));
  }

  /** Where each item of a vector is. */
  structs(table: number, field: number, width: number): number[] {
    const { start, length } = this.#vector(table, field, width);
    return Array.from({ length }, (_, index) => start + width * index);
  }

  /** A vector of Arrow's KeyValue tables. */
  pairs(table: number, field: number): Map<string, string> {
    return new Map(this.tables(table, field).map((pair) => [this.text(pair, PAIR.key), this.text(pair, PAIR.value)]));
  }

  #vector(table: number, field: number, width: number): { start: number; length: number } {
    const at = this.child(table, field);
    const length = at && this.bytes.readUInt32LE(at);
    this.#allowance -= width * length;
    if (this.#allowance < 0 || at + 4 + width * length > this.bytes.length)
      throw new RangeError('A vector is too long.');
    return { start: at + 4, length };
  }
}
