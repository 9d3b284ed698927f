import * as duckdb from '@duckdb/node-api';
import { afterAll } from 'vitest';
import { childFields, type DataType, scaleOf } from '../../src/types/data-type.js';
import { decimalText, show, type Value } from './values.js';

const instance = await duckdb.DuckDBInstance.create(':memory:', {
  autoinstall_known_extensions: 'false',
  autoload_known_extensions: 'false',
  threads: '1',
});
export const connection = await instance.connect();
afterAll(() => {
  connection.closeSync();
  instance.closeSync();
});
// The plainest evaluation is the best witness, and DuckDB's rewrites lose the sign of zero.
await connection.run('pragma disable_optimizer');

const INTEGER_NAMES = { 8: 'tinyint', 16: 'smallint', 32: 'integer', 64: 'bigint' };

/** Dates and times are held as ticks, since DuckDB reads the ends of their ranges as infinite and rounds their casts. */
export function sqlType(type: DataType): string {
  switch (type.kind) {
    case 'null':
    case 'bool':
      return 'boolean';
    case 'int':
      return `${type.signed ? '' : 'u'}${INTEGER_NAMES[type.bits]}`;
    case 'float':
      return type.bits === 64 ? 'double' : 'float';
    case 'decimal':
      return `decimal(${type.precision},${type.scale})`;
    case 'string':
      return 'varchar';
    case 'binary':
    case 'uuid':
      return 'blob';
    case 'date':
      return 'integer';
    case 'list':
      return `${sqlType(type.item.type)}[]`;
    case 'struct':
      return `struct(${type.fields.map((field) => `${field.name} ${sqlType(field.type)}`)})`;
    default:
      return 'bigint';
  }
}

export function sqlValue(value: Value, type: DataType): string {
  if (value === null) return `null::${sqlType(type)}`;
  const parts = value as readonly Value[];
  if (type.kind === 'list') return `[${parts.map((item) => sqlValue(item, type.item.type))}]::${sqlType(type)}`;
  if (type.kind === 'struct')
    return `{${type.fields.map((field, index) => `${field.name}: ${sqlValue(parts[index]!, field.type)}`)}}`;
  if (typeof value === 'string') return `decode(unhex('${Buffer.from(value).toString('hex')}'))`;
  if (value instanceof Uint8Array) return `unhex('${Buffer.from(value).toString('hex')}')`;
  if (typeof value === 'number') return `'${show(value)}'::double::${sqlType(type)}`;
  return `'${typeof value === 'bigint' ? decimalText(value, scaleOf(type)) : value}'::${sqlType(type)}`;
}

export function fromDuckDb(value: duckdb.DuckDBValue, type: DataType): Value {
  if (value instanceof duckdb.DuckDBListValue)
    return value.items.map((item) => fromDuckDb(item, childFields(type)[0]!.type));
  if (value instanceof duckdb.DuckDBStructValue)
    return childFields(type).map((field) => fromDuckDb(value.entries[field.name]!, field.type));
  if (value instanceof duckdb.DuckDBBlobValue) return value.bytes;
  if (value instanceof duckdb.DuckDBDecimalValue) return value.value;
  return typeof value === 'number' && type.kind !== 'float' ? BigInt(value) : (value as Value);
}

export async function query(sql: string): Promise<duckdb.DuckDBValue[][]> {
  try {
    return (await connection.runAndReadAll(sql)).getRows();
  } catch (error) {
    throw new Error(`DuckDB refused ${sql}\n${error}`);
  }
}
