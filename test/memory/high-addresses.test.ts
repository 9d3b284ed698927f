import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeEach, describe, expect, it } from 'vitest';
import { Engine } from '../../src/exec/run/engine.js';
import { col, count, from, scanParquet } from '../../src/index.js';
import { FIRST_BLOCK, HEAP_END } from '../../src/kernels/heap-layout.js';
import { GIB, MIB } from '../../src/memory/sizes.js';
import { writeSales } from '../support/numbered-files.js';
import { SETTINGS } from '../support/settings.js';
import { temporaryFolder } from '../support/temporary-folder.js';

const folder = temporaryFolder();
const QUERY = `
  SELECT region, sum(price * qty)::VARCHAR AS revenue, max(note) AS note, count(*)::INTEGER AS orders
  FROM sales WHERE qty > 2 AND region <> 'region 3' GROUP BY region ORDER BY region`;

describe.each([
  ['across 2 GiB', 2 * GIB - 100_000, 'gzip'],
  ['above 2 GiB', 2 * GIB, 'snappy'],
  ['near 4 GiB', HEAP_END - 64 * MIB, 'zstd'],
])('%s', async (_, start, codec) => {
  const path = join(folder, `${codec}.parquet`);
  const expected = await writeSales(path, codec, QUERY);
  const everything = await scanParquet(path).toArray({ threads: 1 });

  beforeEach(() => {
    const { allocator } = Engine.current();
    // Pages cost nothing until they are touched, as poisoning would.
    allocator.poisoning = false;
    const filler = allocator.tryAllocate(0, start - FIRST_BLOCK);
    allocator.poisoning = true;
    expect(filler).toBe(FIRST_BLOCK + 64);
    return () => {
      allocator.poisoning = false;
      allocator.release(filler);
    };
  });

  it('kernels and views see the same bytes', () => {
    const { allocator } = Engine.current();
    const { heap } = allocator;
    const [source, target] = [allocator.tryAllocate(0, 400_000), allocator.tryAllocate(0, 400_000)];
    heap.kernels.sequence(source, 5, 100_000);
    heap.kernels.copy(target, source, 400_000);
    expect(target).toBeGreaterThan(2 * GIB);
    expect(heap.view(Uint32Array, target, 100_000).every((value, index) => value === index + 5)).toBe(true);
    heap.write(target, Buffer.from([255, 1]));
    expect(heap.kernels.countBits(target, 16)).toBe(9);
    for (const address of [source, target]) allocator.release(address);
  });

  it.each(['one thread', 'workers only'] as const)("a report gives DuckDB's answer on %s", async (setting) => {
    const report = scanParquet(path)
      .filter(col('qty').gt(2).and(col('region').neq('region 3')))
      .groupBy('region')
      .agg({ revenue: col('price').mul(col('qty')).sum(), note: col('note').max(), orders: count() })
      .sort('region');
    expect(await report.toArray(SETTINGS[setting])).toEqual(expected);
  });

  it('rows survive Arrow, sorting and CSV', async () => {
    const table = await scanParquet(await readFile(path)).toTable(SETTINGS['workers only']);
    const sorted = from(table).sort('note').sort('id');
    expect(JSON.stringify(await sorted.toArray())).toBe(JSON.stringify(everything));
    const csv = join(folder, 'sales.csv');
    await sorted.writeCsv(csv, { header: false });
    const lines = everything.map((row) => Object.values(row).join());
    expect((await readFile(csv, 'utf8')).trimEnd().split(/\r?\n/).join('\n')).toBe(lines.join('\n'));
  });
});
