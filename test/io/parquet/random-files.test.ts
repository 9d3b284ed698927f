import { deepStrictEqual } from 'node:assert';
import { it } from 'vitest';
import { col, scanParquet } from '../../../src/index.js';
import { buildParquet, OPTIONAL, REQUIRED } from '../../support/parquet-builder.js';
import { SETTINGS, tuned } from '../../support/settings.js';
import { KINDS, leafShape, randomFile, randomShape, seeded } from './random-files.js';

const SHAPES = Number(process.env.SPILLWAY_TEST_SEEDS ?? 32);

async function check(random, shape, count, seed) {
  const { rows, plan } = randomFile(random, shape, count);
  const file = buildParquet(plan);
  const [from, period] = [random.below(count), random.pick([2, 9, 70])];
  const some = scanParquet(file).filter(
    col('id')
      .gte(from)
      .and(
        col('id')
          .mod(period)
          .lt(period >> 1),
      ),
  );
  const kept = rows.filter(({ id }) => id >= from && id % period < period >> 1);
  // A budget this small makes a batch of a few kilobytes, so that large rows end some early.
  const small = tuned({ threads: 1, memory: '2MiB' }, { batchRows: random.pick([3, 13, 1000]) });
  try {
    deepStrictEqual(await scanParquet(file).toArray(random.pick([small, SETTINGS['workers only']])), rows);
    deepStrictEqual(await some.toArray(small), kept);
  } catch (cause) {
    throw new Error(`Seed ${seed} failed.`, { cause });
  }
}

it.each(Object.entries(KINDS))('reads %s in every encoding, also while skipping rows', async (_, kind) => {
  for (let seed = 0; seed < 2; seed++) {
    const random = seeded(seed);
    await check(random, leafShape('x', seed % 2 ? OPTIONAL : REQUIRED, kind), 500, seed);
  }
});

it('reads nested columns of any shape, also while skipping rows', { timeout: SHAPES * 1000 }, async () => {
  for (let seed = 0; seed < SHAPES; seed++) {
    const random = seeded(seed);
    await check(random, randomShape(random, 'x', 1 + (seed % 4)), 1 + random.below(120), seed);
  }
});
