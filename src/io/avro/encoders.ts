import { describeValue } from '../../errors/messages.js';
import { locate, quote, SpillwayError } from '../../errors/spillway-error.js';
import type { AvroOutput } from './output.js';
import { type AvroCompiler, type AvroKeyOptions, type CompiledAvroField, compileSchema } from './schema.js';

/** Writes one value of a type. It checks the value, since a wrong one would leave a file that nobody can read. */
export type AvroEncoder = (output: AvroOutput, value: unknown) => void;

const PRIMITIVES: AvroCompiler<AvroEncoder>['primitives'] = {
  null: (_, value) => isNull(value) || refuse(value, 'null'),
  boolean: (output, value) => output.boolean(typeof value === 'boolean' ? value : refuse(value, 'boolean')),
  int: (output, value) => output.integer(isInt(value) ? value : refuse(value, 'int')),
  long: (output, value) => output.integer(isLong(value) ? value : refuse(value, 'long')),
  float: (output, value) => output.float(typeof value === 'number' ? value : refuse(value, 'float')),
  double: (output, value) => output.double(typeof value === 'number' ? value : refuse(value, 'double')),
  bytes: (output, value) => output.bytes(value instanceof Uint8Array ? value : refuse(value, 'bytes')),
  string: (output, value) => output.string(typeof value === 'string' ? value : refuse(value, 'string')),
};

export function compileEncoder(schema: unknown, options: AvroKeyOptions): AvroEncoder {
  return compileSchema<AvroEncoder>(schema, {
    primitives: PRIMITIVES,
    fixed: (size) => (output, value) =>
      output.fixed(value instanceof Uint8Array && value.length === size ? value : refuse(value, `fixed(${size})`)),
    enum: (symbols) => (output, value) => {
      const index = symbols.indexOf(value as string);
      output.integer(index >= 0 ? index : refuse(value, 'enum'));
    },
    array: (writeItem) => (output, items) => {
      if (!Array.isArray(items)) refuse(items, 'array');
      if (items.length > 0) output.integer(items.length);
      for (const item of items) writeItem(output, item);
      output.integer(0);
    },
    map: (writeValue) => (output, entries) => {
      if (!(entries instanceof Map)) refuse(entries, 'map');
      if (entries.size > 0) output.integer(entries.size);
      for (const [key, value] of entries) {
        PRIMITIVES.string(output, key);
        writeValue(output, value);
      }
      output.integer(0);
    },
    union: unionEncoder,
    record: (fields) => recordEncoder(fields, options),
    recursive: (target) => (output, value) => target()(output, value),
  });
}

function unionEncoder(branches: readonly AvroEncoder[]): AvroEncoder {
  const nullIndex = branches.indexOf(PRIMITIVES.null);
  if (branches.length === 0 || branches.length > (nullIndex < 0 ? 1 : 2))
    throw new SpillwayError('UNSUPPORTED', 'Only an Avro union of null and one other type can be written.');
  const valueIndex = nullIndex === 0 ? branches.length - 1 : 0;
  return (output, value) => {
    const index = isNull(value) && nullIndex >= 0 ? nullIndex : valueIndex;
    output.integer(index);
    branches[index]!(output, value);
  };
}

function recordEncoder(
  fields: readonly CompiledAvroField<AvroEncoder>[],
  { keyOf = ({ name }) => name }: AvroKeyOptions,
): AvroEncoder {
  const keys = fields.map(({ field }) => keyOf(field));
  // A record that leaves out a field such as `constructor` must not give the one that it inherits.
  const mayInherit = keys.map((key) => key in Object.prototype);
  return (output, record) => {
    if (typeof record !== 'object' || record === null) refuse(record, 'record');
    let index = 0;
    try {
      for (; index < keys.length; index++) {
        const key = keys[index]!;
        const isAbsent = mayInherit[index] && !Object.hasOwn(record, key);
        fields[index]!.type(output, isAbsent ? undefined : (record as Record<string, unknown>)[key]);
      }
    } catch (error) {
      throw locate(error, `Field ${quote(fields[index]!.field.name)}`);
    }
  };
}

function isNull(value: unknown): boolean {
  return value === null || value === undefined;
}

function isInt(value: unknown): value is number {
  return typeof value === 'number' && value === (value | 0);
}

function isLong(value: unknown): value is number | bigint {
  return typeof value === 'bigint' ? value === BigInt.asIntN(64, value) : Number.isSafeInteger(value);
}

function refuse(value: unknown, type: string): never {
  throw new SpillwayError('INVALID_VALUE', `Cannot write ${describeValue(value)} as the Avro type ${type}.`);
}
