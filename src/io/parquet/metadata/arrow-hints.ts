// What the Arrow schema in a footer says that Parquet's own types cannot. It is only a hint, so one that is damaged is
// ignored.
import { type DataType, INT64, type TimeUnit } from '../../../types/data-type.js';
import { annotate } from '../../arrow/extensions.js';
import { Flatbuffer } from '../../arrow/format/flatbuffer.js';
import { FIELD, MESSAGE, SCHEMA } from '../../arrow/format/tables.js';

/** The places of fields in the tables of two types in Arrow's Schema.fbs. */
const TIMESTAMP = { unit: 0, zone: 1 };
const DURATION = { unit: 0 };
const TYPE_IDS = { int: 2, timestamp: 10, duration: 18 };
/** Parquet has no seconds. */
const UNITS: readonly TimeUnit[] = ['ms', 'ms', 'us', 'ns'];
/** The nanoseconds in each unit. A duration keeps its own, even seconds, and the default is milliseconds. */
const TICKS = [1e9, 1e6, 1e3, 1];
/** Stands before the length of a message, except in the oldest form, which is a bare flatbuffer. */
const CONTINUATION = -1;

export interface LeafHint {
  /** Its type, if it is a timestamp or an `integer`. */
  readonly type: DataType | undefined;
  /** The nanoseconds in its unit, if it is a duration. */
  readonly durationTick: number | undefined;
  readonly isDictionary: boolean;
}

export interface ArrowHints {
  readonly columns: readonly string[];
  /** Depth first. */
  readonly leaves: readonly LeafHint[];
}

function hintOf(buffer: Flatbuffer, field: number): LeafHint {
  const typeId = buffer.integer(field, FIELD.typeId, 1);
  const isDuration = typeId === TYPE_IDS.duration;
  return {
    type: typeOf(buffer, field, typeId),
    durationTick: isDuration ? TICKS[buffer.integer(buffer.child(field, FIELD.type), DURATION.unit, 2, 1)] : undefined,
    isDictionary: buffer.child(field, FIELD.dictionary) !== 0,
  };
}

function typeOf(buffer: Flatbuffer, field: number, typeId: number): DataType | undefined {
  if (typeId === TYPE_IDS.timestamp) {
    const type = buffer.child(field, FIELD.type);
    const unit = UNITS[buffer.integer(type, TIMESTAMP.unit, 2)];
    return unit && { kind: 'timestamp', unit, zone: buffer.text(type, TIMESTAMP.zone) || null };
  }
  if (typeId !== TYPE_IDS.int) return undefined;
  const type = annotate(INT64, buffer.pairs(field, FIELD.metadata));
  return type.kind === 'integer' ? type : undefined;
}

/** The hints in the value of the `ARROW:schema` property. */
export function readArrowHints(encoded: Buffer): ArrowHints | undefined {
  const bytes = Buffer.from(encoded.toString('latin1'), 'base64');
  try {
    const buffer = new Flatbuffer(bytes.subarray(bytes.readInt32LE(0) === CONTINUATION ? 8 : 0));
    const fields = buffer.tables(buffer.child(buffer.follow(0), MESSAGE.header), SCHEMA.fields);
    const leaves: LeafHint[] = [];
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
