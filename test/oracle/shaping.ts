// Computed keys, pivots that find their values, scalar subqueries, set operations and `unpivot`.
import { col, type Pipeline, when } from '../../src/index.js';
import { Expression, nodeOf } from '../../src/pipeline/expression/expression.js';
import { rewriteNodes } from '../../src/plan/logical/walks.js';
import { INT32, STRING, sameType } from '../../src/types/data-type.js';
import { pivotCells, randomAggregate } from './aggregates.js';
import { groupingOf } from './grouping.js';
import { keysMatch, randomKeys } from './keys.js';
import type { Random } from './random.js';
import { type Side, safe, selected } from './relations.js';
import { applyAll, freshName, isPlain, leavesOf, type Shape, type Step, shapeOf, termsOver } from './step.js';
import type { Term, Untyped } from './term.js';
import { Terms } from './terms.js';

/** Stands in for a pipeline, so that a step of `groupingOf` hands its definitions to `agg`. */
function grouped(agg: (definitions: Record<string, Untyped>) => unknown): Pipeline {
  return { groupBy: () => ({ agg }) } as unknown as Pipeline;
}

export function computedKeys(random: Random, shape: Shape): Step[] {
  const named = random.subset(shape.columns.filter(isPlain), 0, 1);
  const terms = random.several(1, 2, (index) => ({
    ...termsOver(random, shape).any(2),
    name: freshName(shape, index),
  }));
  const computed = terms.map(({ name, type }) => ({ name, type }));
  const wider = { ...shape, columns: [...shape.columns, ...computed] };
  const aggregates = random.several(1, 2, () => randomAggregate(random, wider));
  const [step, ...after] = groupingOf(random, wider, [...named, ...computed], aggregates);
  const sql = `select *, ${terms.map((term) => `${term.sql} as ${term.name}`)} from input`;
  const keys = [
    ...named.map(({ name }) => name),
    Object.fromEntries(terms.map((term) => [term.name, term.expression])),
  ];
  const apply: Step['apply'] = (pipeline, open) =>
    step!.apply(
      grouped((definitions) => pipeline.groupBy(...keys).agg(definitions)),
      open,
    );
  const stages = [{ sql, failures: terms.flatMap(({ failures }) => failures) }, ...step!.stages];
  return [{ ...step!, features: ['computed keys'], stages, apply }, ...after];
}

/** It must follow the source, whose values tell which columns there will be. Later steps get them under other names. */
export function foundPivot(random: Random, source: Shape): Step[] {
  const numbers = source.columns.find(({ type }) => sameType(type, INT32))!;
  const name = freshName(source, 0);
  const shape = { ...source, columns: [{ name, type: INT32 }, ...source.columns] };
  const present = new Set(numbers.samples!.map((value) => Number(((value ?? 0n) as bigint) & 7n)));
  const cells = pivotCells(random.between(0, 1e6), shape).filter((_, value) => present.has(value));
  const keys = random.subset(source.columns.filter(isPlain), 1, 2);
  const [step, ...after] = groupingOf(random, shape, keys, cells);
  const remainder = col(numbers.name).mod(8).add(8).mod(8);
  const subject = when(remainder.isNull(), 0).otherwise(remainder).cast('int32');
  const aggregate = new Expression({ ...nodeOf(cells[0]!.expression), where: undefined });
  const asColumn = (expression: Untyped) =>
    new Expression(
      rewriteNodes([nodeOf(expression)], (node) =>
        node.op === 'aggregate' ? { op: 'column', name: node.where.args[1].literal.value } : node,
      )[0]!,
    );
  const names = keys.map((key) => key.name);
  const apply: Step['apply'] = (pipeline, open) => {
    const wide = pipeline
      .derive({ [name]: subject })
      .groupBy(...names)
      .pivot(name, aggregate);
    const select = (definitions: Record<string, Untyped>) =>
      wide.select({
        ...Object.fromEntries(names.map((key) => [key, col(key)])),
        ...Object.fromEntries(Object.entries(definitions).map(([output, one]) => [output, asColumn(one)])),
      });
    return step!.apply(grouped(select), open);
  };
  const sql = `select *, coalesce(${numbers.name} & 7, 0) as ${name} from input`;
  return [{ ...step!, features: ['pivot'], stages: [{ sql, failures: [] }, ...step!.stages], apply }, ...after];
}

/** A filter or a new column that uses the greatest value of a column of the side. */
export function scalar(random: Random, shape: Shape, side: Side): Step[] {
  const [pair] = randomKeys(random, shape.columns.filter(isPlain), side.shape.columns.filter(isPlain), 1);
  if (!pair) return [];
  const [own, { name: source, type, samples }] = pair;
  const name = freshName(shape, 0);
  const value: Term = { expression: col('value'), sql: 'value', type, samples, failures: [] };
  const terms = new Terms(random, [...leavesOf({ ...shape, columns: [own] }), value]);
  const isFilter = random.chance(0.5);
  const term = isFilter ? terms.condition(random.pick([0, 0, 1])) : terms.any(random.between(1, 2));
  const step: Step = {
    name: isFilter ? 'filter' : 'derive',
    features: ['scalar'],
    columns: isFilter ? shape.columns : [...shape.columns, { name, type: term.type }],
    ordered: shape.ordered,
    grouped: true,
    sides: [side.steps],
    stages: [
      { sql: `select *, (select max(${source}) from side0) as value from input`, failures: [] },
      {
        sql: `select * exclude value${isFilter ? ` from input where ${term.sql}` : `, ${term.sql} as ${name} from input`}`,
        failures: term.failures,
      },
    ],
    apply(pipeline, open) {
      const greatest = applyAll(side.steps, pipeline, open)
        .agg({ value: col(source).max() })
        .scalar();
      const [node] = rewriteNodes([nodeOf(term.expression)], (part) =>
        part.op === 'column' && part.name === 'value' ? nodeOf(greatest) : part,
      );
      const expression = new Expression(node!) as Untyped;
      return isFilter ? pipeline.filter(expression) : pipeline.derive({ [name]: expression });
    },
  };
  return [step];
}

export function setOperation(random: Random, shape: Shape, side: Side): Step[] {
  const pairs = randomKeys(random, shape.columns, side.shape.columns, random.between(1, 3));
  if (pairs.length === 0) return [];
  const op = random.pick(['intersect', 'except'] as const);
  const columns = pairs.map(([left]) => left);
  const names = columns.map(({ name }) => name);
  const matches = pairs.map(([left, right]) => keysMatch(left, { ...right, name: `other_${left.name}` }, true));
  const sql = `
    with other as (select ${pairs.map(([left, right]) => `${right.name} as other_${left.name}`)} from side0)
    select min(place) as place, ${names} from input
    where place ${op === 'except' ? 'not' : ''} in (select place from input, other where ${matches.join(' and ')})
    group by ${names}`;
  const renames = new Map(pairs.toReversed().map(([left, right]) => [right, left.name]));
  const apply: Step['apply'] = (pipeline, open) =>
    pipeline.select(...names)[op](selected(side, renames, pipeline, open));
  const stages = [{ sql, failures: [] }];
  return [{ name: op, features: [op], columns, ordered: false, grouped: true, sides: [side.steps], stages, apply }];
}

/** Of all the columns of one type, and of a copy of one of them with fewer values. */
export function unpivot(random: Random, shape: Shape): Step[] {
  const exact = shape.columns.filter(({ approximate }) => !approximate);
  if (exact.length === 0) return [];
  const { name: first, type } = random.pick(exact);
  const [copy, name, value] = [0, 1, 2].map((index) => freshName(shape, index)) as [string, string, string];
  const names = [copy, ...exact.filter((column) => sameType(column.type, type)).map((column) => column.name)];
  const kept = shape.columns.filter((column) => !names.includes(column.name));
  const condition = safe(() => termsOver(random, shape).condition(0));
  const parts = names.map((source, index) => {
    const own = [`place * ${names.length} + ${index} as place`, `'${source}' as ${name}`, `${source} as ${value}`];
    return `select ${[...own, ...kept.map((column) => column.name)]} from input`;
  });
  const step: Step = {
    ...shapeOf(shape),
    name: 'unpivot',
    features: ['unpivot'],
    columns: [...kept, { name, type: STRING }, { name: value, type }],
    stages: [
      { sql: `select *, (select ${first} where ${condition.sql}) as ${copy} from input`, failures: [] },
      { sql: parts.join(' union all '), failures: [] },
    ],
    apply: (pipeline) =>
      pipeline.derive({ [copy]: when(condition.expression, col(first)) }).unpivot(names, { name, value }),
  };
  return [step];
}
