// Takes nested values apart, one level at a time.
import { isMap } from 'node:util/types';
import type { DataType } from '../../types/data-type.js';
import { notA } from './conversion-error.js';
import { isRecord, RowTable } from './row-table.js';

export type Values = readonly unknown[];

export function isAbsent(value: unknown): value is null | undefined {
  return value === null || value === undefined;
}

/** The items of arrays end to end, or the entries of maps as objects of a key and a value, with their offsets. */
export function itemsOf(values: Values, type: DataType): { items: Values; offsets: Uint32Array } {
  const items: unknown[] = [];
  const offsets = new Uint32Array(values.length + 1);
  for (let row = 0; row < values.length; row++) {
    const container = values[row];
    if (type.kind === 'list' && Array.isArray(container)) for (const item of container) items.push(item);
    else if (type.kind === 'map' && isMap(container)) for (const [key, value] of container) items.push({ key, value });
    else if (!isAbsent(container)) throw notA(type, values, row);
    offsets[row + 1] = items.length;
  }
  return { items, offsets };
}

/** The fields of objects. */
export function fieldsOf(values: Values, type: DataType): RowTable {
  const table = new RowTable();
  for (let row = 0; row < values.length; row++) {
    const value = values[row] ?? undefined;
    if (value !== undefined && !isRecord(value)) throw notA(type, values, row);
    table.addFields(value);
  }
  return table;
}
