// The aggregates that are more than a fold of the values that are not null.
import { type DataType, FLOAT64, INTEGER, STRING } from '../../src/types/data-type.js';
import type { Call, Over } from './aggregates.js';
import { cast } from './casts.js';
import { modelled } from './model.js';
import type { Random } from './random.js';
import { type Shape, termOf, termsOver } from './step.js';
import type { Term } from './term.js';

const RELATIVE_TOLERANCE = 1e-12;
/** Past this, a square or a difference may overflow on the way to a result that would not. */
const SAFE_SIZE = 1e150;

const listOf = (type: DataType): DataType => ({ kind: 'list', item: { type, nullable: true } });

/** A term, or any column as it is, which may be nested. */
function anyValue(random: Random, shape: Shape): Term {
  const columns = shape.columns.filter(({ approximate }) => !approximate);
  return columns.length > 0 && random.chance(0.7) ? termOf(random.pick(columns)) : termsOver(random, shape).any(1);
}

/** The most frequent item of a list, nulls aside. DuckDB gives the first of several, so the list is sorted. */
export function leastMode(list: string): string {
  return `list_mode(list_sort(${list}))`;
}

export function distinctValues(random: Random, shape: Shape, over: Over): Call {
  const input = anyValue(random, shape);
  const { expression, sql, type } = input;
  const size = over('count', `distinct ${sql}`);
  const results = [
    { expression: expression.countDistinct(), sql: size, type: INTEGER },
    {
      expression: expression.approxCountDistinct(),
      sql: `[${size}::double, ${size} / 50]`,
      type: INTEGER,
      approximate: true,
    },
    { expression: expression.set(), sql: `list_sort(${over('list', `distinct ${sql}`)})`, type: listOf(type) },
    { expression: expression.mode(), sql: leastMode(over('list', sql, `${sql} is not null`)), type },
  ];
  return { ...random.pick(results), failures: [], operands: [input] };
}

function joined(random: Random, shape: Shape, over: Over): Call {
  const terms = termsOver(random, shape);
  const term = terms.any(random.pick([0, 1]));
  // DuckDB holds or writes other types in ways of its own.
  const input = ['string', 'int'].includes(term.type.kind) ? term : terms.condition(0);
  const separator = random.pick(['', ', ', 'é']);
  const sql = over('string_agg', `${input.sql}, '${separator}' order by place`);
  return { expression: input.expression.stringAgg(separator), sql, type: STRING, failures: [], operands: [input] };
}

/** Those that follow the order of the rows. */
export function inOrder(random: Random, shape: Shape, over: Over): Call {
  if (random.chance(0.15)) return joined(random, shape, over);
  const input = anyValue(random, shape);
  const { expression, sql, type } = input;
  const name = random.pick(['first', 'last', 'list', 'minBy', 'maxBy'] as const);
  if (name !== 'minBy' && name !== 'maxBy') {
    const result = { sql: over(name, `${sql} order by place`), type: name === 'list' ? listOf(type) : type };
    return { ...result, expression: expression[name](), failures: [], operands: [input] };
  }
  const by = termsOver(random, shape).any(random.pick([0, 0, 1]));
  const order = `${by.sql} ${name === 'minBy' ? 'asc' : 'desc'}, place`;
  const chosen = over('first', `${sql} order by ${order}`, `${by.sql} is not null`);
  return { expression: expression[name](by.expression), sql: chosen, type, failures: [], operands: [input, by] };
}

type Estimate = readonly [value: number, tolerance: number] | undefined;

const parseDouble = (text: string): number => Number(text.replace('inf', 'Infinity'));

/** A float that JavaScript computes from a group's values, in ascending order, and the size of the largest. */
function estimated({ sql }: Term, over: Over, estimate: (values: number[], size: number) => Estimate) {
  const model = (text: string) => {
    const values = text.split(',').map(parseDouble);
    const size = Math.max(...values.map(Math.abs));
    const result = estimate(values, size);
    return result ? `[${size < SAFE_SIZE ? result : 'nan, inf'}]` : null;
  };
  const values = over('string_agg', `${sql}::double::varchar order by ${sql}`);
  return { sql: `${modelled(model, values)}::double[]`, type: FLOAT64, approximate: true, failures: [] };
}

function variance(values: number[], size: number): Estimate {
  const mean = values.reduce((sum, value) => sum + value) / values.length;
  const squares = values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (values.length - 1);
  // An error in the mean counts once against the spread, and once against itself.
  const drift = RELATIVE_TOLERANCE * size;
  return values.length < 2 ? undefined : [squares, drift * (Math.sqrt(squares) + drift) + 1e-300];
}

function stddev(values: number[], size: number): Estimate {
  const squares = variance(values, size);
  return squares && [Math.sqrt(squares[0]), RELATIVE_TOLERANCE * size + 1e-150];
}

function quantile(fraction: number) {
  return (values: number[], size: number): Estimate => {
    const place = fraction * (values.length - 1);
    const [lower, upper] = [values[Math.floor(place)]!, values[Math.ceil(place)]!];
    return [lower + (upper - lower) * (place % 1), RELATIVE_TOLERANCE * size + 1e-300];
  };
}

export function statistic(random: Random, shape: Shape, over: Over): Call {
  const terms = termsOver(random, shape);
  const term = terms.any(0);
  if (['string', 'binary', 'uuid', 'bool'].includes(term.type.kind)) {
    const sorted = `list_sort(${over('list', term.sql, `${term.sql} is not null`)})`;
    const sql = `${sorted}[(${over('count', term.sql)} + 1) // 2]`;
    return { expression: term.expression.median(), sql, type: term.type, failures: [], operands: [term] };
  }
  const number = terms.number(random.pick([0, 1]));
  const input = number.type.kind === 'decimal' ? cast(number, FLOAT64, false) : number;
  const fraction = random.pick([0, 0.1, 0.75, 1]);
  const [expression, estimate] = random.pick([
    [input.expression.variance(), variance],
    [input.expression.stddev(), stddev],
    [input.expression.median(), quantile(0.5)],
    [input.expression.quantile(fraction), quantile(fraction)],
    // It is exact for groups as small as these.
    [input.expression.approxQuantile(fraction), quantile(fraction)],
  ] as const);
  return { ...estimated(input, over, estimate), expression, operands: [input] };
}

type Pair = readonly [x: number, y: number];

function pairStatistic(name: 'corr' | 'covariance', pairs: readonly Pair[]): Estimate {
  if (pairs.length < 2) return undefined;
  if (!pairs.flat().every((value) => Math.abs(value) < SAFE_SIZE)) return [Number.NaN, Infinity];
  const [x, y] = [0, 1].map((side) => {
    const values = pairs.map((pair) => pair[side]!);
    // Distances from the first value are all 0 in a constant column, whatever its mean rounds to.
    const shifted = values.map((value) => value - values[0]!);
    const mean = shifted.reduce((sum, value) => sum + value) / values.length;
    const distances = shifted.map((value) => value - mean);
    const spread = Math.sqrt(distances.reduce((sum, distance) => sum + distance ** 2, 0) / (values.length - 1));
    return { distances, spread, drift: RELATIVE_TOLERANCE * Math.max(...values.map(Math.abs)) };
  });
  const covariance =
    x.distances.reduce((sum, distance, row) => sum + distance * y.distances[row], 0) / (pairs.length - 1);
  const tolerance = x.drift * (y.spread + y.drift) + y.drift * x.spread + 1e-300;
  if (name === 'covariance') return [covariance, tolerance];
  return x.spread && y.spread ? [covariance / x.spread / y.spread, tolerance / x.spread / y.spread] : undefined;
}

export function ofPairs(random: Random, shape: Shape, over: Over): Call {
  const name = random.pick(['corr', 'covariance'] as const);
  const [x, y] = [0, random.pick([0, 1])].map((depth) => {
    const number = termsOver(random, shape).number(depth);
    return number.type.kind === 'decimal' ? cast(number, FLOAT64, false) : number;
  });
  const model = (text: string) => {
    const pairs = text.split(',').map((pair) => pair.split(' ').map(parseDouble));
    const result = pairStatistic(name, pairs as unknown as Pair[]);
    return result ? `[${String(result).replaceAll('Infinity', 'inf')}]` : null;
  };
  const pairs = over('string_agg', `${x.sql}::double::varchar || ' ' || ${y.sql}::double::varchar`);
  const result = { sql: `${modelled(model, pairs)}::double[]`, type: FLOAT64, approximate: true, failures: [] };
  return { ...result, expression: x.expression[name](y.expression), operands: [x, y] };
}
