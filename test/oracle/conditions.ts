import { and, coalesce, or } from '../../src/index.js';
import { BOOL, type DataType, isExact, sameType, scaleOf } from '../../src/types/data-type.js';
import { converted, isNumber } from './casts.js';
import { nanosecondsPerTick } from './literals.js';
import { modelled, storedOf } from './model.js';
import { orderOfNumbers } from './numbers.js';
import { guarded, NULL_LITERAL, resultType, type Term, uncertain } from './term.js';

export const COMPARISONS = { eq: '=', neq: '<>', lt: '<', lte: '<=', gt: '>', gte: '>=' };

export type Comparison = keyof typeof COMPARISONS;

/** What one stored unit is worth, in a unit that all related types share. */
function worth(type: DataType): bigint {
  return isExact(type) ? 10n ** BigInt(38 - scaleOf(type)) : nanosecondsPerTick(type);
}

function comparisonOf(symbol: string, left: Term, right: Term): Pick<Term, 'sql' | 'failures'> {
  const between = (first: Term, second: Term, suffix = '') => ({
    sql: `(${first.sql}${suffix} ${symbol} ${second.sql}${suffix})`,
    failures: [...first.failures, ...second.failures],
  });
  if (sameType(left.type, right.type)) return between(left, right);
  if (left.bare || right.bare) {
    // Beside a literal nothing is rounded and nothing overflows.
    if (left.type.kind === 'float') return between(left, right, '::double');
    const difference = (first: string, second: string) =>
      String(Math.sign(Number(storedOf(first) * worth(left.type) - storedOf(second) * worth(right.type))));
    return { ...between(left, right), sql: `(${modelled(difference, left.sql, right.sql)}::integer ${symbol} 0)` };
  }
  if (isNumber(left.type) && isNumber(right.type))
    return { ...between(left, right), sql: `(${orderOfNumbers(left, right)} ${symbol} 0)` };
  const type = resultType([left, right], coalesce);
  return between(converted(left, type), converted(right, type));
}

export function compare(how: Comparison, left: Term, right: Term): Term {
  const { sql, failures } = comparisonOf(COMPARISONS[how], left, right);
  const foregone = left.expression === NULL_LITERAL || right.expression === NULL_LITERAL;
  return {
    expression: left.expression[how](right.expression),
    sql,
    type: BOOL,
    failures: foregone ? uncertain(failures) : failures,
  };
}

/** A later condition cannot fail in a row that an earlier one has decided. */
export function connect(how: 'and' | 'or', conditions: readonly Term[]): Term {
  const undecided = (count: number) =>
    ['true', ...conditions.slice(0, count).map(({ sql }) => `(${sql} is distinct from ${how === 'or'})`)].join(' and ');
  return {
    expression: { and, or }[how](...conditions.map(({ expression }) => expression)),
    sql: `(${conditions.map(({ sql }) => sql).join(` ${how} `)})`,
    type: BOOL,
    failures: conditions.flatMap((condition, index) => guarded(condition, undecided(index))),
  };
}

export function between(term: Term, low: Term, high: Term): Term {
  const both = connect('and', [compare('gte', term, low), compare('lte', term, high)]);
  return { ...both, expression: term.expression.between(low.expression, high.expression) };
}

export function isIn(term: Term, literals: readonly Term[], withNull: boolean): Term {
  const tests = [
    'false',
    ...literals.map((literal) => compare('eq', term, literal).sql),
    ...(withNull ? ['null'] : []),
  ];
  const values = [...literals.map(({ expression }) => expression), ...(withNull ? [NULL_LITERAL] : [])];
  const failures = values.length === 0 ? uncertain(term.failures) : term.failures;
  return { expression: term.expression.isIn(values), sql: `(${tests.join(' or ')})`, type: BOOL, failures };
}

export function not({ expression, sql, failures }: Term): Term {
  return { expression: expression.not(), sql: `(not ${sql})`, type: BOOL, failures };
}

export function nullTest(how: 'isNull' | 'isNotNull', { expression, sql, failures }: Term): Term {
  return {
    expression: expression[how](),
    sql: `(${sql} is ${how === 'isNull' ? '' : 'not '}null)`,
    type: BOOL,
    failures,
  };
}
