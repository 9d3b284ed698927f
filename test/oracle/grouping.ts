import { nodeOf } from '../../src/pipeline/expression/expression.js';
import { type Aggregate, pivotCells, randomAggregate } from './aggregates.js';
import type { Random } from './random.js';
import { freshName, isPlain, leavesOf, type ResultColumn, type Shape, type Step, termOf } from './step.js';
import { sort } from './steps.js';
import { Terms } from './terms.js';

/** Which row of a key is first is known only if they are in order, or are all alike. */
export function distinct(random: Random, shape: Shape): Step[] {
  const exact = shape.columns.filter(({ approximate }) => !approximate);
  const byAll = exact.length === shape.columns.length && (!shape.ordered || random.chance(0.25));
  const keys = byAll ? exact : random.subset(exact, 1, 2);
  if (keys.length === 0 || !(byAll || shape.ordered)) return [];
  const names = keys.map(({ name }) => name);
  const sql = `from input where place in (select min(place) from input group by ${names})`;
  const step: Step = {
    name: 'distinct',
    features: ['distinct'],
    columns: shape.columns,
    ordered: false,
    grouped: true,
    stages: [{ sql, failures: [] }],
    apply: (pipeline) => pipeline.distinct(...(byAll ? [] : names)),
  };
  return keys.every(isPlain) && random.chance(0.4) ? [step, sort(random, step, keys.map(termOf))] : [step];
}

/** A grouping, and often a sort after it, so that later steps have an order to keep. */
export function grouping(random: Random, shape: Shape): Step[] {
  const keyColumns = random.subset(shape.columns.filter(isPlain), 0, random.pick([1, 2, 3]));
  const aggregates = random.several(1, 5, () => randomAggregate(random, shape));
  if (random.chance(0.2)) aggregates.push(...pivotCells(random.between(0, 1e6), shape));
  return groupingOf(random, shape, keyColumns, aggregates);
}

export function groupingOf(
  random: Random,
  shape: Shape,
  keyColumns: readonly ResultColumn[],
  aggregates: readonly Aggregate[],
): Step[] {
  const keys = keyColumns.map(({ name }) => name);
  const keyTerms = leavesOf({ ...shape, columns: keyColumns });
  const results = aggregates.map((aggregate, index) => ({ ...aggregate, sql: freshName(shape, index), failures: [] }));
  const overGroups = new Terms(random, [...keyTerms, ...results.filter(isPlain)]);
  const outputs = [...results, ...random.several(0, 1, () => ({ ...overGroups.any(2), approximate: false }))].map(
    (output, index) => ({ ...output, name: freshName(shape, index) }),
  );

  const groupFailures = aggregates.flatMap(({ failures }) => failures);
  const grouped = [
    ...keys,
    ...aggregates.map(({ sql }, index) => `${sql} as ${results[index]!.sql}`),
    ...groupFailures.map(({ sql }, index) => `${sql} as failure${index}`),
  ];
  const step: Step = {
    name: 'group',
    features: aggregates.map(({ expression }) => (nodeOf(expression) as { fn: string }).fn),
    columns: [...keyColumns, ...outputs.map(({ name, type, approximate }) => ({ name, type, approximate }))],
    ordered: keys.length === 0,
    grouped: true,
    stages: [
      {
        sql: `select ${grouped} from input group by (${keys})`,
        failures: aggregates.flatMap(({ rowFailures }) => rowFailures),
      },
      {
        sql: `select row_number() over () as place, ${[...keys, ...outputs.map(({ sql, name }) => `${sql} as ${name}`)]} from input`,
        failures: [
          ...groupFailures.map((failure, index) => ({ ...failure, sql: `failure${index}` })),
          ...outputs.flatMap(({ failures }) => failures),
        ],
      },
    ],
    apply(pipeline) {
      const definitions = Object.fromEntries(outputs.map(({ name, expression }) => [name, expression]));
      return (keys.length === 0 ? pipeline : pipeline.groupBy(...keys)).agg(definitions);
    },
  };
  return keys.length > 0 && random.chance(0.4) ? [step, sort(random, step, keyTerms)] : [step];
}
