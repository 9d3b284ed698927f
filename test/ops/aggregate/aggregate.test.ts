import { describe, expect, test } from 'vitest';
import { col, count, MemoryBudget } from '../../../src/index.js';
import { query } from '../../oracle/duckdb.js';
import { SETTINGS, tuned } from '../../support/settings.js';
import { withStats } from '../../support/stats.js';
import { firstDifference, generated, linesOf } from '../tables.js';

const ROWS = 60_000;
const events = await generated(
  'events',
  ROWS,
  `case when id % 1000 > 0 then (hash(id) % 20000)::integer end as many,
   'key ' || hash(id + 1) % 150 as word,
   'other ' || hash(id + 2) % 150 as other,
   case when id % 3 > 0 then (hash(id) >> 8)::bigint::decimal(38,2) * 1000000 end as amount,
   case when id % 4 > 0 then repeat('é', (hash(id) % 30)::integer) || hash(id + 3) % 1000 end as text,
   lpad(id::varchar, 250, '0') as rising`,
);

// A thread hands its groups on when they fill its allowance, so these do that many times over.
const RUNS = {
  'one thread': SETTINGS['one thread'],
  'one thread that flushes often': tuned({ threads: 1 }, { batchRows: 200, allowance: 256 * 1024 }),
  'workers that flush often': tuned({ threads: 3 }, { batchRows: 200, allowance: 256 * 1024, forceWorkers: true }),
};

describe.each(Object.entries(RUNS))('with %s', (name, settings) => {
  async function compare(keys: string[], aggregates: object, sql: string): Promise<string | undefined> {
    const rows = await events
      .groupBy(...keys)
      .agg(aggregates)
      .toArray(settings);
    const expected = await query(`select ${keys}, ${sql} from events group by all`);
    return firstDifference(linesOf(rows).sort(), linesOf(expected).sort());
  }

  test.each([[['many']], [['word', 'other']], [['text', 'word']]])(
    'many groups by %s come out once each',
    async (keys) => {
      const amount = col('amount');
      const aggregates = {
        rows: count(),
        known: amount.count(),
        total: amount.sum(),
        least: amount.min(),
        last: col('id').max(),
      };
      expect(
        await compare(keys, aggregates, 'count(*), count(amount), sum(amount), min(amount), max(id)'),
      ).toBeUndefined();
    },
  );

  test.each(['many', 'word'])('each group by %s keeps its least and greatest text', async (key) => {
    const aggregates = {
      least: col('text').min(),
      greatest: col('text').max(),
      latest: col('rising').max(),
      coded: col('other').min(),
    };
    expect(await compare([key], aggregates, 'min(text), max(text), max(rising), min(other)')).toBeUndefined();
  });

  test.runIf(name.includes('often'))('groups are handed on before the input ends', async () => {
    let handedOn = 0;
    const onProgress = ({ operators }) => {
      handedOn = operators.find((operator) => operator.name === 'partial aggregate')?.rows;
    };
    const groups = await events
      .groupBy('many')
      .agg({ rows: count() })
      .toTable({ ...settings, onProgress });
    // Without flushes, two workers could hand each group on twice at most.
    expect(handedOn).toBeGreaterThan(2 * groups.numRows);
  });

  test('groups that outgrow the budget spill, and everything is given back', async () => {
    const memory = new MemoryBudget('24MiB');
    const groups = events
      .derive({ copy: col('rising') })
      .groupBy('rising', 'copy')
      .agg({ size: count() });
    const { rows, total } = await withStats(groups.agg({ groups: count(), rows: col('size').sum() }), {
      ...settings,
      memory,
    });
    expect(rows).toEqual([{ groups: ROWS, rows: ROWS }]);
    expect(total('partial aggregate', 'spilledBytes')).toBeGreaterThan(0);
    expect(memory.used).toBe(0);
    expect(memory.peak).toBeLessThanOrEqual(memory.limit);
  });
});

test('displaced text is let go, so a maximum that keeps rising needs little memory', async () => {
  const latest = events
    .derive({ bucket: col('id').mod(100) })
    .groupBy('bucket')
    .agg({ text: col('rising').max() });
  const rows = await latest.sort('bucket').toArray(tuned({ threads: 1, memory: '8MiB' }, { batchRows: 100 }));
  expect(rows.map(({ text }) => Number(text))).toEqual(Array.from({ length: 100 }, (_, bucket) => ROWS - 100 + bucket));
});
