import { randomAggregate } from './aggregates.js';
import type { Random } from './random.js';
import { freshName, leavesOf, type Shape, type Step, termsOver } from './step.js';
import { sort } from './steps.js';
import { Terms } from './terms.js';

/** A grouping, and often a sort after it, so that later steps have an order to keep. */
export function grouping(random: Random, shape: Shape): Step[] {
  const keyColumns = random.subset(
    shape.columns.filter(({ approximate }) => !approximate),
    0,
    random.pick([1, 2, 3]),
  );
  const keys = keyColumns.map(({ name }) => name);
  const keyTerms = leavesOf({ ...shape, columns: keyColumns });
  const terms = termsOver(random, shape);
  const aggregates = random.several(1, 5, () => randomAggregate(random, terms));
  const results = aggregates.map((aggregate, index) => ({ ...aggregate, sql: freshName(shape, index), failures: [] }));
  const overGroups = new Terms(random, [...keyTerms, ...results.filter(({ approximate }) => !approximate)]);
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
