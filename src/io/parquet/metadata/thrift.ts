import { SpillwayError } from '../../../errors/spillway-error.js';
import { Wire } from '../../../kernels/codes.js';
import type { Heap } from '../../../memory/heap.js';
import { corrupt } from '../faults.js';

type Value = boolean | number | Buffer | Struct | Value[];

/** A well-formed struct or list that is parsed each time that it is asked for, since it takes far less room as bytes. */
class Unparsed {
  constructor(
    readonly reader: ThriftReader,
    readonly wire: Wire,
    readonly start: number,
    readonly end: number,
  ) {}
}

type Fields = (Value | Unparsed | undefined)[];

/** Parquet's own structs nest less than half as deep. */
const MAX_DEPTH = 16;
/** Fields with higher ids are extensions, and are skipped. */
const MAX_FIELD_ID = 31;

/** An item can take one byte in the file and a hundred as an object, outside the budget. */
const MAX_ITEMS = 2 ** 21;

/** Thrown where the bytes end before the struct does. A reader of page headers answers it by fetching more. */
export class OutOfBytes extends Error {}

/** A struct's fields by id. The accessors check types, since the file may hold anything. */
export class Struct {
  readonly #fields: Fields;

  constructor(fields: Fields) {
    this.#fields = fields;
  }

  /** The id of a union's member, or -1 if it is none that could be known. */
  get member(): number {
    return this.#fields.findIndex((value) => value !== undefined);
  }

  int(id: number): number | undefined {
    const value = this.#fields[id];
    return typeof value === 'number' ? value : undefined;
  }

  /** A required field that counts or locates something. */
  size(id: number, name: string): number {
    const value = this.#fields[id];
    if (typeof value === 'number' && Number.isSafeInteger(value) && value >= 0) return value;
    throw corrupt(`the ${name} is ${this.int(id) ?? 'missing'}`);
  }

  bool(id: number): boolean | undefined {
    const value = this.#fields[id];
    return typeof value === 'boolean' ? value : undefined;
  }

  /** A view of the input. */
  bytes(id: number): Buffer | undefined {
    const value = this.#fields[id];
    return value instanceof Uint8Array ? value : undefined;
  }

  text(id: number): string | undefined {
    return this.bytes(id)?.toString();
  }

  struct(id: number): Struct | undefined {
    const value = this.#parsed(id);
    return value instanceof Struct ? value : undefined;
  }

  /** A view of the bytes of a struct or list, if the kernel passed over it. */
  unparsed(id: number): Buffer | undefined {
    const value = this.#fields[id];
    return value instanceof Unparsed ? value.reader.bytes.subarray(value.start, value.end) : undefined;
  }

  structs(id: number): Struct[] {
    return this.#list(id, (item) => item instanceof Struct);
  }

  ints(id: number): number[] {
    return this.#list(id, (item) => typeof item === 'number');
  }

  bools(id: number): boolean[] {
    return this.#list(id, (item) => typeof item === 'boolean');
  }

  byteStrings(id: number): Buffer[] {
    return this.#list(id, (item) => item instanceof Uint8Array);
  }

  #list<Item extends Value>(id: number, isItem: (item: Value) => item is Item): Item[] {
    const value = this.#parsed(id);
    return Array.isArray(value) && value.every(isItem) ? value : [];
  }

  #parsed(id: number): Value | undefined {
    const field = this.#fields[id];
    return field instanceof Unparsed ? field.reader.valueAt(field.start, field.wire) : field;
  }
}

/** Reads Thrift's compact protocol. It never allocates for more items than there are bytes left. */
export class ThriftReader {
  readonly bytes: Buffer;
  position: number;
  readonly #heap: Heap | undefined;
  #items = 0;

  /**
   * Given the `heap` that the bytes are in, a kernel passes over the structs and lists within a struct, and each is
   * parsed only if it is asked for.
   */
  constructor(bytes: Buffer, position = 0, heap?: Heap) {
    this.bytes = bytes;
    this.position = position;
    this.#heap = heap;
  }

  /** Reads a struct. The list of structs in field `deferred` is passed over, and holds the position of each instead. */
  struct(deferred = -1, depth = 0): Struct {
    const fields: Fields = [];
    for (let id = 0; ; ) {
      const header = this.bytes[this.position++];
      if (header === undefined) throw new OutOfBytes();
      if (header === Wire.Stop) return new Struct(fields);
      id = header >> 4 === 0 ? this.#signed() : id + (header >> 4);
      const wire = header & 15;
      const start = this.position;
      if (id < 0 || id > MAX_FIELD_ID) this.#skip(wire, depth);
      else if (wire === Wire.I32 || wire === Wire.I64) fields[id] = this.#signed();
      else if (id === deferred && wire === Wire.List) fields[id] = this.#positions(depth);
      else if ((wire === Wire.Struct || wire === Wire.List) && this.#skipByKernel(wire, depth))
        fields[id] = new Unparsed(this, wire, start, this.position);
      else fields[id] = this.#value(wire, depth);
    }
  }

  /** Parses a value that was passed over. */
  valueAt(position: number, wire: Wire): Value | undefined {
    return new ThriftReader(this.bytes, position, this.#heap).#value(wire, 0);
  }

  #value(wire: Wire, depth: number): Value | undefined {
    if (depth > MAX_DEPTH) throw corrupt('the metadata is nested too deeply');
    if (wire === Wire.I32 || wire === Wire.I64 || wire === Wire.I16) return this.#signed();
    if (wire === Wire.True || wire === Wire.False) return wire === Wire.True;
    if (wire === Wire.Byte) return (this.#byte() << 24) >> 24;
    if (wire === Wire.Struct) return this.struct(-1, depth + 1);
    if (wire === Wire.Binary) return this.bytes.subarray(this.#advance(this.#unsigned()), this.position);
    if (wire !== Wire.List) return void this.#skip(wire, depth);
    const items: Value[] = [];
    const header = this.#byte();
    const item = header & 15;
    for (let left = this.#keep(this.#listSize(header)); left > 0; left--) {
      const value = item <= Wire.False ? this.#byte() === Wire.True : this.#value(item, depth + 1);
      if (value !== undefined) items.push(value);
    }
    return items;
  }

  #positions(depth: number): number[] {
    const header = this.#byte();
    const positions: number[] = [];
    for (let left = this.#keep(this.#listSize(header)); left > 0; left--) {
      if ((header & 15) !== Wire.Struct) throw corrupt('the metadata has a list of the wrong type');
      positions.push(this.position);
      if (!this.#skipByKernel(Wire.Struct, depth + 1)) this.#skip(Wire.Struct, depth + 1);
    }
    return positions;
  }

  /** Moves past a value if the kernel can. It refuses a malformed one, whose fault this reader then finds and names. */
  #skipByKernel(wire: Wire, depth: number): boolean {
    if (!this.#heap) return false;
    const { byteOffset, length } = this.bytes;
    const end = this.#heap.kernels.endOfThrift(
      byteOffset + this.position,
      byteOffset + length,
      wire,
      MAX_DEPTH - depth,
    );
    if (end !== 0) this.position = (end >>> 0) - byteOffset;
    return end !== 0;
  }

  #skip(wire: Wire, depth: number): void {
    if (depth > MAX_DEPTH) throw corrupt('the metadata is nested too deeply');
    if (wire === Wire.I32 || wire === Wire.I64 || wire === Wire.I16) this.#unsigned();
    else if (wire === Wire.Binary) this.#advance(this.#unsigned());
    else if (wire === Wire.Struct) {
      for (let header = this.#byte(); header !== Wire.Stop; header = this.#byte()) {
        if (header >> 4 === 0) this.#unsigned();
        this.#skip(header & 15, depth + 1);
      }
    } else if (wire === Wire.List || wire === Wire.Set) {
      const header = this.#byte();
      for (let left = this.#listSize(header); left > 0; left--) this.#skipItem(header & 15, depth);
    } else if (wire === Wire.Map) {
      const size = this.#unsigned();
      const wires = size > 0 ? this.#byte() : 0;
      for (let left = 2 * size; left > 0; left--) this.#skipItem(left % 2 === 0 ? wires >> 4 : wires & 15, depth);
    } else if (wire === Wire.Byte) this.#advance(1);
    else if (wire === Wire.Double) this.#advance(8);
    else if (wire === Wire.Uuid) this.#advance(16);
    else if (wire !== Wire.True && wire !== Wire.False)
      throw corrupt(`the metadata has a field of unknown type ${wire}`);
  }

  /** A boolean is part of a field's header, but takes a byte of its own in a collection. */
  #skipItem(wire: Wire, depth: number): void {
    this.#skip(wire <= Wire.False ? Wire.Byte : wire, depth + 1);
  }

  #listSize(header: number): number {
    const size = header >> 4 === 15 ? this.#unsigned() : header >> 4;
    if (size > this.bytes.length - this.position) throw new OutOfBytes();
    return size;
  }

  /** Counts items that are about to be kept. */
  #keep(items: number): number {
    this.#items += items;
    if (this.#items <= MAX_ITEMS) return items;
    throw new SpillwayError('LIMIT_EXCEEDED', `the metadata lists over ${MAX_ITEMS} items.`);
  }

  #byte(): number {
    if (this.position >= this.bytes.length) throw new OutOfBytes();
    return this.bytes[this.position++]!;
  }

  /** Moves past `length` bytes, and returns where they start. */
  #advance(length: number): number {
    if (length > this.bytes.length - this.position) throw new OutOfBytes();
    this.position += length;
    return this.position - length;
  }

  #unsigned(): number {
    for (let value = 0, scale = 1; scale <= 2 ** 63; scale *= 128) {
      const byte = this.bytes[this.position++];
      if (byte === undefined) throw new OutOfBytes();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw corrupt('the metadata has a number that is too long');
  }

  #signed(): number {
    const value = this.#unsigned();
    if (value <= 0x7fffffff) return (value >>> 1) ^ -(value & 1);
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  }
}
