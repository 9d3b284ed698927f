import { Readable } from 'node:stream';
import { setTimeout as delay, setImmediate as turn } from 'node:timers/promises';
import * as arrow from 'apache-arrow';
import { describe, expect, it, vi } from 'vitest';
import { col, count, desc, from, fromRows, range } from '../../../src/index.js';
import { fromArrowSchema } from '../../../src/io/arrow/schema.js';
import { batchOf, Sampler } from '../../support/nested-samples.js';
import { SETTINGS, tuned } from '../../support/settings.js';
import { temporaryFolder } from '../../support/temporary-folder.js';

const ids = (rows) => rows.map(({ id }) => id);
const upTo = (length) => Array.from({ length }, (_, id) => id);
const never = () => new Promise(() => {});
const schemaOf = async (pipeline) => fromArrowSchema(await pipeline.schema());
const PRICES = { schema: { price: 'decimal(9,2)', qty: 'int32', user: { since: 'date' } } };
const prices = fromRows([{ price: '1.50', qty: 3, user: { since: '2026-01-01' } }], PRICES);

it('mapRows((row) => row) changes nothing for any type', async () => {
  for (let seed = 1; seed <= 70; seed++) {
    const sampler = new Sampler(seed);
    const column = (nullable) => sampler.column(12, sampler.below(3), nullable);
    const input = from(batchOf({ z: column(true), y: column(false) })).rename({ y: '7' });
    const output = input.mapRows((row) => row);
    expect(await schemaOf(output), `seed ${seed}`).toEqual(await schemaOf(input));
    expect(await output.toArray(), `seed ${seed}`).toEqual(await input.toArray());
  }
});

it('a callback may return the same object each time', async () => {
  const state = { total: 0 };
  const running = range(1, 5).deriveRows(({ id }) => Object.assign(state, { total: state.total + id }));
  expect((await running.toArray()).map(({ total }) => total)).toEqual([1, 3, 6, 10]);
});

it.each(Object.entries(SETTINGS))('every kind of callback keeps rows and their order under %s', async (_, options) => {
  const rows = await range(0, 1500)
    .derive({ rider: col('id').cast('string') })
    .filterRows(({ id }) => id % 3, { columns: ['id'] })
    .deriveRows(async ({ id }) => ({ half: { value: id / 2, unused: 1 } }), { columns: ['id'], concurrency: 5 })
    .mapBatches(async (batch) => batch, { concurrency: 2 })
    .mapRows(({ rider, half }) => ({ rider, half }))
    .select({ rider: col('rider'), half: col('half').field('value') })
    .toArray(options);
  expect(rows).toEqual(upTo(1500).flatMap((id) => (id % 3 ? [{ rider: String(id), half: id / 2 }] : [])));
});

describe('result types', () => {
  it('stay where the sample fits, at any depth, and are inferred where not', async () => {
    const mapped = prices.mapRows(({ price, qty, user }) => ({ price, qty: qty / 2, user: { ...user, n: 1 } }));
    expect(await schemaOf(mapped)).toMatchObject([
      { type: { kind: 'decimal' } },
      { type: { kind: 'float' } },
      { type: { fields: [{ type: { kind: 'date' } }, { name: 'n' }] } },
    ]);
    expect(await prices.mapRows(({ price }) => ({ price: Number(price) })).toArray()).toEqual([{ price: 1.5 }]);
  });

  it('can be declared in part', async () => {
    const taxed = prices.mapRows(({ qty }) => ({ qty, tax: 0.3 }), { schema: { tax: 'decimal(4,2)' } });
    expect(await taxed.toArray()).toEqual([{ qty: 3, tax: '0.30' }]);
    const cast = range(0, 1).mapBatches((batch) => batch, { schema: { id: 'int64' } });
    expect(await cast.toArray()).toEqual([{ id: 0n }]);
  });

  it('are fixed by the sample', async () => {
    const late = range(0, 2000).mapRows(({ id }) => ({ id: id === 1500 ? 0.5 : id }));
    await expect(late.count()).rejects.toThrow(
      /mapRows\(\), result of row 1501, column "id": 0.5 does not fit integer/,
    );
    await expect(
      range(0, 1)
        .mapRows(() => {})
        .count(),
    ).rejects.toThrow(/plain object, but this is undefined/);
  });

  it.each([1, 1500])('deriveRows leaves a column alone where a result lacks it, unlike row %d', async (changed) => {
    const derived = range(0, 2000).deriveRows(({ id }) => (id === changed ? { id: -1 } : {}));
    expect(ids(await derived.toArray())).toEqual(upTo(2000).with(changed, -1));
  });
});

describe('columns', () => {
  it('are all that is converted', async () => {
    const far = range(0, 1).derive({ day: col('id').cast('string').replace('0', '+999999-01-01').cast('date') });
    const derive = vi.fn(() => ({ n: 1 }));
    await expect(far.deriveRows(derive).count()).rejects.toThrow(/Date cannot hold/);
    expect((await far.deriveRows(derive, { columns: ['id'] }).toTable()).numCols).toBe(3);
    expect(derive.mock.calls.map(([row]) => row)).toEqual([{ id: 0 }]);
  });

  it('are all that is read, with those that later steps use', async () => {
    const kept = prices.filter(col('qty').gt(0)).filterRows(() => true, { columns: ['qty'] });
    expect(await kept.select('price').explain()).toMatch(
      /Call filterRows[\s\S]*columns: price, qty\n\s*filter: qty > 0/,
    );
    await expect(prices.filterRows(() => true, { columns: ['qtty'] }).count()).rejects.toThrow(/Did you mean "qty"/);
  });
});

describe('a callback runs', () => {
  it.each(Object.entries(SETTINGS))(
    'once for each row of a pipeline that is used twice, under %s',
    async (_, options) => {
      const [first, second] = [vi.fn((row) => row), vi.fn(({ id }) => ({ next: id + 1 }))];
      const base = fromRows(Readable.from(upTo(1100).map((id) => ({ id, other: 1 })))).mapRows(first);
      const derived = base.deriveRows(second, { columns: ['id'] }).select('next');
      const joined = base.join(derived.union(derived), { on: { id: 'next' } });
      expect(await joined.agg({ n: col('other').sum() }).toArray(options)).toEqual([{ n: 2 * 1099 }]);
      expect([first.mock.calls.length, second.mock.calls.length]).toEqual([1100, 1100]);
    },
  );

  it('not at all for a schema that is known without it', async () => {
    const call = vi.fn(() => ({ n: 1 }));
    const known = fromRows(Readable.from([{ id: 1 }]))
      .filterRows(call)
      .mapRows(call, { schema: { n: 'int8' } })
      .select('n');
    await Promise.all([known.schema(), known.explain()]);
    expect(call).not.toHaveBeenCalled();
    expect(await known.toArray()).toEqual([{ n: 1 }]);
  });

  it('on a bounded sample for any other, which a stream does not survive', async () => {
    const call = vi.fn((row) => row);
    await expect(range(0, 1e9).mapRows(call).select('di').count({ threads: 1 })).rejects.toThrow(/No column "di"/);
    expect(call).toHaveBeenCalledTimes(1024);
    const once = fromRows(Readable.from([{ id: 1 }])).mapRows(call);
    await once.schema();
    await expect(once.count()).rejects.toThrow(/earlier run/);
  });

  it('on fewer rows at a time when its results are large', async () => {
    const call = vi.fn(({ id }) => ({ text: String(id).padEnd(200_000) }));
    expect(await range(0, 1000).mapRows(call).limit(3).count({ memory: '8MiB' })).toBe(3);
    expect(call.mock.calls.length).toBeLessThan(10);
  });
});

describe('concurrency', () => {
  it.each([1, 3, 1024])('is reached and not passed, with batches of %d rows', async (batchRows) => {
    const running = { now: 0, most: 0 };
    async function slow(row) {
      running.most = Math.max(running.most, ++running.now);
      await delay(3 + (row.id % 3));
      running.now--;
      return row;
    }
    const rows = await range(0, 60)
      .mapRows(slow, { concurrency: 8 })
      .toArray(tuned({ threads: 1 }, { batchRows }));
    expect([ids(rows), running.most]).toEqual([upTo(60), 8]);
  });

  it.each(['filterRows', 'deriveRows'])('lets rows pass a slow one in %s, with ordered: false', async (step) => {
    let release: () => void;
    const released = new Promise<void>((resolve) => (release = resolve));
    async function call({ id }) {
      if (id === 0) await released;
      return { same: id };
    }
    const seen = [];
    for await (const row of range(0, 3000)[step](call, { concurrency: 2, ordered: false }).rows()) {
      expect(row.same ?? row.id).toBe(row.id);
      if (seen.push(row.id) === 2999) release();
    }
    expect(seen).toEqual([...upTo(3000).slice(1), 0]);
  });
});

describe('the end', () => {
  it.each(['mapRows', 'filterRows', 'mapBatches'])(
    'by an error in %s keeps it whole, and stops the rest',
    async (step) => {
      const error = new Error('mine');
      const source = new Readable({ objectMode: true, read() {} });
      for (const id of [0, 1]) source.push(arrow.tableFromJSON([{ id }]).batches[0]);
      const signals = [];
      async function call(_, { signal }) {
        if (signals.push(signal) === 1) return never();
        await turn();
        throw error;
      }
      await expect(from(source)[step](call, { concurrency: 4 }).count()).rejects.toBe(error);
      expect([source.destroyed, ...signals.map(({ aborted }) => aborted)]).toEqual([true, true, true]);
    },
  );

  it.each(['mapRows', 'filterRows', 'mapBatches', 'pipe'])('by an abort interrupts a stuck %s', async (step) => {
    const controller = new AbortController();
    function stuck() {
      controller.abort(new Error('stop'));
      return never();
    }
    async function* transform(batches) {
      for await (const _ of batches) yield await stuck();
    }
    const run = range(0, 5000)[step](step === 'pipe' ? transform : stuck);
    await expect(run.count({ signal: controller.signal })).rejects.toThrow('stop');
  });

  it('by a limit does not wait for a source that has stalled', async () => {
    const source = new Readable({ objectMode: true, read() {} });
    source.push({ id: 1 });
    const rows = fromRows(source)
      .mapRows(async (row) => row, { concurrency: 4 })
      .limit(1);
    expect([await rows.toArray(), source.destroyed]).toEqual([[{ id: 1 }], true]);
  });

  it('of a failed input is not hidden by a transform', async () => {
    async function* swallow(batches) {
      try {
        yield* batches;
      } catch {}
    }
    const failing = range(0, 5000).filterRows(({ id }) => id < 2000 || Promise.reject(new Error('mine')));
    await expect(failing.pipe(swallow).count()).rejects.toThrow('mine');
  });

  it('gives everything back when a transform abandons its input', async () => {
    async function* first(batches) {
      yield (await batches[Symbol.asyncIterator]().next()).value.slice(0, 2);
    }
    expect(ids(await range(0, 1e5).sort(desc('id')).pipe(first).toArray())).toEqual([99_999, 99_998]);
  });
});

it('the steps on both sides of a callback spill within one budget', async () => {
  const stats = await range(0, 300_000)
    .sort(desc('id'))
    .deriveRows(({ id }) => ({ key: id % 1000 }))
    .sort('key')
    .writeParquet(`${temporaryFolder()}/out.parquet`, { memory: '6MiB', threads: 1 });
  expect(stats.rows).toBe(300_000);
  expect(stats.operators.filter(({ spilledBytes }) => spilledBytes > 0).length).toBeGreaterThan(1);
  expect(stats.peakMemory).toBeLessThanOrEqual(6 * 2 ** 20);
});

describe.each([
  ['batches', () => from([])],
  ['rows', () => fromRows([])],
  ['results', () => range(0, 0).mapRows((row) => row)],
])('no %s', (_, empty) => {
  it('give no rows, whatever the steps name', async () => {
    const steps = empty()
      .filter(col('a').gt(1).and(col('b').startsWith('x')).and(col('day').year().eq(2026)))
      .derive({ c: col('a').mul(2), d: col('user').field('name').upper(), e: col('tags').get(0) })
      .sort('b')
      .drop('a')
      .groupBy('b')
      .agg({ total: col('c').sum() });
    expect(await steps.toArray()).toEqual([]);
    expect(await empty().drop('a').toArray()).toEqual([]);
    expect(
      await empty()
        .agg({ n: count(), top: col('a').max() })
        .toArray(),
    ).toEqual([{ n: 0, top: null }]);
  });

  it("do not hide the other side's columns in a join", async () => {
    const other = fromRows([{ k: 1, x: 2 }]);
    const wanted = col('x').gt(0);
    const right = empty().join(other, { on: 'k', type: 'right' }).filter(wanted);
    expect(await right.select('k', 'x').toArray()).toEqual([{ k: 1, x: 2 }]);
    const left = other.join(empty(), { on: 'k', type: 'left' }).filter(wanted);
    expect(await left.select('k', 'x').toArray()).toEqual([{ k: 1, x: 2 }]);
    expect(await left.select('x', 'y', 'x_right').toArray()).toEqual([{ x: 2, y: null, x_right: null }]);
  });
});
