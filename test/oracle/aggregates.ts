import { count } from '../../src/index.js';
import { BOOL, type DataType, decimal, FLOAT64, INTEGER, scaleOf } from '../../src/types/data-type.js';
import { narrowed } from './casts.js';
import { distinctValues, inOrder, ofPairs, statistic } from './holistic-aggregates.js';
import { modelled } from './model.js';
import { Random } from './random.js';
import { type Shape, termOf, termsOver } from './step.js';
import { type Failure, failsIfNull, guarded, type Term, type Untyped } from './term.js';
import { decimalText } from './values.js';

/** An aggregate. Its `sql` and `failures` are over groups, and `rowFailures` over the rows that go in. */
export interface Aggregate extends Term {
  readonly rowFailures: readonly Failure[];
  /** Whether the result depends on the order of additions. Its SQL then gives `[value, tolerance]`. */
  readonly approximate?: boolean;
}

/** `over` applies one of DuckDB's aggregates to the rows that take part, and meet `also`. */
export type Over = (aggregate: string, argument: string, also?: string) => string;
type Result = Pick<Aggregate, 'sql' | 'type' | 'failures' | 'approximate'>;

/** As many as make a grouping of their own. */
const PIVOT_VALUES = 8;
const RELATIVE_TOLERANCE = 1e-13;
/** Running sums have 128 bits. Past this much in all, whether one overflows depends on the order of the rows. */
const SAFE_TOTAL = 1.6e38;

function floatTotal({ sql }: Term, over: Over, divisor: string): Result {
  const size = over('sum', `case when isfinite(${sql}) then abs(${sql}::double) else 0 end`);
  const pair = [over('sum', `${sql}::double`), `${size} * ${RELATIVE_TOLERANCE}`].map((part) => `${part} / ${divisor}`);
  return { sql: `[${pair}]`, type: FLOAT64, failures: [], approximate: true };
}

/** The sum as text, from DuckDB's integers of any size. */
function exactTotal({ sql, type }: Term, over: Over): { text: string; risk: Failure } {
  const stored = `replace(${sql}::varchar, '.', '')`;
  return {
    text: modelled((total) => decimalText(BigInt(total), scaleOf(type)), over('sum', `${stored}::hugeint::bignum`)),
    risk: { code: 'OVERFLOW', sql: `${over('sum', `abs(${stored}::double)`)} > ${SAFE_TOTAL}`, certain: false },
  };
}

function sumType(type: DataType): DataType {
  if (type.kind === 'decimal') return decimal(38, type.scale);
  return type.kind === 'int' && type.bits === 64 ? type : INTEGER;
}

export const FUNCTIONS: Record<string, { numeric: boolean; of(input: Term, over: Over): Result }> = {
  count: { numeric: false, of: ({ sql }, over) => ({ sql: over('count', sql), type: INTEGER, failures: [] }) },
  min: { numeric: false, of: ({ sql, type }, over) => ({ sql: over('min', sql), type, failures: [] }) },
  max: { numeric: false, of: ({ sql, type }, over) => ({ sql: over('max', sql), type, failures: [] }) },
  sum: {
    numeric: true,
    of(input, over) {
      if (input.type.kind === 'float') return floatTotal(input, over, '1');
      const { text, risk } = exactTotal(input, over);
      const type = sumType(input.type);
      const sql = narrowed(text, type);
      return { sql, type, failures: [risk, failsIfNull('OVERFLOW', sql, text)] };
    },
  },
  avg: {
    numeric: true,
    of(input, over) {
      const divisor = `nullif(${over('count', input.sql)}, 0)`;
      if (input.type.kind === 'float') return floatTotal(input, over, divisor);
      const { text, risk } = exactTotal(input, over);
      return { sql: `(${text}::double / ${divisor})`, type: FLOAT64, failures: [risk] };
    },
  },
};

/** An aggregate, before `.where`. `operands` are what it computes for each row that takes part. */
export type Call = Result & { readonly expression: Untyped; readonly operands: readonly Term[] };

function reduction(random: Random, shape: Shape, over: Over): Call {
  const name = random.pick(Object.keys(FUNCTIONS));
  const input = termsOver(random, shape)[FUNCTIONS[name]!.numeric ? 'number' : 'any'](random.pick([0, 0, 1, 2]));
  return { ...FUNCTIONS[name]!.of(input, over), expression: input.expression[name as 'count'](), operands: [input] };
}

/** One of `FUNCTIONS`, over all rows. */
export function reductionOf(name: string, input: Term): Aggregate {
  const result = FUNCTIONS[name]!.of(input, (aggregate, argument) => `${aggregate}(${argument})`);
  return { ...result, expression: input.expression[name as 'count']() as Untyped, rowFailures: input.failures };
}

function rowCount(_: Random, __: Shape, over: Over): Call {
  return { expression: count() as Untyped, sql: over('count', '*'), type: INTEGER, failures: [], operands: [] };
}

function truth(random: Random, shape: Shape, over: Over): Call {
  const [name, sqlName] = random.pick(Object.entries({ any: 'bool_or', every: 'bool_and' }));
  const input = termsOver(random, shape).condition(random.pick([0, 1]));
  const result = { sql: over(sqlName, input.sql), type: BOOL, failures: [] };
  return { ...result, expression: input.expression[name](), operands: [input] };
}

/** One aggregate for each of some values of an integer column, if there is one, as a pivot has them. */
export function pivotCells(seed: number, shape: Shape): Aggregate[] {
  const column = shape.columns.find(({ type, approximate }) => type.kind === 'int' && !approximate);
  if (!column) return [];
  const { expression, sql } = termOf(column);
  return Array.from({ length: PIVOT_VALUES }, (_, value) => {
    const where = { expression: expression.eq(value) as Untyped, sql: `(${sql} = ${value})`, type: BOOL, failures: [] };
    return aggregateWhere(new Random(seed), shape, where);
  });
}

export function randomAggregate(random: Random, shape: Shape): Aggregate {
  return aggregateWhere(random, shape, random.chance(0.3) ? termsOver(random, shape).condition(1) : undefined);
}

function aggregateWhere(random: Random, shape: Shape, where: Term | undefined): Aggregate {
  const guard = where?.sql ?? 'true';
  const over: Over = (aggregate, argument, also = 'true') =>
    `${aggregate}(${argument}) filter (where ${guard} and ${also})`;
  const makers = [
    rowCount,
    ...Array(5).fill(reduction),
    distinctValues,
    statistic,
    ofPairs,
    truth,
    ...(shape.ordered ? [inOrder, inOrder] : []),
  ];
  const { operands, expression, ...result }: Call = random.pick(makers)(random, shape, over);
  return {
    ...result,
    expression: where ? (expression.where(where.expression) as Untyped) : expression,
    rowFailures: [...(where?.failures ?? []), ...operands.flatMap((operand) => guarded(operand, guard))],
  };
}
