import { col, count, cumeDist, denseRank, ntile, percentRank, rank, rowNumber } from '../../src/index.js';
import { BOOL, type DataType, FLOAT64, INTEGER, STRING } from '../../src/types/data-type.js';
import { FUNCTIONS, type Over } from './aggregates.js';
import { type Keys, randomKeys, randomWindow, type Window } from './frames.js';
import { leastMode } from './holistic-aggregates.js';
import type { Random } from './random.js';
import { freshName, leavesOf, type Shape, type Step } from './step.js';
import type { Failure, Term, Untyped } from './term.js';

const RANKINGS = { rowNumber, rank, denseRank, percentRank, cumeDist, ntile };

/** One window function in both languages. */
interface Call {
  readonly expression: Untyped;
  readonly sql: string;
  readonly type: DataType;
  readonly approximate?: boolean;
  /** Their SQL may use windows. */
  readonly failures?: readonly Failure[];
}

/** What a call is made of. `finish` gives a function its condition and its window. */
interface Parts {
  readonly random: Random;
  readonly window: Window;
  readonly any: () => Term;
  /** Any number, or a small integer, whose statistics lose no digits. */
  readonly number: (small?: boolean) => Term;
  readonly guard: string;
  readonly over: Over;
  readonly finish: (call) => Untyped;
}

const ranking =
  (name: string, sqlName: string, type: DataType, strict = false) =>
  ({ random, window }: Parts): Call => {
    const args = name === 'ntile' ? [random.pick([1, 2, 3, 7, 1000])] : [];
    const sql = `${sqlName}(${args}) over (${strict ? window.strict : window.peers})`;
    return { expression: RANKINGS[name](...args).over(window.options), sql, type };
  };

const reduction =
  (name: string) =>
  ({ any, number, over, finish }: Parts): Call => {
    const input = FUNCTIONS[name]!.numeric ? number() : any();
    return { ...FUNCTIONS[name]!.of(input, over), expression: finish(input.expression[name]()) };
  };

const spread =
  (name: string, sqlName: string) =>
  ({ number, over, finish }: Parts): Call => {
    const { expression, sql } = number(true);
    const tolerance = `coalesce(${over(sqlName, sql)}, 0) * 1e-9`;
    return {
      expression: finish(expression[name]()),
      sql: `[${over(sqlName, sql)}, ${tolerance}]`,
      type: FLOAT64,
      approximate: true,
    };
  };

const ofPairs =
  (name: 'corr' | 'covariance', sqlName: string) =>
  ({ random, number, over, finish }: Parts): Call => {
    const [{ expression, sql }, divisor] = [number(true), random.pick([2, 7, 300])];
    // Where a column is constant, DuckDB's correlation is NaN.
    const value = `nullif(${over(sqlName, `${sql}, ${sql} % ${divisor}`)}, 'nan')`;
    const call = finish(expression[name](expression.mod(divisor)));
    return { expression: call, sql: `[${value}, 1e-7]`, type: FLOAT64, approximate: true };
  };

const truth =
  (name: 'any' | 'every', sqlName: string) =>
  ({ number, over, finish }: Parts): Call => {
    const { expression, sql } = number(true);
    return { expression: finish(expression.gt(0)[name]()), sql: over(sqlName, `${sql} > 0`), type: BOOL };
  };

/** DuckDB leaves the order of ties open, so what depends on it is read from a list of the frame that is given one. */
const position =
  (name: 'first' | 'last' | 'nth') =>
  ({ random, window, any, over, finish }: Parts): Call => {
    const { expression, sql, type } = any();
    const [n, ignoreNulls] = [random.pick([1, 2, 3, 10]), random.chance(0.5)];
    const all = over('list', `${sql} order by ${window.order}`);
    const values = ignoreNulls ? `list_filter(${all}, lambda item: item is not null)` : all;
    const call = name === 'nth' ? expression.nth(n, { ignoreNulls }) : expression[name]({ ignoreNulls });
    return { expression: finish(call), sql: `(${values})[${{ first: 1, last: -1, nth: n }[name]}]`, type };
  };

const neighbour =
  (name: 'lag' | 'lead') =>
  ({ random, window, any }: Parts): Call => {
    const { expression, sql, type } = any();
    const [n, ignoreNulls, own] = [random.pick([1, 1, 2, 9, 70]), random.chance(0.4), random.chance(0.4)];
    return {
      expression: expression[name](n, own ? expression : undefined, { ignoreNulls }).over(window.options) as Untyped,
      sql: `${name}(${sql}, ${n}, ${own ? sql : 'null'} ${ignoreNulls ? 'ignore nulls' : ''}) over (${window.strict})`,
      type,
    };
  };

const chosen =
  (name: 'minBy' | 'maxBy') =>
  ({ window, any, guard, finish }: Parts): Call => {
    const [{ expression, sql, type }, by] = [any(), any()];
    const order = `${by.sql} ${name === 'minBy' ? 'asc' : 'desc'}, ${window.order}`;
    const values = `list(${sql} order by ${order}) filter (where ${guard} and ${by.sql} is not null) over (${window.sql})`;
    return { expression: finish(expression[name](by.expression)), sql: `(${values})[1]`, type };
  };

const distinctCount =
  (name: string) =>
  ({ any, over, finish }: Parts): Call => {
    const { expression, sql } = any();
    return { expression: finish(expression[name]()), sql: over('count', `distinct ${sql}`), type: INTEGER };
  };

/** The harness compares flat values, so it sees a list's size or one of its items. */
const collection =
  (name: 'list' | 'set') =>
  ({ random, window, any, over, finish }: Parts): Call => {
    const { expression, sql, type } = any();
    const list = finish(expression[name]());
    const values = over(
      'list',
      name === 'list' ? `${sql} order by ${window.order}` : `distinct ${sql} order by ${sql} nulls last`,
    );
    if (random.chance(0.3)) return { expression: list.size(), sql: `len(${values})`, type: INTEGER };
    const index = random.pick([0, 1, 4, -1, -2]);
    return { expression: list.get(index), sql: `(${values})[${index < 0 ? index : index + 1}]`, type };
  };

export const WINDOW_FUNCTIONS: Record<string, (parts: Parts) => Call> = {
  rowNumber: ranking('rowNumber', 'row_number', INTEGER, true),
  rank: ranking('rank', 'rank', INTEGER),
  denseRank: ranking('denseRank', 'dense_rank', INTEGER),
  percentRank: ranking('percentRank', 'percent_rank', FLOAT64),
  cumeDist: ranking('cumeDist', 'cume_dist', FLOAT64),
  ntile: ranking('ntile', 'ntile', INTEGER, true),
  ...Object.fromEntries(['count', 'sum', 'avg', 'min', 'max'].map((name) => [name, reduction(name)])),
  rows: ({ over, finish }) => ({ expression: finish(count()), sql: over('count', '*'), type: INTEGER }),
  variance: spread('variance', 'var_samp'),
  stddev: spread('stddev', 'stddev_samp'),
  corr: ofPairs('corr', 'corr'),
  covariance: ofPairs('covariance', 'covar_samp'),
  any: truth('any', 'bool_or'),
  every: truth('every', 'bool_and'),
  mode({ any, over, finish }) {
    const { expression, sql, type } = any();
    return { expression: finish(expression.mode()), sql: leastMode(over('list', sql)), type };
  },
  stringAgg({ window, number, over, finish }) {
    const { expression, sql } = number(true);
    const joined = over('string_agg', `${sql}, 'é' order by ${window.order}`);
    return { expression: finish(expression.stringAgg('é')), sql: joined, type: STRING };
  },
  first: position('first'),
  last: position('last'),
  nth: position('nth'),
  lag: neighbour('lag'),
  lead: neighbour('lead'),
  minBy: chosen('minBy'),
  maxBy: chosen('maxBy'),
  countDistinct: distinctCount('countDistinct'),
  approxCountDistinct: distinctCount('approxCountDistinct'),
  list: collection('list'),
  set: collection('set'),
  quantile({ random, number, over, finish }) {
    const [{ expression, sql }, fraction] = [number(true), random.pick([0, 0.25, 0.5, 0.75, 1])];
    const call =
      fraction === 0.5 ? expression.median() : expression[fraction > 0.5 ? 'approxQuantile' : 'quantile'](fraction);
    return { expression: finish(call), sql: over('quantile_cont', `${sql}::double, ${fraction}`), type: FLOAT64 };
  },
};

function randomCall(random: Random, shape: Shape, name: string, keys: Keys): Call {
  const leaves = leavesOf(shape);
  const window = randomWindow(random, keys);
  const tested = random.chance(0.3) ? random.pick(leaves) : undefined;
  const guard = tested ? `${tested.sql} is not null` : 'true';
  const numbers = leaves.filter(({ type }) => ['int', 'decimal', 'float'].includes(type.kind));
  const integer = leaves.find(({ type }) => type.kind === 'int')!;
  const small = { ...integer, expression: integer.expression.mod(1000) as Untyped, sql: `(${integer.sql} % 1000)` };
  return WINDOW_FUNCTIONS[name]!({
    random,
    window,
    guard,
    any: () => random.pick(leaves),
    number: (onlySmall) => (onlySmall ? small : random.pick(numbers)),
    over: (aggregate, argument) => `${aggregate}(${argument}) filter (where ${guard}) over (${window.sql})`,
    finish: (call) => (tested ? call.where(tested.expression.isNotNull()) : call).over(window.options),
  });
}

/** A `derive` of the named window functions. Most have the same keys or a prefix of them, and some have others. */
export function windows(random: Random, shape: Shape, names: readonly string[], sameKeys = false): Step {
  const keys = randomKeys(random, shape.columns);
  const keysOfCall = (): Keys => {
    if (sameKeys || random.chance(0.6)) return keys;
    return random.chance(0.5) ? { ...keys, orderBy: keys.orderBy.slice(0, -1) } : randomKeys(random, shape.columns);
  };
  const calls = names.map((name, index) => ({
    ...randomCall(random, shape, name, keysOfCall()),
    name: freshName(shape, index),
  }));
  const failures = calls.flatMap((call) => call.failures ?? []);
  const computed = [
    ...calls.map(({ sql, name }) => `${sql} as ${name}`),
    ...failures.map(({ sql }, index) => `${sql} as failure${index}`),
  ];
  return {
    name: 'window',
    columns: [...shape.columns, ...calls.map(({ name, type, approximate }) => ({ name, type, approximate }))],
    ordered: false,
    grouped: true,
    stages: [
      { sql: `select *, ${computed} from input`, failures: [] },
      {
        sql: 'select * from input',
        failures: failures.map((failure, index) => ({ ...failure, sql: `failure${index}` })),
      },
    ],
    apply: (pipeline) => pipeline.derive(Object.fromEntries(calls.map(({ name, expression }) => [name, expression]))),
  };
}

/** A ranking, perhaps with others of the same keys, and a filter that keeps the first few rows by it. */
export function topPerGroup(random: Random, shape: Shape): Step[] {
  const others = random.subset(
    ['rowNumber', 'rank', 'denseRank', 'lag', 'cumeDist', 'rows'],
    0,
    random.pick([0, 0, 1, 2]),
  );
  const ranked = windows(random, shape, [random.pick(['rowNumber', 'rank', 'denseRank']), ...others], true);
  const [how, operator] = random.pick(Object.entries({ lte: '<=', lt: '<', eq: '=' }));
  const [name, most] = [freshName(shape, 0), random.pick([1, 2, 3, 10])];
  const stages = [{ sql: `select * from input where ${name} ${operator} ${most}`, failures: [] }];
  return [ranked, { ...ranked, name: 'filter', stages, apply: (pipeline) => pipeline.filter(col(name)[how](most)) }];
}
