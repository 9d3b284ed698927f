import { Readable } from 'node:stream';
import { setTimeout as delay, setImmediate as turn } from 'node:timers/promises';
import { describe, expect, it, vi } from 'vitest';
import { col, count, fromRows, range, scanCsv } from '../../../src/index.js';
import { fromArrowSchema } from '../../../src/io/arrow/schema.js';
import * as ops from '../../../src/pipeline/transforms/ops.js';
import { typeName } from '../../../src/types/data-type.js';
import { query } from '../../oracle/duckdb.js';
import { SETTINGS } from '../../support/settings.js';

const never = () => new Promise(() => {});
const upTo = (length) => Array.from({ length }, (_, id) => id);
const typesOf = async (pipeline) => fromArrowSchema(await pipeline.schema()).map(({ type }) => typeName(type));

const TEXTS = ['a b c', null, 'größe 日本 🙂', '', 'one'];
const texts = fromRows(
  upTo(300).map((id) => ({ id, text: TEXTS[id % TEXTS.length] })),
  { schema: { id: 'int32' } },
);
const wordsOf = ({ id, text }) => text?.split(' ').map((word) => ({ id, word })) ?? [];
const FORMS = {
  array: wordsOf,
  promise: async (row) => wordsOf(row),
  set: (row) => new Set(wordsOf(row)),
  stream: (row) => Readable.from(wordsOf(row)),
  *generator(row) {
    yield* wordsOf(row);
  },
  async *asyncGenerator(row) {
    for (const word of wordsOf(row)) {
      if (row.id % 50 === 0) await turn();
      yield word;
    }
  },
};
const expected = await query(`
  SELECT id::INTEGER, unnest(string_split([${TEXTS.map((text) => (text === null ? 'NULL' : `'${text}'`))}][id % 5 + 1], ' '))
  FROM range(300) AS ids(id)`);

describe.each(Object.entries(SETTINGS))('under %s', (_, options) => {
  it('agrees with unnest, whatever iterable the function gives', async () => {
    for (const [place, [form, map]] of Object.entries(FORMS).entries()) {
      const rows = await texts.flatMapRows(map, { concurrency: 1 + (place % 2) * 3 }).toArray(options);
      expect(rows.map(Object.values), form).toEqual(expected);
    }
  });

  it('gives no rows for none, and for calls that give none', async () => {
    for (const input of [texts.limit(0).flatMapRows(wordsOf), texts.flatMapRows(() => [])]) {
      expect(await input.filter(col('word').neq('')).groupBy('id').agg({ n: count() }).toArray(options)).toEqual([]);
    }
  });
});

it('keeps the types of the keys that the input had, and takes declared ones', async () => {
  const prices = fromRows([{ price: '1.50', qty: 2 }], { schema: { price: 'decimal(9,2)', qty: 'int32' } });
  const units = prices.flatMapRows((row) => upTo(row.qty).map((unit) => ({ ...row, unit, day: '2026-01-02' })), {
    schema: { day: 'date' },
  });
  expect(await typesOf(units)).toEqual(['decimal(9,2)', 'int32', 'float64', 'date']);
  expect(await units.explain()).toContain('Call flatMapRows');
});

it('gives the function only its columns, and does not call it for a schema that is declared', async () => {
  const map = vi.fn((row) => [row]);
  const ids = texts.flatMapRows(map, { columns: ['id'], schema: { id: 'int32' } }).select('id');
  expect(await typesOf(ids)).toEqual(['int32']);
  expect(map).not.toHaveBeenCalled();
  await ids.count();
  expect(map.mock.calls[0][0]).toEqual({ id: 0 });
});

it('leaves a column undeclared if it only passes it on', async () => {
  const partial = scanCsv(Buffer.from('id,extra\n1,x\n'), { schema: { id: 'int32' } });
  const renamed = (map) => partial.flatMapRows(map).rename({ id: 'extra' }).toArray();
  expect(await renamed((row) => [{ ...row }])).toEqual([{ extra: 1, extra_undeclared: 'x' }]);
  await expect(renamed((row) => [{ ...row, extra: 'y' }])).rejects.toThrow('two columns');
});

it.each([1, 3])('lets a call reuse its object, at a concurrency of %i', async (concurrency) => {
  async function* reusing({ id }) {
    const row = { id, inner: { n: 0 } };
    for (; row.inner.n < 2; row.inner.n++) yield row;
  }
  const rows = await range(0, 3).flatMapRows(reusing, { concurrency }).toArray();
  expect(rows).toEqual(upTo(6).map((n) => ({ id: n >> 1, inner: { n: n % 2 } })));
});

it('works as a transform', async () => {
  expect(await texts.pipe(ops.flatMapRows(wordsOf)).count()).toBe(expected.length);
});

describe('a row that gives very many', () => {
  it('stays in a budget far smaller than they are', async () => {
    const text = 'x'.repeat(200);
    const many = range(0, 1).flatMapRows(function* () {
      for (let n = 0; n < 100_000; n++) yield { n, text };
    });
    expect(await many.agg({ last: col('n').max() }).toArray({ memory: '4MiB' })).toEqual([{ last: 99_999 }]);
  });

  it.each([
    { concurrency: 1, ordered: true },
    { concurrency: 4, ordered: true },
    { concurrency: 4, ordered: false },
  ])('waits for a slow consumer, and is closed when that leaves, with %o', async (options) => {
    let [made, open] = [0, 0];
    async function* endless({ id }) {
      open++;
      try {
        while (true) yield { id, n: made++ };
      } finally {
        open--;
      }
    }
    for await (const _ of range(0, 100).flatMapRows(endless, options).rows()) {
      await delay(30);
      expect(open).toBe(options.concurrency);
      expect(made).toBeLessThan(20_000);
      break;
    }
    expect(open).toBe(0);
  });

  it('ends at a limit, though the run goes on', async () => {
    let signal: AbortSignal | undefined;
    const endless = range(0, 5).flatMapRows(function* ({ id }, context) {
      signal = context.signal;
      while (true) yield { id };
    });
    const after = range(7, 8).filterRows(() => signal?.aborted);
    expect(await endless.limit(2).union(after).toArray()).toEqual([{ id: 0 }, { id: 0 }, { id: 7 }]);
  });
});

describe('concurrency', () => {
  it('counts a generator as under way until it ends', async () => {
    let [open, most] = [0, 0];
    async function* slow({ id }) {
      most = Math.max(most, ++open);
      yield { id };
      await turn();
      yield { id };
      open--;
    }
    const rows = await range(0, 40).flatMapRows(slow, { concurrency: 5 }).toArray();
    expect(rows).toEqual(upTo(80).map((n) => ({ id: n >> 1 })));
    expect(most).toBe(5);
  });

  it('without an order, passes on rows while an earlier call is stuck', async () => {
    const map = async ({ id }) => (id === 0 ? never() : upTo(5000).map(() => ({ id })));
    const rows = range(0, 2).flatMapRows(map, { concurrency: 2, ordered: false });
    expect(await rows.limit(1).toArray()).toEqual([{ id: 1 }]);
  });

  it('passes on the rows of a generator that has paused', async () => {
    async function* stalling() {
      for (let id = 0; id < 4097; id++) yield { id };
      await never();
    }
    expect(await range(0, 1).flatMapRows(stalling).limit(1, { offset: 4096 }).toArray()).toEqual([{ id: 4096 }]);
  });
});

describe('failures', () => {
  it("rejects with the function's own error, and closes the other calls", async () => {
    const [failure, streams] = [new Error('mine'), []];
    async function* failing() {
      await delay(5);
      yield { id: 0 };
      throw failure;
    }
    const map = ({ id }) =>
      id === 0 ? failing() : streams[streams.push(new Readable({ objectMode: true, read() {} })) - 1];
    await expect(range(0, 9).flatMapRows(map, { concurrency: 3 }).toArray()).rejects.toBe(failure);
    expect(streams.map(({ destroyed }) => destroyed)).toEqual([true, true]);
  });

  it('rejects with the reason of an abort while a call is stuck, and closes what that gives later', async () => {
    const [controller, stream] = [new AbortController(), Readable.from([{ id: 1 }])];
    let answer!: (rows: Readable) => void;
    function stuck() {
      setImmediate(() => controller.abort('enough'));
      return new Promise((resolve) => {
        answer = resolve;
      });
    }
    await expect(range(0, 9).flatMapRows(stuck).toArray({ signal: controller.signal })).rejects.toBe('enough');
    answer(stream);
    await turn();
    expect(stream.destroyed).toBe(true);
  });

  it.each([
    [{ id: 1 }, 'but it gave an object. Return [row] for one row, and [] for none.'],
    [undefined, 'but it gave undefined.'],
    ['text', 'but it gave "text".'],
    [[7], 'a row is a plain object, but this is 7.'],
    [[{ id: 'x' }], 'column "id": "x" does not fit'],
  ])('names the input row whose result is %j', async (result, message) => {
    for (const concurrency of [1, 4]) {
      const map = async ({ id }) => (id === 2 ? result : turn([{ id }, { id }]));
      const { message: given } = await range(0, 5)
        .flatMapRows(map, { concurrency })
        .toArray()
        .catch((error) => error);
      expect(given).toContain('flatMapRows(), result of row 3');
      expect(given).toContain(message);
    }
  });

  it('closes a generator that has given something other than a row', async () => {
    const closed = vi.fn();
    function* wrong() {
      try {
        yield null;
      } finally {
        closed();
      }
    }
    await expect(range(0, 1).flatMapRows(wrong).toArray()).rejects.toMatchObject({ code: 'INVALID_VALUE' });
    expect(closed).toHaveBeenCalledOnce();
  });

  it('checks its arguments at the call', () => {
    expect(() => texts.flatMapRows([])).toThrow('flatMapRows() needs a function');
    expect(() => texts.flatMapRows(wordsOf, { concurency: 2 })).toThrow('Did you mean "concurrency"?');
  });
});
