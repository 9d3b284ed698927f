import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, it } from 'vitest';
import { Engine } from '../../../src/exec/run/engine.js';
import {
  col,
  concat,
  count,
  desc,
  from,
  MemoryBudget,
  type RunOptions,
  type RunStats,
  range,
  scanParquet,
} from '../../../src/index.js';
import { joinBudget, MAX_BUDGET } from '../../../src/memory/budget.js';
import { MIB } from '../../../src/memory/sizes.js';
import { temporaryFolder } from '../../support/temporary-folder.js';

const ROWS = 20_000;
const path = join(temporaryFolder(), 'texts.parquet');
const texts = scanParquet(path);
const numbers = range(0, 100_000);
const times = <Result>(length: number, start: (index: number) => Result): Result[] =>
  Array.from({ length }, (_, index) => start(index));

beforeAll(async () => {
  const text = (name: string) => concat(name, ' is some text ', col('id').mul(7919));
  await range(0, ROWS)
    .derive({ a: text('a'), b: text('b'), c: text('c') })
    .writeParquet(path);
});

/** A run that needs over half of a small budget, and holds its place until it is closed. */
async function holder(memory: MemoryBudget, options: RunOptions = {}) {
  const iterator = numbers
    .sort(desc('id'))
    .batches({ memory, ...options })
    [Symbol.asyncIterator]();
  await iterator.next();
  return iterator;
}

describe('a shared budget', () => {
  it('serves many slow consumers without passing its limit', async () => {
    const memory = new MemoryBudget('16MiB');
    const served = times(60, async () => {
      for await (const batch of texts.batches({ memory })) return sleep(10, batch.getChild('id')!.get(1));
    });
    expect((await Promise.all(served)).map(Number)).toEqual(Array(60).fill(1));
    expect(memory.peak).toBeLessThanOrEqual(memory.limit);
    expect(memory.used).toBe(0);
  });

  it('admits runs in the order that they came', async () => {
    const memory = new MemoryBudget('4MiB');
    const order: number[] = [];
    await Promise.all(
      times(8, async (index) => {
        const iterator = await holder(memory);
        order.push(index);
        await iterator.return!();
      }),
    );
    expect(order).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
  });

  it('gives each join of a crowd enough to make batches of a useful size', async () => {
    const memory = new MemoryBudget('16MiB');
    const joined = texts.select('id', 'a').join(texts.select('id', 'b'), { on: 'id' });
    const sizes = times(12, async () => (await joined.toTable({ memory })).batches.map(({ numRows }) => numRows));
    for (const batches of await Promise.all(sizes)) {
      expect(batches.reduce((sum, rows) => sum + rows)).toBe(ROWS);
      expect(batches.length).toBeLessThan(100);
    }
    expect(memory.peak).toBeLessThanOrEqual(memory.limit);
  });

  it('starts a run again whose rows need more than its plan showed', async () => {
    const memory = new MemoryBudget('16MiB');
    const sorted = range(0, 24)
      .select({ text: concat(col('id'), 'x'.repeat(400_000)) })
      .sort('text')
      .agg((c) => ({ rows: count(), first: c.text.first().length() }));
    const results = await Promise.all(times(8, () => sorted.toArray({ memory })));
    expect(results).toEqual(Array(8).fill([{ rows: 24, first: 400_001 }]));
    expect(memory.peak).toBeLessThanOrEqual(memory.limit);
  });
});

describe('a run that waits', () => {
  it('rejects with the reason of its signal, and lets the next one go first', async () => {
    const memory = new MemoryBudget('4MiB');
    const first = await holder(memory);
    const controller = new AbortController();
    const aborted = holder(memory, { signal: controller.signal });
    const behind = range(0, 3).limit(2).toArray({ memory });
    controller.abort('enough');
    await expect(aborted).rejects.toBe('enough');
    await first.return!();
    expect(await behind).toHaveLength(2);
    expect(memory.used).toBe(0);
  });

  it('fails once nothing has been freed for the stated time, and the advice works', async () => {
    const memory = new MemoryBudget('4MiB', { maxWaitMs: 200 });
    const first = await holder(memory);
    await expect(holder(memory)).rejects.toMatchObject({
      code: 'OUT_OF_MEMORY',
      message: expect.stringMatching(/of its budget of 4 MiB, and for 0.2 s the run that holds it .* close them/),
    });
    await first.return!();
    await (await holder(memory)).return!();
  });

  it('waits on for as long as the runs before it make progress', async () => {
    const memory = new MemoryBudget('4MiB', { maxWaitMs: 300 });
    const first = await holder(memory);
    const second = holder(memory);
    for (let pull = 0; pull < 10; pull++) await Promise.all([first.next(), sleep(50)]);
    await first.return!();
    await (await second).return!();
  });

  it('refuses a time that is not one', () => {
    expect(() => new MemoryBudget('4MiB', { maxWaitMs: -1 })).toThrow('maxWaitMs must be a number from 0 up');
  });
});

describe('more runs than fit, each of which starts others,', () => {
  const inner = texts.agg((c) => ({ rows: c.a.count() }));
  const nestings: Record<string, (memory: MemoryBudget) => Promise<unknown[]>> = {
    'in a callback, after a wait': (memory) =>
      range(0, 1)
        .mapRows(async () => (await sleep(1).then(() => inner.toArray({ memory })))[0]!)
        .toArray({ memory }),
    'in a callback of a callback': (memory) =>
      range(0, 1)
        .mapRows(async () => (await nestings['in a callback, after a wait']!(memory))[0] as object)
        .toArray({ memory }),
    'in a loop in a callback': (memory) =>
      range(0, 1)
        .mapRows(async () => (await nestings['in a loop']!(memory))[0] as object)
        .toArray({ memory }),
    'as a source': (memory) => from(inner.batches({ memory })).toArray({ memory }),
    async 'in a loop'(memory) {
      for await (const _ of numbers.rows({ memory })) return await inner.toArray({ memory });
      return [];
    },
    async 'in a loop over a loop'(memory) {
      for await (const _ of numbers.rows({ memory })) for await (const row of inner.rows({ memory })) return [row];
      return [];
    },
  };

  it.each(Object.entries(nestings))('%s all finish within the budget', async (_, nest) => {
    const memory = new MemoryBudget('12MiB');
    const results = await Promise.all(times(16, () => nest(memory)));
    expect(results).toEqual(Array(16).fill([{ rows: ROWS }]));
    expect(memory.peak).toBeLessThanOrEqual(memory.limit);
  });
});

it('a run spills within its own budget when other budgets have filled the heap', async () => {
  const other = joinBudget(new MemoryBudget(MAX_BUDGET), Engine.current().allocator);
  const held = MAX_BUDGET - 8 * MIB;
  expect(other.account.tryGrow(held)).toBe(true);
  let stats!: RunStats;
  const sorted = range(0, 500_000).sort(desc('id')).limit(1, { offset: 499_998 });
  try {
    const rows = await sorted.toArray({ memory: '1GiB', onProgress: (latest) => (stats = latest) });
    expect(rows).toEqual([{ id: 1 }]);
  } finally {
    other.account.shrink(held);
    other.leave();
  }
  expect(stats.spilledBytes).toBeGreaterThan(0);
  expect(stats.peakMemory).toBeLessThanOrEqual(8 * MIB);
});
