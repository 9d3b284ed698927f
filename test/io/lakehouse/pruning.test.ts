import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { and, col, fromRows, or } from '../../../src/index.js';
import { tuned } from '../../support/settings.js';
import { withStats } from '../../support/stats.js';
import { numbersIn, tableSite } from './tables.js';

const times = [
  '1969-12-31T23:59:59.999Z',
  '1970-01-01',
  '1970-01-01T01:00:00Z',
  '2025-12-31T23:30:00Z',
  '2026-01-01',
  '2026-02-01',
];
const VALUES = {
  n: [-11, -10, -1, 0, 9, 10, 34],
  big: [-(2n ** 63n) + 100n, -1n, 2n ** 53n + 1n, 2n ** 53n + 2n, 2n ** 63n - 1n],
  price: ['-10.65', '-0.01', '0.00', '10.50', '10.65', '1234567.89'],
  real: [-Infinity, -1.1, 0, 1.1, 1e300, Number.NaN],
  text: ['a', 'ab', 'abc', 'abd', 'é😀z', '\uffff', '😀'.repeat(20), `${'😀'.repeat(20)}a`],
  bytes: [[], [1], [1, 255], [1, 255, 255], [255, 255, 1]].map((bytes) => Uint8Array.from(bytes)),
  day: ['1969-11-30', '1969-12-31', '1970-01-01', '2026-01-31', '2026-02-01'].map((text) => new Date(text)),
  at: times.map((text) => new Date(text)),
  flag: [false, true],
};
const SCHEMA = {
  id: 'int32',
  n: 'int32',
  big: 'int64',
  price: 'decimal(9,2)',
  real: 'float64',
  text: 'string',
  bytes: 'binary',
  day: 'date',
  at: 'timestamp',
  flag: 'bool',
  inner: { n: 'int32' },
};
const NAMES = Object.keys(VALUES);

const orNull = (name) => fc.constantFrom(null, ...VALUES[name]);
const rowsFrom = (seed) =>
  fc
    .sample(fc.record(Object.fromEntries(NAMES.map((name) => [name, orNull(name)]))), {
      seed,
      numRuns: 16,
      unbiased: true,
    })
    .map((row, id) => ({ ...row, id, inner: id % 5 === 0 ? null : { n: row.n } }));

function conditions(names) {
  const simple = fc.constantFrom(...names).chain((name) => {
    const value = fc.constantFrom(...VALUES[name === 'inner' ? 'n' : name]);
    const column = name === 'inner' ? col('inner').field('n') : col(name);
    return fc.oneof(
      {
        weight: 4,
        arbitrary: fc
          .tuple(fc.constantFrom('eq', 'eq', 'neq', 'lt', 'lte', 'gt', 'gte'), value)
          .map(([how, each]) => column[how](each)),
      },
      fc.array(value, { minLength: 1, maxLength: 2 }).map((list) => column.isIn(list)),
      fc.constantFrom(column.isNull(), column.isNotNull()),
    );
  });
  const pair = fc.tuple(simple, simple);
  return fc.oneof(
    { weight: 4, arbitrary: simple },
    simple.map((each) => each.not()),
    pair.map((two) => and(...two)),
    pair.map((two) => or(...two)),
  );
}

describe.each([
  ['delta', [[], ['n', 'text'], ['at', 'real'], ['price', 'day', 'flag', 'big']]],
  [
    'iceberg',
    [
      [],
      ['n', 'text', 'bytes', 'real'],
      ['at', 'price', 'day', 'flag', 'big'],
      ['year(at)', 'month(day)', 'truncate(10, n)', 'truncate(2, text)'],
      ['month(at)', 'day(day)', 'truncate(50, price)', 'truncate(2, bytes)', 'truncate(4, inner.n)'],
      ['day(at)', 'year(day)', 'bucket(3, n)', 'bucket(5, text)', 'truncate(7, big)'],
      ['hour(at)', 'bucket(4, at)', 'bucket(3, price)', 'bucket(3, bytes)', 'bucket(2, day)', 'bucket(3, big)'],
    ],
  ],
])('pruning a %s table', (format, layouts) => {
  const site = tableSite(format, 'disk');

  it.each(layouts.map((keys, seed) => [keys, seed]))(
    'by %j keeps every row that a filter wants',
    async (partitionBy, seed) => {
      const { write, scan } = site.table();
      const rows = rowsFrom(seed);
      const size = partitionBy.length > 0 ? 8 : 2;
      for (let start = 0; start < rows.length; start += size)
        await write(fromRows(rows.slice(start, start + size), { schema: SCHEMA }), { mode: 'append', partitionBy });
      const keys = [...NAMES, 'inner'].filter((name) =>
        partitionBy.some((key) => new RegExp(`\\b${name}\\b`).test(key)),
      );
      const original = fromRows(rows, { schema: SCHEMA });
      let skipped = 0;
      for (const [turn, condition] of fc
        .sample(conditions(keys.length > 0 ? keys : [...NAMES, 'inner']), { seed, numRuns: 20 })
        .entries()) {
        // After a step, a filter is known only once the files are listed.
        const table = turn % 2 === 0 ? scan() : scan().derive({ copy: col('id') });
        const { rows: found, stats } = await withStats(table.filter(condition).select('id'), {});
        const ids = found.map(({ id }) => id).sort((left, right) => left - right);
        expect(ids, `filter ${turn}`).toEqual(await numbersIn(original.filter(condition)));
        if (turn % 5 === 0)
          expect(await numbersIn(table.filter(condition), 'id', tuned({}, { optimize: false }))).toEqual(ids);
        skipped += stats.filesSkipped;
      }
      expect(skipped).toBeGreaterThan(20);
    },
  );
});
