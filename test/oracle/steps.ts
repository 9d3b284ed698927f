import { asc, desc } from '../../src/index.js';
import type { Random } from './random.js';
import { freshName, leavesOf, type ResultColumn, type Shape, type Step, shapeOf, termsOver } from './step.js';
import type { Failure, Term } from './term.js';

/** A step that gives the columns named in `sql` new values, and passes the others on. */
function projection(
  name: string,
  shape: Shape,
  columns: readonly ResultColumn[],
  apply: Step['apply'],
  sql = new Map<string, string>(),
  failures: readonly Failure[] = [],
): Step {
  const selected = columns.map((column) => `${sql.get(column.name) ?? column.name} as ${column.name}`);
  return {
    ...shapeOf(shape),
    name,
    columns,
    apply,
    stages: [{ sql: `select place, ${selected} from input`, failures }],
  };
}

function computed(name: 'select' | 'derive', random: Random, shape: Shape): Step {
  const terms = termsOver(random, shape);
  const defined = new Map(
    random.several(1, 4, (index) => [
      random.chance(0.2) ? random.pick(shape.columns).name : freshName(shape, index),
      terms.any(random.between(1, 3)),
    ]),
  );
  const columns = new Map((name === 'derive' ? shape.columns : []).map((column) => [column.name, column]));
  for (const [key, { type }] of defined) columns.set(key, { name: key, type });
  const expressions = Object.fromEntries([...defined].map(([key, { expression }]) => [key, expression]));
  const sql = new Map([...defined].map(([key, term]) => [key, term.sql]));
  const failures = [...defined.values()].flatMap((term) => term.failures);
  return projection(name, shape, [...columns.values()], (pipeline) => pipeline[name](expressions), sql, failures);
}

export const derive = (random: Random, shape: Shape): Step => computed('derive', random, shape);

export function select(random: Random, shape: Shape): Step {
  if (random.chance(0.6)) return computed('select', random, shape);
  const kept = random.subset(shape.columns, 1, 6);
  return projection('select', shape, kept, (pipeline) => pipeline.select(...kept.map(({ name }) => name)));
}

export function drop(random: Random, shape: Shape): Step {
  const dropped = random.subset(shape.columns, 0, shape.columns.length - 1);
  const kept = shape.columns.filter((column) => !dropped.includes(column));
  return projection('drop', shape, kept, (pipeline) => pipeline.drop(...dropped.map(({ name }) => name)));
}

/** Each chosen column takes the name of the next, and the last a new name or that of the first. */
export function rename(random: Random, shape: Shape): Step {
  const chosen = random.subset(shape.columns, 1, 3).map(({ name }) => name);
  const last = random.pick([chosen[0]!, freshName(shape, 0)]);
  const renames = Object.fromEntries(chosen.map((name, index) => [name, chosen[index + 1] ?? last]));
  const columns = shape.columns.map((column) => ({ ...column, name: renames[column.name] ?? column.name }));
  const sql = new Map(chosen.map((name) => [renames[name]!, name]));
  return projection('rename', shape, columns, (pipeline) => pipeline.rename(renames), sql);
}

export function filter(random: Random, shape: Shape): Step {
  const { expression, sql, failures } = termsOver(random, shape).condition(random.pick([0, 0, 1, 2, 3]));
  const stages = [{ sql: `select * from input where ${sql}`, failures }];
  return { ...shapeOf(shape), name: 'filter', stages, apply: (pipeline) => pipeline.filter(expression) };
}

export function limit(random: Random, shape: Shape): Step {
  if (!shape.ordered) return filter(random, shape);
  return firstRows(shape, random.pick([0, 1, 5, 7, 20, 33, 64, 100, 1000]), random.pick([0, 0, 0, 1, 7, 30]));
}

export function firstRows(shape: Shape, count: number, offset: number): Step {
  const sql = `select * from input qualify row_number() over (order by place) between ${offset + 1} and ${offset + count}`;
  return {
    ...shapeOf(shape),
    name: 'limit',
    stages: [{ sql, failures: [] }],
    apply: (pipeline) => pipeline.limit(count, { offset }),
  };
}

/** `unique` are keys to end with that no two rows share, which puts even unordered rows in order. */
export function sort(random: Random, shape: Shape, unique?: readonly Term[]): Step {
  const terms = termsOver(random, shape);
  const leaves = leavesOf(shape);
  const chosen = random.several(1, 3, () =>
    leaves.length > 0 && random.chance(0.7) ? random.pick(leaves) : terms.any(2),
  );
  const keys = [...chosen, ...(unique ?? [])].map((term) => ({
    term,
    direction: random.pick(['asc', 'desc'] as const),
    nulls: random.pick(['first', 'last', undefined] as const),
  }));
  const order = keys.map(({ term, direction, nulls }) => `${term.sql} ${direction} nulls ${nulls ?? 'last'}`);
  // Only `place` goes through DuckDB's sort, which gives back 0 for a key of -0.
  const places = `select place, row_number() over (order by ${order}, place) as sorted from input`;
  const sql = `select sorted as place, input.* exclude place from input join (${places}) using (place)`;
  return {
    ...shapeOf(shape),
    name: 'sort',
    ordered: shape.ordered || unique !== undefined,
    stages: [{ sql, failures: keys.flatMap(({ term }) => term.failures) }],
    apply: (pipeline) =>
      pipeline.sort(
        ...keys.map(({ term, direction, nulls }) => ({ asc, desc })[direction](term.expression, { nulls })),
      ),
  };
}
