import { type DataType, FLOAT64, scaleOf } from '../../src/types/data-type.js';
import { roundedQuotient } from '../support/big-integers.js';
import { converted, narrowed, widest } from './casts.js';
import { sqlType } from './duckdb.js';
import { modelled, storedOf } from './model.js';
import { failsIfNull, resultType, type Term, type Untyped } from './term.js';
import { decimalText } from './values.js';

const SYMBOLS = { add: '+', sub: '-', mul: '*', div: '/', mod: '%' };

export type Operation = keyof typeof SYMBOLS;

/** A result that is `OVERFLOW` outside its type. A decimal with too few digits makes DuckDB raise, and so fails the test. */
function exact(expression: Untyped, sql: string, type: DataType, operands: readonly Term[]): Term {
  const value = type.kind === 'decimal' ? `${narrowed(sql, widest(type))}::${sqlType(type)}` : narrowed(sql, type);
  const overflow = failsIfNull('OVERFLOW', value, ...operands.map((operand) => operand.sql));
  return { expression, sql: value, type, failures: [...operands.flatMap(({ failures }) => failures), overflow] };
}

function nonZero(term: Term): Term {
  return { ...term, sql: `(case when ${term.sql}::double <> 0 then ${term.sql} end)` };
}

export function arithmetic(how: Operation, left: Term, right: Term): Term {
  const build = (first: Untyped, second: Untyped) => first[how](second);
  const expression = build(left.expression, right.expression);
  const type = how === 'div' ? FLOAT64 : resultType([left, right], build);
  const prepare = (term: Term): Term => {
    if (type.kind === 'float') return converted(term, type);
    if (type.kind === 'decimal') return converted(term, how === 'mul' ? widest(term.type) : type);
    return { ...term, sql: `${term.sql}::hugeint` };
  };
  const first = prepare(left);
  const second = how === 'div' || how === 'mod' ? nonZero(prepare(right)) : prepare(right);
  const sql = `(${first.sql} ${SYMBOLS[how]} ${second.sql})`;
  if (type.kind === 'float') return { expression, sql, type, failures: [...first.failures, ...second.failures] };
  return exact(expression, `try${sql}`, type, [first, second]);
}

/** DuckDB divides decimals as floats, so this is all the model's. */
export function exactDivision(left: Term, right: Term, scale: number): Term {
  const build = (first: Untyped, second: Untyped) => first.div(second, { scale });
  const divisor = nonZero(right);
  const divide = (first: string, second: string) => {
    const numerator = storedOf(first) * 10n ** BigInt(scale + scaleOf(right.type));
    const quotient = roundedQuotient(numerator, storedOf(second) * 10n ** BigInt(scaleOf(left.type)));
    return decimalText(quotient, scale);
  };
  const sql = modelled(divide, left.sql, divisor.sql);
  return exact(build(left.expression, right.expression), sql, resultType([left, right], build), [left, divisor]);
}

export function sign(how: 'neg' | 'abs', term: Term): Term {
  const expression = term.expression[how]();
  const type = resultType([term], (operand) => operand[how]());
  const operand = type.kind === 'int' || type.kind === 'integer' ? `${term.sql}::hugeint` : term.sql;
  const sql = how === 'neg' ? `(-(${operand}))` : `abs(${operand})`;
  return type.kind === 'float'
    ? { expression, sql, type, failures: term.failures }
    : exact(expression, sql, type, [term]);
}
