import { expect, test } from 'vitest';
import { col, concat, desc, range, rowNumber } from '../../../src/index.js';
import { MIB } from '../../../src/memory/sizes.js';
import { tuned } from '../../support/settings.js';
import { measured } from '../runs.js';

test('the latest row for each key takes only a few times the memory of those rows', async () => {
  const id = col('id');
  const latest = range(0, 600_000)
    .derive({ key: id.mod(50_000), text: concat(id.cast('string'), 'x'.repeat(60)) })
    .derive({ place: rowNumber().over({ partitionBy: 'key', orderBy: desc('id') }) })
    .filter(col('place').eq(1))
    .agg({ text: col('text').min() });
  const { rows, stats } = await measured(latest, tuned({ threads: 1 }, { batchRows: 5000 }));
  expect(rows).toEqual([{ text: `550000${'x'.repeat(60)}` }]);
  // The 50,000 rows that stay fill about 5 MiB.
  expect(stats.operators.find(({ name }) => name === 'top per group')!.peakMemory).toBeLessThan(45 * MIB);
});
