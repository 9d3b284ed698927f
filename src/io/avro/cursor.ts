import { corrupt, LONGEST_VARINT, MAX_DEPTH, overLimit } from './format.js';

/** Reading a bigint from a typed array is several times faster than calling `BigInt`. */
const LONG = new BigInt64Array(1);
const HALVES = new Int32Array(LONG.buffer);

/** The constructor that `subarray` calls. Calling it directly saves half the time that a view takes. */
const BufferView: new (memory: ArrayBufferLike, offset: number, length: number) => Buffer = Reflect.get(
  Buffer,
  Symbol.species,
);

/** Reads Avro's primitive values from a block, and checks every read against the block's end. */
export class AvroCursor {
  position = 0;
  /** How many more values may be visited. Values can take no bytes, so the block's size alone does not bound the work. */
  valuesLeft = 0;
  readonly #bytes: Buffer;
  readonly #memory: ArrayBufferLike;
  readonly #offset: number;
  readonly #length: number;
  #depth = 0;
  /** The upper half of the last varint that `#longVarint` read. */
  #high = 0;

  constructor({ buffer, byteOffset, length }: Uint8Array) {
    this.#bytes = Buffer.from(buffer, byteOffset, length);
    this.#memory = buffer;
    this.#offset = byteOffset;
    this.#length = length;
  }

  boolean(): boolean {
    const byte = this.#bytes[this.advance(1)]!;
    if (byte > 1) throw corrupt('a boolean is neither 0 nor 1');
    return byte === 1;
  }

  /** An int, or a long that is a count or a size. It is exact up to 2^53. */
  number(): number {
    const byte = this.#bytes[this.position]!;
    if (byte < 0x80) {
      this.position++;
      return (byte >> 1) ^ -(byte & 1);
    }
    const low = this.#longVarint();
    return this.#high === low >> 31 ? low : this.#high * 2 ** 32 + (low >>> 0);
  }

  int(): number {
    const value = this.number();
    if (value !== (value | 0)) throw corrupt('an int has more than 32 bits');
    return value;
  }

  long(): bigint {
    HALVES[0] = this.#longVarint();
    HALVES[1] = this.#high;
    return LONG[0]!;
  }

  skipVarint(): void {
    const bytes = this.#bytes;
    let end = this.position;
    while (bytes[end++]! >= 0x80);
    this.advance(end - this.position);
  }

  float(): number {
    return this.#bytes.readFloatLE(this.advance(4));
  }

  double(): number {
    return this.#bytes.readDoubleLE(this.advance(8));
  }

  view(length: number): Buffer {
    return new BufferView(this.#memory, this.#offset + this.advance(length), length);
  }

  string(): string {
    return this.#bytes.toString('utf8', this.advance(this.number()), this.position);
  }

  /** Moves past some bytes, and returns where they start. */
  advance(length: number): number {
    const start = this.position;
    if (length < 0 || length > this.#length - start) throw corrupt('a value does not fit in its block');
    this.position = start + length;
    return start;
  }

  /** Counts values that are about to be visited. */
  count(values: number): void {
    this.valuesLeft -= values;
    if (this.valuesLeft < 0) throw overLimit('too many values in one record, or too many that take no bytes');
  }

  /** Starts a record, an array or a map. */
  enter(): void {
    if (++this.#depth > MAX_DEPTH) throw overLimit(`a value that is nested more than ${MAX_DEPTH} levels deep`);
  }

  leave(): void {
    this.#depth--;
  }

  /** Reads a zigzag varint as two 32-bit halves, and returns the lower one. */
  #longVarint(): number {
    const bytes = this.#bytes;
    let position = this.position;
    let low = 0;
    let high = 0;
    for (let shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
      if (position === this.#length || shift === 7 * LONGEST_VARINT) throw corrupt('a number has no end');
      byte = bytes[position++]!;
      if (shift < 32) low |= (byte & 0x7f) << shift;
      if (shift >= 28) high |= shift === 28 ? (byte & 0x7f) >> 4 : (byte & 0x7f) << (shift - 32);
    }
    this.position = position;
    const sign = -(low & 1);
    this.#high = (high >>> 1) ^ sign;
    return ((low >>> 1) | (high << 31)) ^ sign;
  }
}
