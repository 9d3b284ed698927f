import { expect, it } from 'vitest';
import { and, col, count, lit } from '../../../src/pipeline/expression/functions.js';
import type { LogicalStep } from '../../../src/plan/logical/plan.js';
import { pushFilters } from '../../../src/plan/rules/push-filters.js';
import { bindSteps, outline, steps } from '../plans.js';

const [qty, region, n] = [col('qty'), col('region'), col('n')];
const byRegion = steps.aggregate(['region'], { n: count() });
const canFail = region.cast('int32').gt(0);

/** The filters, from the last step down: `Filter` for a step, and `filter:` inside the scan. */
async function filtersOf(...chain: LogicalStep[]): Promise<string[]> {
  return outline(pushFilters(await bindSteps(chain))).filter((line) => /^filter/i.test(line));
}

it('splits conditions, and keeps their order', async () => {
  expect(await filtersOf(steps.filter(qty.between(1, 9).and(true)), steps.filter(canFail))).toEqual([
    'filter: qty >= 1',
    'filter: qty <= 9',
    'filter: CAST(region AS int32) > 0',
  ]);
});

it('crosses renames, computed columns and sorts', async () => {
  const chain = [steps.rename({ qty: 'n' }), steps.derive({ ok: n.add(1).gt(5).and(n.lt(9)) }), steps.sort(['day'])];
  expect(await filtersOf(...chain, steps.filter(col('ok')))).toEqual(['filter: qty + 1 > 5', 'filter: qty < 9']);
});

it('never crosses a limit', async () => {
  const chain = [steps.filter(qty.gt(1)), steps.limit(5, undefined), steps.filter(qty.gt(2)), steps.filter(canFail)];
  expect(await filtersOf(...chain)).toEqual(['Filter CAST(region AS int32) > 0', 'Filter qty > 2', 'filter: qty > 1']);
});

it('crosses a grouping with conditions on its keys', async () => {
  expect(await filtersOf(byRegion, steps.filter(n.gt(1).and(region.eq('a'))))).toEqual([
    'Filter n > 1',
    "filter: region = 'a'",
  ]);
});

it('keeps a condition that can fail behind one that may guard it', async () => {
  expect(await filtersOf(byRegion, steps.filter(n.gt(1)), steps.filter(canFail))).toEqual([
    'Filter CAST(region AS int32) > 0',
    'Filter n > 1',
  ]);
  expect(await filtersOf(byRegion, steps.filter(canFail), steps.filter(n.gt(1)))).toEqual([
    'Filter n > 1',
    'filter: CAST(region AS int32) > 0',
  ]);
});

it('stays above an aggregate of the whole table, and above float keys', async () => {
  expect(await filtersOf(steps.aggregate([], { n: count() }), steps.filter(lit(false)))).toEqual(['Filter FALSE']);
  const byFloat = [steps.derive({ n: qty.cast('float64') }), steps.aggregate(['n'], {})];
  expect(await filtersOf(...byFloat, steps.filter(n.cast('string').eq('0.0')))).toEqual([
    "Filter CAST(n AS string) = '0.0'",
  ]);
});

it('stops before inlining makes a condition explode', async () => {
  const doublings = Array.from({ length: 30 }, () => steps.derive({ qty: qty.add(qty) }));
  const [filter, ...others] = await filtersOf(...doublings, steps.filter(qty.gt(0)));
  expect(others).toEqual([]);
  expect(filter!.match(/qty/g)).toHaveLength(16);
});

it('moves 100,000 conditions, however large each is', async () => {
  let chain = and(...Array.from({ length: 100 }, (_, value) => qty.neq(value))).not();
  for (let value = 1; value < 100_000; value++) chain = chain.and(qty.neq(value));
  const plan = pushFilters(await bindSteps([steps.select(['qty']), steps.filter(chain)]));
  expect(plan).toHaveProperty('input.filters.0.args.length', 100_000);
});
