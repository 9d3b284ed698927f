import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { concat, count, from, fromRows, MemoryBudget, range } from '../../../src/index.js';
import { failure, sampleTable } from '../../support/output.js';
import { SETTINGS } from '../../support/settings.js';
import { temporaryFolder } from '../../support/temporary-folder.js';

const folder = temporaryFolder();
const numbered = (rows) => range(0, rows).derive((c) => ({ name: concat('név ', c.id) }));

describe('cache', () => {
  it.each(Object.entries(SETTINGS))('replays any rows in their order: %s', async (_, options) => {
    for (const rows of [from(sampleTable(1).batch), from(sampleTable(2, 200).batch), numbered(0)]) {
      const cached = await rows.cache(options);
      expect(await cached.toArray(options)).toEqual(await rows.toArray());
      expect(await cached.schema()).toEqual(await rows.schema());
      await cached.dispose();
    }
  });

  it('reads a stream once for any number of runs and uses', async () => {
    function* once() {
      for (let id = 0; id < 100; id++) yield { id, odd: id % 2 === 1 };
    }
    await using cached = await fromRows(once()).cache();
    const [odd, pairs] = await Promise.all([
      cached.filter((c) => c.odd).count(),
      cached.join(cached, { on: 'odd' }).count(),
    ]);
    expect([odd, pairs]).toEqual([50, 5000]);
    expect(await cached.select('id').explain()).toMatch(/Scan "cache"\s+columns: id$/);
  });

  it('keeps to a quarter of its budget with all other caches, and has the rest on disk', async () => {
    const memory = new MemoryBudget('8MiB');
    let stats;
    const options = { memory, onProgress: (latest) => (stats = latest) };
    const caches = [await numbered(200_000).cache(options), await numbered(200_000).cache(options)];
    expect(stats.rows).toBe(200_000);
    expect(stats.spilledBytes).toBeGreaterThan(2 ** 21);
    expect(memory.used).toBeGreaterThan(2 ** 20);
    expect(memory.used).toBeLessThan(2.2 * 2 ** 20);
    const both = caches[0].join(caches[1], { on: 'name' });
    expect(await both.agg((c) => ({ n: count(), sum: c.id_right.sum() })).toArray({ memory })).toEqual([
      { n: 200_000, sum: 19_999_900_000 },
    ]);
    for (const cached of caches) await cached.dispose();
    expect(memory.used).toBe(0);
  });

  it('lets a run that has started finish, and refuses later ones', async () => {
    const memory = new MemoryBudget('4MiB');
    const cached = await numbered(100_000).cache({ memory });
    let rows = 0;
    for await (const batch of cached.batches({ memory })) {
      await cached.dispose();
      rows += batch.numRows;
    }
    expect([rows, memory.used]).toEqual([100_000, 0]);
    await expect(cached.limit(1).toArray()).rejects.toEqual(failure('INVALID_PLAN', /disposed of/));
  });

  it('serves the runs that were asked for before it was disposed of', async () => {
    const cached = await numbered(10).cache();
    const runs = [cached.count(), cached.writeCsv(join(folder, 'rows.csv')).then(({ rows }) => rows)];
    const disposed = cached.dispose();
    await expect(cached.count()).rejects.toEqual(failure('INVALID_PLAN', /disposed of/));
    expect(await Promise.all([...runs, disposed])).toEqual([10, 10, undefined]);
  });

  it('takes an input that never showed its columns to have those that later steps name', async () => {
    const none = numbered(0);
    for (const rows of [fromRows([]), none.mapRows(() => ({ total: 1 }))]) {
      await using cached = await rows.cache();
      expect(await cached.sort('total').toArray()).toEqual([]);
      expect(await rows.writeXlsx(join(folder, 'none.xlsx'), { formats: { total: '0.00' } })).toMatchObject({
        rows: 0,
      });
    }
    await using typed = await none.cache();
    await expect(typed.sort('total').toArray()).rejects.toThrow(/No column "total"/);
  });

  it('holds nothing after a failure', async () => {
    const memory = new MemoryBudget('4MiB');
    const late = numbered(100_000).derive((c) => ({ small: c.id.cast('uint16') }));
    await expect(late.cache({ memory })).rejects.toThrow(/uint16/);
    await expect(numbered(200_000).cache({ memory, spill: { maxBytes: '1MiB' } })).rejects.toMatchObject({
      code: 'SPILL_FULL',
    });
    expect(memory.used).toBe(0);
  });
});
