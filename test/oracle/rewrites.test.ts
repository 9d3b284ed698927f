// Random plans seldom have the shapes that the rewrites of groupings look for, so these plans are made in those shapes.
import { expect, test } from 'vitest';
import { col, lit } from '../../src/index.js';
import { isNumeric } from '../../src/types/casts.js';
import { isExact, isTemporal, STRING } from '../../src/types/data-type.js';
import { SETTINGS } from '../support/settings.js';
import { FUNCTIONS, reductionOf } from './aggregates.js';
import { arithmetic } from './arithmetic.js';
import { testCases } from './cases.js';
import { relationalDataset } from './dataset.js';
import { groupingOf } from './grouping.js';
import { randomLiteral } from './literals.js';
import { sourceStep } from './plans.js';
import type { Random } from './random.js';
import { applyAll, freshName, isPlain, leavesOf, type Step } from './step.js';

const FEW_ROWS = 4;

function countsAndBounds(random: Random, source: Step): Step[] {
  const aggregates = random.subset(leavesOf(source), 1, 3).map((column) => {
    const hasBounds = isExact(column.type) || isTemporal(column.type);
    return reductionOf(hasBounds ? random.pick(['count', 'min', 'max']) : 'count', column);
  });
  return groupingOf(random, source, [], aggregates);
}

function offsetSums(random: Random, source: Step): Step[] {
  const column = random.pick(leavesOf(source).filter(({ type }) => isExact(type)));
  const offset = () => arithmetic(random.pick(['add', 'sub'] as const), column, randomLiteral(random, column));
  const sums = random.several(4, 6, () => reductionOf('sum', offset()));
  return groupingOf(random, source, random.subset(source.columns.filter(isPlain), 0, 1), sums);
}

/** A join with the source's first rows on a key that has few values, which adds their text. */
function joinOnSign(random: Random, source: Step): Step {
  const type = random.pick(['inner', 'inner', 'left', 'right', 'full'] as const);
  const [name, sign] = [freshName(source, 0), col('c1').gt(0)];
  const few = `select c1 > 0 as sign, c0 as ${name} from source order by place limit ${FEW_ROWS}`;
  const sql = `select row_number() over () as place, * exclude (place, sign) from input ${type} join (${few}) on (c1 > 0) = sign`;
  return {
    name: 'join',
    columns: [...source.columns, { name, type: STRING }],
    ordered: false,
    grouped: false,
    stages: [{ sql, failures: [] }],
    apply(pipeline, open) {
      const other = open()
        .limit(FEW_ROWS)
        .select({ sign, [name]: col('c0') });
      // The estimates know how few values a constant has, and know nothing of a computed key.
      const tagged = (rows: typeof sign, tag: boolean | null) =>
        pipeline.filter(rows).derive({ sign: lit(tag).cast('bool') });
      const signed = tagged(sign, true).union(tagged(sign.not(), false), tagged(sign.isNull(), null));
      return signed.join(other, { on: 'sign', type }).drop('sign');
    },
  };
}

function joinedTotals(random: Random, source: Step): Step[] {
  const joined = joinOnSign(random, source);
  const aggregates = random.subset(leavesOf(source), 1, 3).map((column) => {
    const names = Object.keys(FUNCTIONS).filter((name) => isNumeric(column.type) || !FUNCTIONS[name]!.numeric);
    return reductionOf(random.pick(names), column);
  });
  const keys = random.chance(0.8) ? joined.columns.slice(-1) : [];
  return [joined, ...groupingOf(random, joined, keys, aggregates)];
}

const seen = new Set<string>();

const enough = testCases({
  count: 16,
  dataset: relationalDataset,
  plan(random, dataset) {
    const source = sourceStep(dataset);
    return [source, ...random.pick([countsAndBounds, offsetSums, joinedTotals, joinedTotals])(random, source)];
  },
  async note({ stats }, steps, { Parquet: open }) {
    const plan = await applyAll(steps, open!(), open!).explain(SETTINGS['tiny batches and a constant hash']);
    if (stats.some(({ bytesRead, rowGroupsRead }) => bytesRead > 0 && rowGroupsRead === 0) && !plan.includes('Join'))
      seen.add('footers');
    if (/Join.*Aggregate/s.test(plan)) seen.add('beneath a join');
    if (/[+-] count \*/.test(plan)) seen.add('shared sums');
  },
});

test.runIf(enough)('the cases reached every rewrite', () => {
  expect([...seen].sort()).toEqual(['beneath a join', 'footers', 'shared sums']);
});
