// What the Arrow schema in a footer says that Parquet's own types cannot. It is only a hint, so one that is damaged is
// ignored. The flatbuffer is read here, since apache-arrow refuses a schema with one type that it lacks, and believes
// the lengths that the bytes claim.
import { type DataType, INT64, type TimeUnit } from '../../plan/types.js';
import { annotate } from '../arrow/extensions.js';

/** The places of fields in the tables of Arrow's Message.fbs and Schema.fbs. */
const MESSAGE = { header: 2 };
const SCHEMA = { fields: 1 };
const FIELD = { name: 0, typeId: 2, type: 3, children: 5, metadata: 6 };
const TIMESTAMP = { unit: 0, zone: 1 };
const ENTRY = { key: 0, value: 1 };
const TYPE_IDS = { int: 2, timestamp: 10 };
/** Parquet has no seconds. */
const UNITS: readonly TimeUnit[] = ['ms', 'ms', 'us', 'ns'];
/** Stands before the length of a message, except in the oldest form, which is a bare flatbuffer. */
const CONTINUATION = -1;
/** Offsets may share their targets, but no honest schema has its bytes read more often than this. */
const MOST_REREADS = 8;

export interface ArrowHints {
  readonly columns: readonly string[];
  /** For each leaf, depth first: its type, if it is a timestamp or an `integer`. */
  readonly leaves: readonly (DataType | undefined)[];
}

/** Tables are their offsets. Whatever is out of bounds, or takes too long to read, is a `RangeError`. */
class Flatbuffer {
  readonly bytes: Buffer;
  #allowance: number;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.#allowance = MOST_REREADS * bytes.length;
  }

  /** Where a field of a table is, or 0 if it is left at its default. */
  locate(table: number, field: number): number {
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

  byte(table: number, field: number): number {
    const at = this.locate(table, field);
    return at && this.bytes.readUInt8(at);
  }

  text(table: number, field: number): string {
    const { start, length } = this.#vector(table, field, 1);
    return this.bytes.toString('utf8', start, start + length);
  }

  tables(table: number, field: number): number[] {
    const { start, length } = this.#vector(table, field, 4);
    return Array.from({ length }, (_, index) => this.follow(start + 4 * index));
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

function hintOf(buffer: Flatbuffer, field: number): DataType | undefined {
  const typeId = buffer.byte(field, FIELD.typeId);
  if (typeId === TYPE_IDS.timestamp) {
    const type = buffer.child(field, FIELD.type);
    const unit = UNITS[buffer.byte(type, TIMESTAMP.unit)];
    return unit && { kind: 'timestamp', unit, zone: buffer.text(type, TIMESTAMP.zone) || null };
  }
  if (typeId !== TYPE_IDS.int) return undefined;
  const entries = buffer.tables(field, FIELD.metadata);
  const metadata = new Map(entries.map((entry) => [buffer.text(entry, ENTRY.key), buffer.text(entry, ENTRY.value)]));
  const type = annotate(INT64, metadata);
  return type.kind === 'integer' ? type : undefined;
}

/** The hints in the value of the `ARROW:schema` property. */
export function readArrowHints(encoded: Buffer): ArrowHints | undefined {
  const bytes = Buffer.from(encoded.toString('latin1'), 'base64');
  try {
    const buffer = new Flatbuffer(bytes.subarray(bytes.readInt32LE(0) === CONTINUATION ? 8 : 0));
    const fields = buffer.tables(buffer.child(buffer.follow(0), MESSAGE.header), SCHEMA.fields);
    const leaves: (DataType | undefined)[] = [];
    for (const pending = fields.toReversed(); pending.length > 0; ) {
      const field = pending.pop()!;
      const children = buffer.tables(field, FIELD.children);
      if (children.length === 0) leaves.push(hintOf(buffer, field));
      for (const child of children.reverse()) pending.push(child);
    }
    return { columns: fields.map((field) => buffer.text(field, FIELD.name)), leaves };
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
