import { Wire } from '../../../kernels/codes.js';

/** Bytes as the characters U+0000 to U+00FF. Such strings compare in byte order, and cross threads cheaply. */
export type ByteString = string;

/** The most that a list's first byte can count, and the furthest that a field's header can step from the last id. */
const SHORT_LIST = 14;
const SHORT_STEP = 15;

/** Writes the fields of one struct in Thrift's compact protocol. A field whose value is undefined is left out. */
export class ThriftWriter {
  #bytes: number[] = [];
  #lastId = 0;

  bool(id: number, value: boolean | undefined): this {
    return value === undefined ? this : this.#field(id, value ? Wire.True : Wire.False);
  }

  byte(id: number, value: number): this {
    this.#field(id, Wire.Byte).#bytes.push(value);
    return this;
  }

  i32(id: number, value: number | undefined): this {
    return value === undefined ? this : this.#field(id, Wire.I32).#signed(value);
  }

  i64(id: number, value: number | undefined): this {
    return value === undefined ? this : this.#field(id, Wire.I64).#signed(value);
  }

  text(id: number, value: string | undefined): this {
    return this.binary(id, value && utf8(value));
  }

  binary(id: number, value: ByteString | undefined): this {
    return value === undefined ? this : this.#field(id, Wire.Binary).#binary(value);
  }

  /** `write` adds the inner struct's fields to this writer. */
  struct(id: number, write?: () => void): this {
    return this.#field(id, Wire.Struct).#nested(write);
  }

  /** A struct that another writer has finished. */
  encoded(id: number, struct: Uint8Array): this {
    this.#field(id, Wire.Struct);
    for (const byte of struct) this.#bytes.push(byte);
    return this;
  }

  bools(id: number, values: readonly boolean[]): this {
    this.list(id, Wire.True, values.length);
    for (const value of values) this.#bytes.push(value ? Wire.True : Wire.False);
    return this;
  }

  integers(id: number, wire: Wire.I32 | Wire.I64, values: readonly number[]): this {
    this.list(id, wire, values.length);
    for (const value of values) this.#signed(value);
    return this;
  }

  texts(id: number, values: readonly string[]): this {
    return this.binaries(id, values.map(utf8));
  }

  binaries(id: number, values: readonly ByteString[]): this {
    this.list(id, Wire.Binary, values.length);
    for (const value of values) this.#binary(value);
    return this;
  }

  structs<Item>(id: number, items: readonly Item[], write: (item: Item, index: number) => void): this {
    this.list(id, Wire.Struct, items.length);
    for (const [index, item] of items.entries()) this.#nested(() => write(item, index));
    return this;
  }

  /** Only the start of a list. Its items must follow. */
  list(id: number, wire: Wire, length: number): this {
    this.#field(id, Wire.List).#bytes.push((Math.min(length, SHORT_LIST + 1) << 4) | wire);
    return length > SHORT_LIST ? this.#unsigned(length) : this;
  }

  /** Takes the bytes so far, so that the caller can put others between them and the rest. */
  take(): Uint8Array {
    const bytes = new Uint8Array(this.#bytes);
    this.#bytes = [];
    return bytes;
  }

  /** Ends the struct, and takes its bytes. */
  finish(): Uint8Array {
    this.#bytes.push(Wire.Stop);
    return this.take();
  }

  #nested(write?: () => void): this {
    const outerId = this.#lastId;
    this.#lastId = 0;
    write?.();
    this.#bytes.push(Wire.Stop);
    this.#lastId = outerId;
    return this;
  }

  #field(id: number, wire: Wire): this {
    const step = id - this.#lastId;
    const short = step > 0 && step <= SHORT_STEP;
    this.#lastId = id;
    this.#bytes.push(short ? (step << 4) | wire : wire);
    return short ? this : this.#signed(id);
  }

  #binary(value: ByteString): this {
    this.#unsigned(value.length);
    for (let at = 0; at < value.length; at++) this.#bytes.push(value.charCodeAt(at));
    return this;
  }

  #signed(value: number): this {
    return this.#unsigned(value < 0 ? -2 * value - 1 : 2 * value);
  }

  #unsigned(value: number): this {
    let rest = value;
    for (; rest >= 128; rest = Math.floor(rest / 128)) this.#bytes.push((rest % 128) | 128);
    this.#bytes.push(rest);
    return this;
  }
}

function utf8(text: string): ByteString {
  return Buffer.from(text).toString('latin1');
}
