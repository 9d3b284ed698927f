import type { SurveyedPath, SurveyLimits } from '../../compute/json/survey.js';
import { partsOf } from '../../compute/json/target.js';
import { JsonSeen } from '../../kernels/codes.js';
import {
  BOOL,
  DATE,
  type DataType,
  decimal,
  FLOAT64,
  INT64,
  INTEGER,
  isNested,
  MAX_PRECISION,
  NULL,
  type Schema,
  STRING,
  VARIANT,
} from '../../types/data-type.js';
import { withDeclared } from '../../types/declared-columns.js';
import { MAX_DEPTH } from '../../types/type-names.js';

export const SHAPE_LIMITS: SurveyLimits = {
  /** As many as a spreadsheet has. Rows with more keys between them have data for keys. */
  columns: 16_384,
  /** Objects with more keys than this between them have data for keys, and would make a column of each. */
  fields: 512,
  depth: MAX_DEPTH,
  /** A shape is held outside the budget. */
  paths: 65_536,
};

const MOMENTS = JsonSeen.Date | JsonSeen.Clock;
const STRINGS = JsonSeen.Text | JsonSeen.NotFinite | MOMENTS;

/** What the values at one path of a sample have been. */
export class JsonShape {
  readonly #declared: DataType | undefined;
  /** Shared by all the shapes of a sample. */
  readonly #total: { paths: number };
  /** By key. The items of arrays, and the values of a declared map, have none. */
  #parts: Map<string | undefined, JsonShape> | undefined;
  #seen = 0;
  #wholeDigits = 0;
  #scale = 0;
  #losesDigits = false;

  constructor(declared: DataType | undefined, total = { paths: 0 }) {
    this.#declared = declared;
    this.#total = total;
    total.paths++;
  }

  get keyCount(): number {
    return this.#parts ? this.#parts.size - Number(this.#parts.has(undefined)) : 0;
  }

  /** Whether a struct that was declared, here or within, has had too many keys for the others to become fields. */
  get dropsKeys(): boolean {
    if (this.#declared?.kind === 'struct' && this.#seen & JsonSeen.Irregular) return true;
    return this.#declared !== undefined && [...(this.#parts?.values() ?? [])].some((part) => part.dropsKeys);
  }

  /** The shape under a key, which is made if it is new. */
  at(key: string | undefined): JsonShape {
    const declared = this.#declared;
    const known = this.#parts?.get(key);
    if (known) return known;
    const parts = declared ? partsOf(declared) : [];
    const part = declared?.kind === 'struct' ? parts.find(({ name }) => name === key) : parts.at(-1);
    const shape = new JsonShape(part?.type, this.#total);
    this.#parts = (this.#parts ?? new Map()).set(key, shape);
    return shape;
  }

  /** As `at`, for a value within a column. There is no shape for what can no longer change the column's type. */
  within(key: string | undefined): JsonShape | undefined {
    const declared = this.#declared;
    if (declared && (!isNested(declared) || (declared.kind === 'list') !== (key === undefined))) return undefined;
    if (declared && declared.kind !== 'struct') return this.at(undefined);
    const isNew = !this.#parts?.has(key);
    const hasTooMany = key !== undefined && this.keyCount >= SHAPE_LIMITS.fields;
    if (isNew && (hasTooMany || this.#total.paths >= SHAPE_LIMITS.paths)) this.#seen |= JsonSeen.Irregular;
    return this.#seen & JsonSeen.Irregular ? undefined : this.at(key);
  }

  add({ seen, wholeDigits, scale, losesDigits }: SurveyedPath): void {
    this.#seen |= seen;
    this.#wholeDigits = Math.max(this.#wholeDigits, wholeDigits);
    this.#scale = Math.max(this.#scale, scale);
    this.#losesDigits ||= losesDigits;
  }

  /** A field for each key that was seen. */
  fields(): Schema {
    return [...(this.#parts ?? [])].flatMap(([name, shape]) =>
      name === undefined ? [] : [{ name, type: shape.type(), nullable: true }],
    );
  }

  /** Those of `fields`, with some that were declared. A declared struct gains the other keys of its objects. */
  fieldsWith(declared: Schema): Schema {
    const found = this.fields();
    const types = new Map(found.map(({ name, type }) => [name, type]));
    return withDeclared(
      found,
      declared.map((field) => ({ ...field, type: types.get(field.name) ?? field.type })),
    );
  }

  /** The type that holds all the values. Values of several kinds make a variant. */
  type(): DataType {
    if (this.#declared) return this.#completed(this.#declared);
    const seen = this.#seen;
    const spellsFloats = (seen & JsonSeen.Number) !== 0 && (seen & STRINGS) === JsonSeen.NotFinite;
    const kinds = [JsonSeen.Bool, JsonSeen.Number, spellsFloats ? 0 : STRINGS, JsonSeen.Array, JsonSeen.Object];
    if (seen & JsonSeen.Irregular || kinds.filter((kind) => seen & kind).length > 1) return VARIANT;
    if (seen & JsonSeen.Bool) return BOOL;
    if (seen & JsonSeen.Number) return spellsFloats ? FLOAT64 : this.#numberType();
    if (seen & STRINGS) return seen & STRINGS & ~MOMENTS ? STRING : timeType(seen);
    if (seen & JsonSeen.Array) return { kind: 'list', item: { type: this.at(undefined).type(), nullable: true } };
    return seen & JsonSeen.Object ? { kind: 'struct', fields: this.fields() } : NULL;
  }

  #completed(type: DataType): DataType {
    if (type.kind === 'list') return { ...type, item: { ...type.item, type: this.at(undefined).type() } };
    if (type.kind === 'map') return { ...type, value: { ...type.value, type: this.at(undefined).type() } };
    if (type.kind !== 'struct') return type;
    const fields = this.fieldsWith(type.fields);
    if (!(this.#seen & JsonSeen.Irregular)) return { ...type, fields };
    const types = new Map(fields.map((field) => [field.name, field]));
    return { ...type, fields: type.fields.map(({ name }) => types.get(name)!) };
  }

  /** Where no type holds every digit, reading as floats names the first value that would lose some. */
  #numberType(): DataType {
    const seen = this.#seen;
    const fitsDecimal = this.#wholeDigits + this.#scale <= MAX_PRECISION;
    if (seen & JsonSeen.Fraction)
      return this.#losesDigits && fitsDecimal ? decimal(MAX_PRECISION, this.#scale) : FLOAT64;
    if (seen & JsonSeen.Wide) return fitsDecimal ? decimal(MAX_PRECISION, 0) : FLOAT64;
    return seen & JsonSeen.Unsafe ? INT64 : INTEGER;
  }
}

function timeType(seen: number): DataType {
  if (!(seen & JsonSeen.Clock)) return DATE;
  const unit = seen & JsonSeen.Nanoseconds ? 'ns' : 'us';
  if (seen & (unit === 'ns' ? JsonSeen.PastNanoseconds : JsonSeen.PastMicroseconds)) return STRING;
  return { kind: 'timestamp', unit, zone: seen & JsonSeen.Zone ? 'UTC' : null };
}
