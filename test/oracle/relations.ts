// Steps with more than one input. DuckDB is asked only for a filtered product, so that none of its own joins' ideas about
// types, NaN or nulls come into it.
import { col, type Pipeline } from '../../src/index.js';
import { nodeOf } from '../../src/pipeline/expression/expression.js';
import { BOOL, sameType } from '../../src/types/data-type.js';
import { compare, connect, nullTest } from './conditions.js';
import { sqlType } from './duckdb.js';
import { type KeyPair, keysMatch, randomKeys } from './keys.js';
import type { Random } from './random.js';
import {
  applyAll,
  freshName,
  isPlain,
  leavesOf,
  type Open,
  type ResultColumn,
  type Shape,
  type Step,
  termOf,
  termsOver,
} from './step.js';
import type { Term, Untyped } from './term.js';
import { Terms } from './terms.js';

/** Another input: steps that start from this step's own input, or from the source. */
export interface Side {
  readonly steps: readonly Step[];
  readonly shape: Shape;
}

export const JOIN_TYPES = ['inner', 'left', 'right', 'full', 'semi', 'anti', 'cross'] as const;

/** Which rows a failing condition would be shown is the engine's choice, so these never fail. */
export function safe(make: () => Term): Term {
  for (;;) {
    const term = make();
    if (term.failures.length === 0) return term;
  }
}

/** Inequalities and null-safe equalities between the sides, which a join answers without testing every pair. */
function across(random: Random, left: readonly ResultColumn[], right: readonly ResultColumn[]): Term | undefined {
  const parts = randomKeys(random, left.filter(isPlain), right.filter(isPlain), random.between(1, 3)).map((pair) => {
    const [a, b] = [termOf(pair[0]), termOf(pair[1])];
    if (random.chance(0.8)) return compare(random.pick(['lt', 'lte', 'gt', 'gte'] as const), a, b);
    return connect('or', [compare('eq', a, b), connect('and', [nullTest('isNull', a), nullTest('isNull', b)])]);
  });
  return parts.length > 0 ? connect('and', parts) : undefined;
}

/** The side with only these columns, under the names given. */
export function selected(
  { steps }: Side,
  names: ReadonlyMap<ResultColumn, string>,
  input: Pipeline,
  open: Open,
): Pipeline {
  return applyAll(steps, input, open).select(Object.fromEntries([...names].map(([{ name }, to]) => [to, col(name)])));
}

/** The same condition over the columns that a join's `where` is given. */
function overSides({ expression }: Term, columnOf: (name: string) => Untyped): Untyped {
  const rewrite = (node: unknown): unknown => {
    if (Array.isArray(node)) return node.map(rewrite);
    if (Object.getPrototypeOf(node ?? 0) !== Object.prototype) return node;
    const { op, name } = node as { op?: string; name: string };
    if (op === 'column') return nodeOf(columnOf(name));
    return Object.fromEntries(Object.entries(node!).map(([key, value]) => [key, rewrite(value)]));
  };
  return new (expression.constructor as new (node: unknown) => Untyped)(rewrite(nodeOf(expression)));
}

/** `sideFor` makes the other input, and is told whether nearly every pair may come out. */
export function join(random: Random, shape: Shape, sideFor: (keyless: boolean) => Side, nullsEqual = false): Step {
  const asked = random.pick([...JOIN_TYPES, 'inner', 'full'] as const);
  const keyCount = asked === 'cross' ? 0 : random.pick([0, 1, 1, 1, 1, 2, 3]);
  const side = sideFor(keyCount === 0 && asked !== 'semi' && asked !== 'anti');
  const keys = randomKeys(random, shape.columns, side.shape.columns, keyCount);
  const carried = new Set([...keys.map(([, right]) => right), ...random.subset(side.shape.columns, 1, 4)]);
  const fresh = new Map([...carried].map((column, index) => [column, freshName(shape, index)]));
  const renamed = (column: ResultColumn): ResultColumn => ({ ...column, name: fresh.get(column)! });
  // Some keys are named alike on both sides, and come out once.
  const merged = keys.filter(([left, right]) => sameType(left.type, right.type) && random.chance(0.5));
  const names = new Map([...fresh, ...merged.map(([left, right]) => [right, left.name] as const)]);
  const shown = [...carried].filter((column) => names.get(column) === fresh.get(column)).map(renamed);
  const terms = new Terms(random, leavesOf({ ...shape, columns: [...random.subset(shape.columns, 2, 4), ...shown] }));
  const conditional = asked !== 'cross' && (keys.length === 0 || random.chance(0.35));
  const indexed = conditional && random.chance(0.5) ? across(random, shape.columns, shown) : undefined;
  const where = indexed ?? (conditional ? safe(() => terms.condition(random.pick([0, 0, 1]))) : undefined);

  const conditions = [
    ...keys.map(([left, right]) => keysMatch(left, renamed(right), nullsEqual)),
    where?.sql ?? 'true',
  ];
  const outputOf = ({ name }: ResultColumn): string => {
    const partner = merged.find(([left]) => left.name === name)?.[1];
    if (!partner || (asked !== 'right' && asked !== 'full')) return name;
    return `${asked === 'right' ? fresh.get(partner) : `coalesce(${name}, ${fresh.get(partner)})`} as ${name}`;
  };
  const columns = asked === 'semi' || asked === 'anti' ? shape.columns : [...shape.columns, ...shown];
  const sql = `
    with other as (select place as r, ${[...fresh].map(([{ name }, to]) => `${name} as ${to}`)} from side0),
      pairs as (select place as l, r from input, other where ${conditions.join(' and ')}),
      chosen as (${ROWS[asked].join(' union all ')})
    select row_number() over () as place, ${columns.map(outputOf)}
    from chosen left join input on l = place left join other using (r)`;
  return {
    name: 'join',
    features: [
      `${asked} join`,
      ...featuresOf(keys),
      ...(where ? ['where'] : []),
      ...(nullsEqual && keys.length > 0 ? ['nulls equal'] : []),
    ],
    columns,
    ordered: false,
    grouped: shape.grouped || side.shape.grouped,
    sides: [side.steps],
    stages: [{ sql, failures: [] }],
    apply: (pipeline, open) =>
      pipeline.join(selected(side, names, pipeline, open), {
        type: asked,
        nullsEqual: nullsEqual && keys.length > 0,
        ...(keys.length > 0 && { on: Object.fromEntries(keys.map(([left, right]) => [left.name, names.get(right)])) }),
        ...(where && {
          where: (left, right) =>
            overSides(where, (name) => (shown.some((column) => column.name === name) ? right : left)[name]),
        }),
      }),
  };
}

const PAIRS = 'from pairs';
const leftRows = (test: string) =>
  `select place as l, null::bigint as r from input where place ${test} (select l from pairs)`;
const RIGHT_ALONE = 'select null, r from other where r not in (select r from pairs)';

/** The places of the left and right row of each row that comes out. */
const ROWS = {
  inner: [PAIRS],
  cross: [PAIRS],
  left: [PAIRS, leftRows('not in')],
  right: [PAIRS, RIGHT_ALONE],
  full: [PAIRS, leftRows('not in'), RIGHT_ALONE],
  semi: [leftRows('in')],
  anti: [leftRows('not in')],
};

function featuresOf(keys: readonly KeyPair[]): string[] {
  const mixed = keys.some(([left, right]) => !sameType(left.type, right.type));
  return [['no key', 'one key'][keys.length] ?? 'several keys', ...(mixed ? ['keys of different types'] : [])];
}

/** `isIn(pipeline)` or its negation: as a filter, as part of one, or as a column. */
export function membership(random: Random, shape: Shape, side: Side): Step[] {
  // Beside 38 digits, a value may not fit the type that both are compared in.
  const fit = ({ columns }: Shape) =>
    columns.filter((column) => isPlain(column) && !(column.type.kind === 'decimal' && column.type.precision > 19));
  const [key] = randomKeys(random, fit(shape), fit(side.shape), 1);
  if (!key) return [];
  const [subject, item] = key;
  const negated = random.chance(0.5);
  const other = random.chance(0.25) ? safe(() => termsOver(random, shape).condition(0)) : undefined;
  const found = `(case
    when place in (select place from input, items where ${keysMatch(subject, { ...item, name: 'item' })}) then true
    when (select count(*) from items) = 0 or (${subject.name} is not null and (select count(*) = count(item) from items)) then false
    end)`;
  const test = `(${negated ? 'not' : ''} ${found} or ${other?.sql ?? 'false'})`;
  const name = random.chance(0.35) ? freshName(shape, 0) : undefined;
  const rows = name ? `select *, ${test} as ${name} from input` : `from input where ${test}`;
  const step: Step = {
    name: 'isIn',
    features: [negated ? 'not isIn' : 'isIn'],
    columns: name ? [...shape.columns, { name, type: BOOL }] : shape.columns,
    ordered: shape.ordered,
    grouped: shape.grouped,
    sides: [side.steps],
    stages: [{ sql: `with items as (select ${item.name} as item from side0) ${rows}`, failures: [] }],
    apply(pipeline, open) {
      const isIn = termOf(subject).expression.isIn(applyAll(side.steps, pipeline, open).select(item.name));
      const signed = negated ? isIn.not() : isIn;
      const condition = other ? signed.or(other.expression) : signed;
      return name ? pipeline.derive({ [name]: condition }) : pipeline.filter(condition);
    },
  };
  return [step];
}

/** Each side has some of the input's columns, in any order, and perhaps some of its own. */
export function union(random: Random, shape: Shape, sides: readonly Side[]): Step {
  const columns = [...shape.columns];
  const placings = sides.map((side) => {
    const entries = random.subset(side.shape.columns, 1, 8).map((column) => {
      const { name, type, approximate } = column;
      const fits = (known: ResultColumn) =>
        known.name === name && sameType(known.type, type) && !known.approximate === !approximate;
      if (shape.columns.some(fits)) return [column, name] as const;
      columns.push({ ...column, name: freshName({ ...shape, columns }, 0) });
      return [column, columns.at(-1)!.name] as const;
    });
    return new Map(entries);
  });
  const own = new Map(shape.columns.map((column) => [column, column.name]));
  const parts = [own, ...placings].map((names, index) => {
    const values = columns.map(({ name, type, approximate }) => {
      const source = [...names].find(([, to]) => to === name)?.[0];
      return `${source?.name ?? `null::${approximate ? 'double[]' : sqlType(type)}`} as ${name}`;
    });
    return `select ${index} as part, place, ${values} from ${index === 0 ? 'input' : `side${index - 1}`}`;
  });
  const sql = `with parts as (${parts.join(' union all ')}),
      places as (select part, place, row_number() over (order by part, place) as joint from parts)
    select joint as place, parts.* exclude (part, place) from parts join places using (part, place)`;
  const shapes = [shape, ...sides.map((side) => side.shape)];
  return {
    name: 'union',
    features: ['union'],
    columns,
    ordered: shapes.every(({ ordered }) => ordered),
    grouped: shapes.some(({ grouped }) => grouped),
    sides: sides.map(({ steps }) => steps),
    stages: [{ sql, failures: [] }],
    apply: (pipeline, open) =>
      pipeline.union(...sides.map((side, index) => selected(side, placings[index]!, pipeline, open))),
  };
}
