import { describeValue, isPlainObject } from '../../errors/messages.js';
import { corrupt, MAX_DEPTH, overLimit } from './format.js';

/** A record's field as the schema's JSON gives it, with attributes such as Iceberg's `field-id`. */
export interface AvroField {
  readonly name: string;
  readonly [attribute: string]: unknown;
}

export interface AvroKeyOptions {
  /**
   * The property of a record that holds a field's value. The default is the field's name. V8 is over twenty times slower
   * with keys that are numbers, so for many records it is better to look up a name for each id.
   */
  readonly keyOf?: ((field: AvroField) => string | number) | undefined;
}

export type AvroPrimitive = 'null' | 'boolean' | 'int' | 'long' | 'float' | 'double' | 'bytes' | 'string';

export interface CompiledAvroField<Compiled> {
  readonly field: AvroField;
  readonly type: Compiled;
}

/** Builds something, such as a decoder, for each kind of type from what was built for the types inside it. */
export interface AvroCompiler<Compiled> {
  readonly primitives: Readonly<Record<AvroPrimitive, Compiled>>;
  fixed(size: number): Compiled;
  enum(symbols: readonly string[]): Compiled;
  array(items: Compiled): Compiled;
  map(values: Compiled): Compiled;
  union(branches: readonly Compiled[]): Compiled;
  record(fields: readonly CompiledAvroField<Compiled>[]): Compiled;
  /** For a record that contains itself. `target` may be called only after the whole schema is compiled. */
  recursive(target: () => Compiled): Compiled;
}

/** Checks a schema's JSON, resolves its names, and compiles each type once. Logical types are ignored. */
export function compileSchema<Compiled>(schema: unknown, compiler: AvroCompiler<Compiled>): Compiled {
  const named = new Map<string, Compiled>();

  function compile(json: unknown, namespace: string, depth: number): Compiled {
    if (depth > MAX_DEPTH) throw overLimit(`a schema that is nested more than ${MAX_DEPTH} levels deep`);
    const inner = (child: unknown): Compiled => compile(child, namespace, depth + 1);
    if (typeof json === 'string') return lookUp(json, namespace);
    if (Array.isArray(json)) {
      if (json.some(Array.isArray)) throw invalid('a union directly inside a union');
      return compiler.union(json.map(inner));
    }
    if (!isPlainObject(json) || typeof json.type !== 'string') throw invalid(`${describeValue(json)} as a type`);
    if (json.type === 'array') return compiler.array(inner(json.items));
    if (json.type === 'map') return compiler.map(inner(json.values));
    if (!['record', 'error', 'enum', 'fixed'].includes(json.type)) return lookUp(json.type, namespace);

    if (typeof json.name !== 'string') throw invalid(`a type ${json.type} without a name`);
    const name = fullName(json.name, typeof json.namespace === 'string' ? json.namespace : namespace);
    named.set(
      name,
      compiler.recursive(() => compiled),
    );
    const compiled = define(json, name.slice(0, Math.max(0, name.lastIndexOf('.'))), depth + 1);
    named.set(name, compiled);
    return compiled;
  }

  function define(json: Readonly<Record<string, unknown>>, namespace: string, depth: number): Compiled {
    const { type, size, symbols, fields } = json;
    if (type === 'fixed') {
      if (Number.isSafeInteger(size) && Number(size) >= 0) return compiler.fixed(Number(size));
      throw invalid('a fixed type without a size');
    }
    if (type === 'enum') {
      if (Array.isArray(symbols) && symbols.every((item) => typeof item === 'string')) return compiler.enum(symbols);
      throw invalid('an enum without symbols');
    }
    if (!Array.isArray(fields) || !fields.every(isField)) throw invalid('a record without named fields');
    return compiler.record(fields.map((field) => ({ field, type: compile(field.type, namespace, depth) })));
  }

  function lookUp(name: string, namespace: string): Compiled {
    if (Object.hasOwn(compiler.primitives, name)) return compiler.primitives[name as AvroPrimitive];
    // Avro's own libraries also look outside the enclosing namespace.
    const found = named.get(fullName(name, namespace)) ?? named.get(name);
    if (found === undefined) throw invalid(`the unknown type ${describeValue(name)}`);
    return found;
  }

  return compile(schema, '', 0);
}

/** A long name would be copied into the full name of each type inside it, which takes quadratic time. */
const MAX_NAME_LENGTH = 1024;

function fullName(name: string, namespace: string): string {
  const full = name.includes('.') || namespace === '' ? name : `${namespace}.${name}`;
  if (full.length > MAX_NAME_LENGTH) throw overLimit(`a type whose name has more than ${MAX_NAME_LENGTH} characters`);
  return full;
}

function isField(json: unknown): json is AvroField {
  return isPlainObject(json) && typeof json.name === 'string';
}

function invalid(finding: string): Error {
  return corrupt(`its schema has ${finding}`);
}
