import { type DataType, isExact, sameType, scaleOf } from '../../src/types/data-type.js';
import { isNumber } from './casts.js';
import { orderOfNumbers } from './numbers.js';
import type { Random } from './random.js';
import type { ResultColumn } from './step.js';

export type KeyPair = readonly [left: ResultColumn, right: ResultColumn];

function canMeet(left: DataType, right: DataType): boolean {
  return sameType(left, right) || (isNumber(left) && isNumber(right));
}

/** Up to `most` pairs of columns that can be joined on, in which no column comes twice. */
export function randomKeys(
  random: Random,
  left: readonly ResultColumn[],
  right: readonly ResultColumn[],
  most: number,
): KeyPair[] {
  const exact = (columns: readonly ResultColumn[]) => columns.filter(({ approximate }) => !approximate);
  const free = new Set(exact(right));
  return random.subset(exact(left), most, most).flatMap((column): KeyPair[] => {
    const partners = [...free].filter(({ type }) => canMeet(column.type, type));
    if (partners.length === 0) return [];
    // The column that it came from is the likeliest to have its values.
    const twin = partners.find(({ name }) => name === column.name);
    const partner = twin && random.chance(0.5) ? twin : random.pick(partners);
    free.delete(partner);
    return [[column, partner]];
  });
}

/** SQL for whether two keys are the same number, whatever their types, or else the same value. */
export function keysMatch(
  left: Pick<ResultColumn, 'name' | 'type'>,
  right: Pick<ResultColumn, 'name' | 'type'>,
  nullsEqual = false,
): string {
  if (nullsEqual) return `(${keysMatch(left, right)} or (${left.name} is null and ${right.name} is null))`;
  const both = (form: (name: string, type: DataType) => string) =>
    `${form(left.name, left.type)} = ${form(right.name, right.type)}`;
  if (sameType(left.type, right.type)) return both((name) => name);
  if (isExact(left.type) && isExact(right.type)) {
    return both(
      (name, type) =>
        `regexp_replace(${name}::varchar || '${scaleOf(type) > 0 ? '' : '.'}', '^(-?)0?(\\d*\\.\\d*?)0*$', '\\1\\2')`,
    );
  }
  const asDoubles = both((name, type) => `${name}${isExact(type) ? '::varchar' : ''}::double`);
  const order = orderOfNumbers({ ...left, sql: left.name }, { ...right, sql: right.name });
  return `(${asDoubles} and ${order} = 0)`;
}
