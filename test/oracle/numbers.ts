// DuckDB compares numbers of different types after rounding them, so these are modelled in JavaScript.
import { type DataType, isExact } from '../../src/types/data-type.js';
import { order, worthOfDigits, worthOfFloat } from '../support/exact-numbers.js';
import { converted } from './casts.js';
import { modelled } from './model.js';
import type { Term } from './term.js';

type Typed = Pick<Term, 'sql' | 'type'>;

const SPECIAL_FLOATS = { inf: Infinity, '-inf': -Infinity };

/** SQL for -1, 0 or 1 as the first number is less than, equal to or greater than the second. */
export function orderOfNumbers(left: Typed, right: Typed): string {
  const sqlOf = ({ sql, type }: Typed) => (isExact(type) ? sql : `(${sql})::double`);
  const worth = (text: string, { type }: Typed) =>
    isExact(type) ? worthOfDigits(text) : worthOfFloat(SPECIAL_FLOATS[text] ?? Number(text));
  const model = (first: string, second: string) => String(order(worth(first, left), worth(second, right)));
  return `${modelled(model, sqlOf(left), sqlOf(right))}::integer`;
}

/** A term as the type that it meets others in. A number beyond 2^53 that a float would round fails. */
export function met(term: Term, type: DataType): Term {
  const result = converted(term, type);
  if (!isExact(term.type) || type.kind !== 'float') return result;
  const sql = `(${orderOfNumbers(term, result)} <> 0 and abs(${result.sql}) > ${Number.MAX_SAFE_INTEGER})`;
  return { ...result, failures: [...result.failures, { code: 'OVERFLOW', sql, certain: true }] };
}
