import { isDate, isMap, isUint8Array } from 'node:util/types';
import { describeValue, isPlainObject } from '../../errors/messages.js';
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import { type DataType, isNested, typeName } from '../../types/data-type.js';

/** Says where a row of a table came from, as in `Row 12` or `"a.ndjson", line 3`. */
export type PlaceOf = (row: number) => string;

/** A value that its column cannot take. On its way up, each enclosing value adds its step and makes `index` its own. */
export class ConversionError extends Error {
  index: number;
  readonly code: 'SCHEMA_MISMATCH' | 'INVALID_VALUE';
  /** Names of columns and fields, and places in lists. */
  readonly #path: (string | number)[] = [];

  constructor(index: number, problem: string, code: ConversionError['code'] = 'SCHEMA_MISMATCH') {
    super(problem);
    this.index = index;
    this.code = code;
  }

  within(step: string | number, index = this.index): this {
    this.#path.unshift(step);
    this.index = index;
    return this;
  }

  toError(placeOf: PlaceOf): SpillwayError {
    const steps = this.#path.map((step, depth) =>
      typeof step === 'number' ? `, item ${step}` : `, ${depth === 0 ? 'column' : 'field'} ${quote(step)}`,
    );
    return new SpillwayError(this.code, `${placeOf(this.index)}${steps.join('')}: ${this.message}`);
  }
}

/** Does some work, and throws what `amend` makes of a conversion error. */
function amending<Result>(work: () => Result, amend: (error: ConversionError) => Error): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof ConversionError ? amend(error) : error;
  }
}

/** Does some work on a table's values, and reports a conversion error as an error that says where it is. */
export function placing<Result>(placeOf: PlaceOf, work: () => Result): Result {
  return amending(work, (error) => error.toError(placeOf));
}

/** Does some work on the values of one column or field. */
export function inField<Result>(name: string, work: () => Result): Result {
  return amending(work, (error) => error.within(name));
}

/** Does some work on the items of lists, which end at `offsets`. */
export function inItems<Result>(offsets: Uint32Array, work: () => Result): Result {
  return amending(work, (error) => {
    const list = offsets.findLastIndex((start) => start <= error.index);
    return error.within(error.index - offsets[list]!, list);
  });
}

/** The conversion error of a value that is not one of the type's. */
export function notA(type: DataType, values: readonly unknown[], index: number): ConversionError {
  const what = describe(values[index]);
  const name = isNested(type) ? `a ${type.kind}` : typeName(type);
  return new ConversionError(
    index,
    type.kind === 'null'
      ? `${what} follows a sample that had only nulls here. Declare its type in the schema option.`
      : `${what} does not fit ${name}. Convert the value, or declare a type that holds it in the schema option.`,
  );
}

/** As `describeValue`, telling apart the kinds of object that rows hold. */
export function describe(value: unknown): string {
  if (isDate(value)) return Number.isNaN(value.getTime()) ? 'an invalid Date' : `the Date ${value.toJSON()}`;
  if (isUint8Array(value)) return 'a Uint8Array';
  if (isMap(value)) return 'a Map';
  const text = describeValue(value);
  if (text !== 'an object' || isPlainObject(value)) return text;
  return `an instance of ${Object.getPrototypeOf(value).constructor?.name || 'a class'}`;
}
