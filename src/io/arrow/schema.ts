import type * as arrow from 'apache-arrow';
import { UUID_BYTES } from '../../compute/column/column.js';
import { schemaMismatch } from '../../errors/messages.js';
import { locating, quote, SpillwayError } from '../../errors/spillway-error.js';
import {
  BINARY,
  BOOL,
  DATE,
  type DataType,
  decimal,
  type Field,
  MAX_PRECISION,
  NULL,
  type Schema,
  type Slot,
  STRING,
  type TimeUnit,
} from '../../types/data-type.js';
import { annotate, fieldIdIn, type Metadata, marksUuid, marksVariant } from './extensions.js';
import { ArrowType, FLOAT_BITS, VARIANT_STORAGE } from './layout.js';

/** What a message calls a member of a schema or of a struct. */
export type Noun = 'Column' | 'Field';

const LISTS = new Set([ArrowType.List, ArrowType.LargeList, ArrowType.FixedSizeList]);

/** By the number of Arrow's unit, of which the first is seconds. */
const UNITS: readonly TimeUnit[] = ['ms', 'ms', 'us', 'ns'];

const typeIdOf = ({ typeId }: arrow.DataType): ArrowType => typeId as number;

/** The columns of an Arrow schema, which may come from another copy or version of apache-arrow. */
export function fromArrowSchema({ fields }: Pick<arrow.Schema, 'fields'>): Schema {
  return fromArrowFields(fields, 'Column');
}

function fromArrowFields(fields: readonly arrow.Field[], noun: Noun): Schema {
  const names = new Set<string>();
  return fields.map((field) => {
    const { name } = field;
    if (names.has(name)) throw duplicateName(noun, name);
    names.add(name);
    const id = fieldIdIn(field.metadata);
    return { name, ...locating(noun, name, () => slotOf(field)), ...(id !== undefined && { id }) };
  });
}

function slotOf({ type: arrowType, nullable, metadata }: arrow.Field): Slot {
  const type = fromArrowType(arrowType, metadata);
  return { type, nullable: nullable || type.kind === 'null' };
}

export function duplicateName(noun: Noun, name: string): SpillwayError {
  return schemaMismatch(`Two ${noun.toLowerCase()}s are named ${quote(name)}. Rename one where the data is made.`);
}

/** The type of the values, however they are laid out. It goes by `typeId`, since classes differ between copies. */
export function fromArrowType(type: arrow.DataType, metadata?: Metadata): DataType {
  switch (nestedKindOf(type, metadata)) {
    case 'list':
      return { kind: 'list', item: slotOf(type.children[0]!) };
    case 'map': {
      const [key, value] = (type as arrow.Map_).childType.children;
      return { kind: 'map', key: slotOf(key!).type, value: slotOf(value!) };
    }
    case 'struct':
      return { kind: 'struct', fields: fromArrowFields(type.children, 'Field') };
    case 'variant':
      return { kind: 'variant' };
  }
  switch (typeIdOf(type)) {
    case ArrowType.Dictionary:
      return fromArrowType((type as arrow.Dictionary).dictionary, metadata);
    case ArrowType.Interval:
    case ArrowType.Duration:
      return { kind: 'interval' };
    case ArrowType.Null:
      return NULL;
    case ArrowType.Bool:
      return BOOL;
    case ArrowType.Int: {
      const { bitWidth: bits, isSigned: signed } = type as arrow.Int;
      return annotate({ kind: 'int', bits, signed }, metadata);
    }
    case ArrowType.Float:
      return { kind: 'float', bits: FLOAT_BITS[(type as arrow.Float).precision] };
    case ArrowType.Decimal: {
      const { precision, scale } = type as arrow.Decimal;
      if (precision >= 1 && precision <= MAX_PRECISION && scale >= 0 && scale <= precision) {
        return decimal(precision, scale);
      }
      throw new SpillwayError(
        'UNSUPPORTED',
        `decimal(${precision},${scale}) is not supported: the precision must be 1 to ${MAX_PRECISION}, and the scale 0 ` +
          "to the precision. Arrow's Decimal constructor takes the scale first.",
      );
    }
    case ArrowType.Utf8:
    case ArrowType.LargeUtf8:
    case ArrowType.Utf8View:
      return annotate(STRING, metadata);
    case ArrowType.Binary:
    case ArrowType.LargeBinary:
    case ArrowType.BinaryView:
      return annotate(BINARY, metadata);
    case ArrowType.FixedSizeBinary:
      return (type as arrow.FixedSizeBinary).byteWidth === UUID_BYTES && marksUuid(metadata)
        ? { kind: 'uuid' }
        : BINARY;
    case ArrowType.Date:
      return DATE;
    case ArrowType.Time:
      return { kind: 'time', unit: UNITS[(type as arrow.Time).unit]! };
    case ArrowType.Timestamp: {
      const { unit, timezone } = type as arrow.Timestamp;
      return { kind: 'timestamp', unit: UNITS[unit]!, zone: timezone || null };
    }
    default:
      throw new SpillwayError(
        'UNSUPPORTED',
        `Arrow's ${ArrowType[type.typeId] ?? `type ${type.typeId}`} is not supported yet. Leave the column out of the input, as with table.select(names).`,
      );
  }
}

/** The kind of a type that has children, which may be of types that are not supported. */
export function nestedKindOf(type: arrow.DataType, metadata?: Metadata): DataType['kind'] | undefined {
  if (typeIdOf(type) === ArrowType.Struct) return marksVariant(metadata) && storesVariants(type) ? 'variant' : 'struct';
  if (typeIdOf(type) === ArrowType.Map) return 'map';
  return LISTS.has(typeIdOf(type)) ? 'list' : undefined;
}

/** A shredded variant has a third field, and stays the struct that it is stored as. */
function storesVariants({ children }: arrow.DataType): boolean {
  const has = (part: Field): boolean =>
    children.some(({ name, type }) => name === part.name && fromArrowType(type).kind === 'binary');
  return children.length === VARIANT_STORAGE.fields.length && VARIANT_STORAGE.fields.every(has);
}
