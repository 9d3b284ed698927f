import type { Dataset } from './dataset.js';
import { distinct, grouping } from './grouping.js';
import type { Random } from './random.js';
import { join, membership, type Side, union } from './relations.js';
import { computedKeys, foundPivot, scalar, setOperation, unpivot } from './shaping.js';
import { type Shape, type Step, shapeOf } from './step.js';
import { derive, drop, filter, firstRows, limit, rename, select, sort } from './steps.js';

type Maker = (random: Random, shape: Shape) => Step | Step[];

/** Each makes the next step, or several. One that is listed twice is twice as likely. */
const MAKERS: readonly Maker[] = [
  ...[filter, filter, filter, derive, derive, derive, select, select],
  ...[drop, rename, limit, sort, sort, grouping, grouping, grouping],
];

export function sourceStep({ columns }: Dataset): Step {
  return {
    name: 'source',
    columns: columns.map(({ name, type, values }) => ({ name, type, samples: values })),
    ordered: true,
    grouped: false,
    stages: [{ sql: 'select * from source', failures: [] }],
    apply: (_, open) => open(),
  };
}

/** Adds some of the makers' steps to those that there are. */
function extend(random: Random, steps: Step[], makers: readonly Maker[], least: number, most: number): Step[] {
  for (let left = random.between(least, most); left > 0; left--)
    steps.push(...[random.pick(makers)(random, steps.at(-1)!)].flat());
  return steps;
}

/** The steps of a plan of one input. The first one is the source. */
export function randomPlan(random: Random, dataset: Dataset): Step[] {
  return extend(random, [sourceStep(dataset)], MAKERS, 1, 4);
}

const topN: Maker = (random, shape) => {
  const sorted = sort(random, shape);
  return [{ ...sorted, features: sorted.ordered ? ['top-N'] : [] }, limit(random, sorted)];
};

const AROUND_RELATIONS: readonly Maker[] = [
  filter,
  filter,
  derive,
  limit,
  sort,
  topN,
  topN,
  distinct,
  grouping,
  grouping,
];

/** A plan around joins, unions and `isIn`, whose other inputs are the source again or the very rows that they are given. */
export function relationalPlan(random: Random, dataset: Dataset): Step[] {
  let multiplied = false;
  function side(shape: Shape): Side {
    // Once rows have been paired, a join with themselves could give millions.
    const start = multiplied || random.chance(0.6) ? sourceStep(dataset) : itself(shape);
    const steps = extend(random, [start], AROUND_RELATIONS, 0, 1);
    return { steps, shape: steps.at(-1)! };
  }
  const joining: Maker = (_, shape) => {
    const step = join(random, shape, (keyless) =>
      multiplied || keyless ? few(sourceStep(dataset), multiplied ? 4 : 12) : side(shape),
    );
    multiplied = true;
    return step;
  };
  const relations: Maker[] = [
    ...Array(5).fill(joining),
    ...Array(2).fill((_: Random, shape: Shape) => membership(random, shape, side(shape))),
    (_, shape) =>
      union(
        random,
        shape,
        random.several(1, 2, () => side(shape)),
      ),
  ];
  const steps = extend(random, [sourceStep(dataset)], AROUND_RELATIONS, 0, 1);
  extend(random, steps, relations, 1, 1);
  return extend(random, steps, [...AROUND_RELATIONS, ...relations], 0, 2);
}

/** A plan around the steps of `shaping.ts`, and joins in which a null equals a null. */
export function shapingPlan(random: Random, dataset: Dataset): Step[] {
  const source = sourceStep(dataset);
  function side(shape: Shape): Side {
    const steps = extend(random, [random.chance(0.5) ? source : itself(shape)], AROUND_RELATIONS, 0, 1);
    return { steps, shape: steps.at(-1)! };
  }
  const makers: Maker[] = [
    computedKeys,
    unpivot,
    (_, shape) => join(random, shape, () => few(source, 12), true),
    ...Array(2).fill((_: Random, shape: Shape) => scalar(random, shape, side(shape))),
    ...Array(2).fill((_: Random, shape: Shape) => setOperation(random, shape, side(shape))),
  ];
  const steps = extend(random, [source], [foundPivot, foundPivot, filter, derive, sort, distinct], 0, 1);
  extend(random, steps, makers, 1, 2);
  return extend(random, steps, AROUND_RELATIONS, 0, 1);
}

function itself(shape: Shape): Step {
  return { ...shapeOf(shape), name: 'input', features: ['used twice'], stages: [], apply: (pipeline) => pipeline };
}

function few(source: Step, rows: number): Side {
  return { steps: [source, firstRows(source, rows, 0)], shape: source };
}
