// Reads Thrift's compact protocol into a tree that can be changed and written back. It shares no code with the library.

/** The protocol's types that Parquet's metadata uses. A boolean field's type is its value. */
export const WIRE = { true: 1, false: 2, byte: 3, i16: 4, i32: 5, i64: 6, double: 7, binary: 8, list: 9, struct: 12 };

type Value = number | Buffer | ThriftStruct | ThriftList | undefined;
type Field = readonly [wire: number, value?: Value];

interface ThriftList {
  readonly wire: number;
  readonly items: readonly Value[];
}

export class ThriftStruct {
  readonly fields = new Map<number, Field>();

  /** Sets a field, or without a value removes it. */
  set(id: number, wire: number, value: Value): this {
    if (value === undefined) this.fields.delete(id);
    else this.fields.set(id, [wire, value]);
    return this;
  }

  int(id: number): number | undefined {
    return this.fields.get(id)?.[1] as number | undefined;
  }

  struct(id: number): ThriftStruct | undefined {
    return this.fields.get(id)?.[1] as ThriftStruct | undefined;
  }

  list<Item extends Value>(id: number): readonly Item[] {
    return (this.fields.get(id)![1] as ThriftList).items as readonly Item[];
  }
}

/** The struct that starts at `start`, and where it ends. */
export function readStruct(bytes: Buffer, start: number): { struct: ThriftStruct; end: number } {
  let at = start;
  function unsigned(): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = bytes.readUInt8(at++);
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }
  function signed(): number {
    const value = unsigned();
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  }
  function take(length: number): Buffer {
    at += length;
    return bytes.subarray(at - length, at);
  }
  function value(wire: number): Value {
    if (wire <= WIRE.byte) return bytes.readUInt8(at++);
    if (wire <= WIRE.i64) return signed();
    if (wire <= WIRE.binary) return take(wire === WIRE.double ? 8 : unsigned());
    if (wire === WIRE.struct) return struct();
    const head = bytes.readUInt8(at++);
    const length = head >> 4 === 15 ? unsigned() : head >> 4;
    return { wire: head & 15, items: Array.from({ length }, () => value(head & 15)) };
  }
  function struct(): ThriftStruct {
    const result = new ThriftStruct();
    for (let id = 0, head = bytes.readUInt8(at++); head !== 0; head = bytes.readUInt8(at++)) {
      id = head >> 4 === 0 ? signed() : id + (head >> 4);
      const wire = head & 15;
      result.fields.set(id, [wire, wire > WIRE.false ? value(wire) : undefined]);
    }
    return result;
  }
  return { struct: struct(), end: at };
}

export function writeStruct(root: ThriftStruct): Buffer {
  const bytes: number[] = [];
  function unsigned(value: number): void {
    bytes.push(value < 128 ? value : (value % 128) | 128);
    if (value >= 128) unsigned(Math.floor(value / 128));
  }
  function write(wire: number, value: Value): void {
    if (typeof value === 'number') {
      if (wire <= WIRE.byte) bytes.push(value);
      else unsigned(value < 0 ? -2 * value - 1 : 2 * value);
    } else if (Buffer.isBuffer(value)) {
      if (wire === WIRE.binary) unsigned(value.length);
      for (const byte of value) bytes.push(byte);
    } else if (value instanceof ThriftStruct) {
      for (const [id, [type, field]] of [...value.fields].sort(([left], [right]) => left - right)) {
        bytes.push(type);
        write(WIRE.i16, id);
        write(type, field);
      }
      bytes.push(0);
    } else if (value) {
      bytes.push(0xf0 | value.wire);
      unsigned(value.items.length);
      for (const item of value.items) write(value.wire, item);
    }
  }
  write(WIRE.struct, root);
  return Buffer.from(bytes);
}
