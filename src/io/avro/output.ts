import { KIB } from '../../memory/sizes.js';
import { LONGEST_VARINT } from './format.js';

/** Integers below this size stay exact as doubles when they are zigzag encoded. */
const SMALL_INTEGER = 2 ** 52;

/** A growing buffer of Avro's primitive values. */
export class AvroOutput {
  length = 0;
  #bytes = Buffer.allocUnsafe(4 * KIB);

  integer(value: number | bigint): void {
    this.#reserve(LONGEST_VARINT);
    const bytes = this.#bytes;
    const number = Number(value);
    let rest = number < 0 ? -2 * number - 1 : 2 * number;
    if (Math.abs(number) >= SMALL_INTEGER) {
      let zigzag = (BigInt(value) << 1n) ^ (BigInt(value) >> 63n);
      for (; zigzag >= SMALL_INTEGER; zigzag >>= 7n) bytes[this.length++] = Number(zigzag & 0x7fn) | 0x80;
      rest = Number(zigzag);
    }
    for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) bytes[this.length++] = (rest & 0x7f) | 0x80;
    bytes[this.length++] = rest;
  }

  boolean(value: boolean): void {
    this.#reserve(1);
    this.#bytes[this.length++] = Number(value);
  }

  float(value: number): void {
    this.#reserve(4);
    this.length = this.#bytes.writeFloatLE(value, this.length);
  }

  double(value: number): void {
    this.#reserve(8);
    this.length = this.#bytes.writeDoubleLE(value, this.length);
  }

  fixed(value: Uint8Array): void {
    this.#reserve(value.length);
    this.#bytes.set(value, this.length);
    this.length += value.length;
  }

  bytes(value: Uint8Array): void {
    this.integer(value.length);
    this.fixed(value);
  }

  string(value: string): void {
    this.bytes(Buffer.from(value));
  }

  /** Returns a copy of what was written, and starts again. */
  take(): Buffer {
    const written = Buffer.from(this.#bytes.subarray(0, this.length));
    this.length = 0;
    return written;
  }

  #reserve(more: number): void {
    if (this.length + more > this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes], 2 * (this.length + more));
  }
}
