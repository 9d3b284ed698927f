import { expect, it } from 'vitest';
import { col } from '../../../src/pipeline/expression/functions.js';
import { dropIdentityProjects } from '../../../src/plan/rules/drop-identity-projects.js';
import { bindSteps, steps } from '../plans.js';

it('drops projections that change nothing', async () => {
  const plan = await bindSteps([steps.derive({ qty: col('qty') }), steps.rename({}), steps.drop([])]);
  expect(dropIdentityProjects(plan).op).toBe('scan');
});

it.each([
  ['reorders', steps.select(['region', 'day', 'price', 'qty'])],
  ['narrows', steps.drop(['qty'])],
  ['renames', steps.rename({ qty: 'n' })],
  ['swaps', steps.derive({ day: col('region'), region: col('day') })],
])('keeps one that %s', async (_, step) => {
  const plan = await bindSteps([step]);
  expect(dropIdentityProjects(plan)).toEqual(plan);
});
