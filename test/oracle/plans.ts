import type { Dataset } from './dataset.js';
import { grouping } from './grouping.js';
import type { Random } from './random.js';
import type { Shape, Step } from './step.js';
import { derive, drop, filter, limit, rename, select, sort } from './steps.js';

/** Each makes the next step, or several. One that is listed twice is twice as likely. */
const MAKERS: readonly ((random: Random, shape: Shape) => Step | Step[])[] = [
  ...[filter, filter, filter, derive, derive, derive, select, select],
  ...[drop, rename, limit, sort, sort, grouping, grouping, grouping],
];

/** The steps of a plan. The first one is the source. */
export function randomPlan(random: Random, { columns }: Dataset): Step[] {
  const steps: Step[] = [
    {
      name: 'source',
      columns: columns.map(({ name, type, values }) => ({ name, type, samples: values })),
      ordered: true,
      grouped: false,
      stages: [{ sql: 'select * from source', failures: [] }],
      apply: (pipeline) => pipeline,
    },
  ];
  for (let left = random.between(1, 4); left > 0; left--)
    steps.push(...[random.pick(MAKERS)(random, steps.at(-1)!)].flat());
  return steps;
}
