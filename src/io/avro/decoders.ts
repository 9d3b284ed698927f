import type { AvroCursor } from './cursor.js';
import { corrupt } from './format.js';
import {
  type AvroCompiler,
  type AvroField,
  type AvroKeyOptions,
  type CompiledAvroField,
  compileSchema,
} from './schema.js';

export interface AvroDecodeOptions extends AvroKeyOptions {
  /** Whether to pass over a record's field, at any depth. The record then has no property for it. */
  readonly skip?: ((field: AvroField) => boolean) | undefined;
}

/** Reads or passes over one value of a type. */
export interface AvroDecoder {
  readonly read: (cursor: AvroCursor) => unknown;
  readonly skip: (cursor: AvroCursor) => void;
}

const skipVarint = (cursor: AvroCursor): void => cursor.skipVarint();
const skipBytes = (cursor: AvroCursor): void => void cursor.advance(cursor.number());

const PRIMITIVES: AvroCompiler<AvroDecoder>['primitives'] = {
  null: { read: () => null, skip: () => {} },
  boolean: { read: (cursor) => cursor.boolean(), skip: (cursor) => cursor.advance(1) },
  int: { read: (cursor) => cursor.int(), skip: skipVarint },
  long: { read: (cursor) => cursor.long(), skip: skipVarint },
  float: { read: (cursor) => cursor.float(), skip: (cursor) => cursor.advance(4) },
  double: { read: (cursor) => cursor.double(), skip: (cursor) => cursor.advance(8) },
  bytes: { read: (cursor) => cursor.view(cursor.number()), skip: skipBytes },
  string: { read: (cursor) => cursor.string(), skip: skipBytes },
};

/**
 * Iceberg writes each statistic of each column as a record of an int `key` and a `value`, so these are nearly all of a
 * manifest. They are listed by the value's type. An object literal is several times faster to make than other records.
 */
const PAIRS = new Map<AvroDecoder, AvroDecoder>([
  [
    PRIMITIVES.long,
    {
      read: (cursor) => ({ key: cursor.int(), value: cursor.long() }),
      skip(cursor) {
        cursor.skipVarint();
        cursor.skipVarint();
      },
    },
  ],
  [
    PRIMITIVES.bytes,
    {
      read: (cursor) => ({ key: cursor.int(), value: cursor.view(cursor.number()) }),
      skip(cursor) {
        cursor.skipVarint();
        skipBytes(cursor);
      },
    },
  ],
]);

export function compileDecoder(schema: unknown, options: AvroDecodeOptions): AvroDecoder {
  return compileSchema<AvroDecoder>(schema, {
    primitives: PRIMITIVES,
    fixed: (size) => ({ read: (cursor) => cursor.view(size), skip: (cursor) => cursor.advance(size) }),
    enum: (symbols) => ({ read: (cursor) => choose(cursor, symbols), skip: skipVarint }),
    array: arrayDecoder,
    map: mapDecoder,
    union: (branches) => ({
      read: (cursor) => choose(cursor, branches).read(cursor),
      skip: (cursor) => choose(cursor, branches).skip(cursor),
    }),
    record: (fields) => recordDecoder(fields, options),
    recursive: (target) => ({ read: (cursor) => target().read(cursor), skip: (cursor) => target().skip(cursor) }),
  });
}

function choose<Choice>(cursor: AvroCursor, choices: readonly Choice[]): Choice {
  const choice = choices[cursor.number()];
  if (choice === undefined) throw corrupt('the index of a union or an enum is out of range');
  return choice;
}

/** How many items the next block of an array or a map has. A negative count is followed by the block's size. */
function readCount(cursor: AvroCursor): number {
  const count = cursor.number();
  if (count < 0) cursor.skipVarint();
  cursor.count(Math.abs(count));
  return Math.abs(count);
}

function skipItems(cursor: AvroCursor, skipItem: AvroDecoder['skip']): void {
  cursor.enter();
  for (let count = cursor.number(); count !== 0; count = cursor.number()) {
    if (count < 0) skipBytes(cursor);
    else for (cursor.count(count); count > 0; count--) skipItem(cursor);
  }
  cursor.leave();
}

function arrayDecoder({ read, skip }: AvroDecoder): AvroDecoder {
  return {
    read(cursor) {
      cursor.enter();
      let count = readCount(cursor);
      // There is usually one block, and an array of the right size is faster to fill than one that grows.
      const items: unknown[] = new Array(count);
      for (let index = 0; count > 0; count = readCount(cursor)) {
        for (; count > 0; count--) items[index++] = read(cursor);
      }
      cursor.leave();
      return items;
    },
    skip: (cursor) => skipItems(cursor, skip),
  };
}

function mapDecoder({ read, skip }: AvroDecoder): AvroDecoder {
  function skipEntry(cursor: AvroCursor): void {
    skipBytes(cursor);
    skip(cursor);
  }
  return {
    read(cursor) {
      cursor.enter();
      const entries = new Map<string, unknown>();
      for (let count = readCount(cursor); count > 0; count = readCount(cursor)) {
        for (; count > 0; count--) entries.set(cursor.string(), read(cursor));
      }
      cursor.leave();
      return entries;
    },
    skip: (cursor) => skipItems(cursor, skipEntry),
  };
}

function recordDecoder(
  fields: readonly CompiledAvroField<AvroDecoder>[],
  { skip, keyOf = ({ name }) => name }: AvroDecodeOptions,
): AvroDecoder {
  const keys = fields.map(({ field }) => (skip?.(field) ? undefined : keyOf(field)));
  const types = fields.map(({ type }) => type);
  const pair = types.length === 2 && types[0] === PRIMITIVES.int ? PAIRS.get(types[1]!) : undefined;
  if (pair && keys[0] === 'key' && keys[1] === 'value') return pair;
  return {
    read: recordReader(keys, types),
    skip(cursor) {
      cursor.enter();
      cursor.count(types.length);
      for (let index = 0; index < types.length; index++) types[index]!.skip(cursor);
      cursor.leave();
    },
  };
}

/** A field whose key is undefined is skipped. */
function recordReader(
  keys: readonly (string | number | undefined)[],
  types: readonly AvroDecoder[],
): AvroDecoder['read'] {
  // Assigning to `__proto__` would set the prototype, unless the record has a property of that name already.
  const hasProto = keys.includes('__proto__');
  return (cursor) => {
    cursor.enter();
    cursor.count(types.length);
    const record: Record<string | number, unknown> = hasProto ? { ['__proto__']: null } : {};
    for (let index = 0; index < types.length; index++) {
      const key = keys[index];
      if (key === undefined) types[index]!.skip(cursor);
      else record[key] = types[index]!.read(cursor);
    }
    cursor.leave();
    return record;
  };
}
