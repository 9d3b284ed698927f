import { expect, it } from 'vitest';
import { col } from '../../../src/pipeline/expression/functions.js';
import type { LogicalStep } from '../../../src/plan/logical/plan.js';
import { pushLimits } from '../../../src/plan/rules/push-limits.js';
import { bindSteps, outline, steps } from '../plans.js';

const limit = (count: number, offset = 0) => steps.limit(count, { offset });

async function scanLimit(...chain: LogicalStep[]): Promise<string | undefined> {
  return outline(pushLimits(await bindSteps(chain))).find((line) => line.startsWith('limit:'));
}

it('counts skipped rows, through projections and other limits', async () => {
  expect(await scanLimit(steps.select(['qty']), limit(10, 5))).toBe('limit: 15');
  expect(await scanLimit(limit(100, 7), limit(10, 5))).toBe('limit: 22');
  expect(await scanLimit(limit(3), limit(10))).toBe('limit: 3');
  expect(await scanLimit(limit(0))).toBe('limit: 0');
});

it.each([steps.sort(['qty']), steps.aggregate(['qty'], {}), steps.filter(col('qty').gt(0))])(
  'stops at $op',
  async (step) => {
    expect(await scanLimit(step, limit(1))).toBeUndefined();
  },
);
