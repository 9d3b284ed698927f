// Conditions that a join answers without comparing every pair. DuckDB is asked for a filtered product.
import { describe, expect, test } from 'vitest';
import { col, count, type Pipeline, range } from '../../../src/index.js';
import { generated } from '../../ops/tables.js';
import { query } from '../../oracle/duckdb.js';
import { SETTINGS, tuned } from '../../support/settings.js';
import { withStats } from '../../support/stats.js';

const columns = (seed: number): string => {
  const value = (salt: number, size: number) =>
    `nullif((hash(id + ${1000 * (seed + salt)}) % ${size + 1})::integer, ${size})`;
  const [a, b] = [`(${value(1, 30)} - 10)`, `(${value(2, 30)} - 10)`];
  return `${value(0, 4)} as k, ${a} as a, ${b} as b, ${a} + ${value(3, 6)} as z,
    case ${a} when 19 then 9223372036854775807 when -10 then -9223372036854775808 else ${a} end::bigint as big,
    case ${b} when 19 then 'nan' when 18 then 'inf' when 1 then '-0' else (${b} / 2)::varchar end::double as f,
    'a long shared prefix ' || ${a} as s, (${b} * 1e19::hugeint)::decimal(38, 2) as d`;
};
const tables = {
  few: await generated('range_few', 60, columns(10)),
  many: await generated('range_many', 110, columns(20)),
};

const CONDITIONS = {
  'l.a >= r.a and l.a < r.z': (l, r) => l.a.gte(r.a).and(l.a.lt(r.z)),
  'l.a <= r.z and r.a <= l.z': (l, r) => l.a.lte(r.z).and(r.a.lte(l.z)),
  'l.a < r.a and l.b < r.b': (l, r) => l.a.lt(r.a).and(l.b.lt(r.b)),
  'l.big > r.big and l.big >= r.big': (l, r) => l.big.gt(r.big).and(l.big.gte(r.big)),
  'l.big <= r.big and l.f > r.f': (l, r) => l.big.lte(r.big).and(l.f.gt(r.f)),
  'l.f <= r.f': (l, r) => l.f.lte(r.f),
  'l.s > r.s and l.d <= r.d': (l, r) => l.s.gt(r.s).and(l.d.lte(r.d)),
  'l.big < r.f': (l, r) => l.big.lt(r.f),
  'l.k = r.k and l.a > r.b': (l, r) => l.k.eq(r.k).and(l.a.gt(r.b)),
  'l.k = r.k and l.a between r.a and r.z and l.b <> r.b': (l, r) =>
    l.k.eq(r.k).and(l.a.between(r.a, r.z)).and(l.b.neq(r.b)),
  'abs(l.a - r.b) < 2 and l.z - r.z >= 3': (l, r) => l.a.sub(r.b).abs().lt(2).and(l.z.sub(r.z).gte(3)),
  // The limit overflows only in rows for which the condition does not need it.
  'l.a < r.a and r.a < 19 and l.big < r.big::hugeint + 5': (l, r) =>
    l.a
      .lt(r.a)
      .and(r.a.lt(19))
      .and(l.big.lt(r.big.add(5))),
  'l.k is not distinct from r.k and l.s is not distinct from r.s': (l, r) =>
    l.k
      .eq(r.k)
      .or(l.k.isNull().and(r.k.isNull()))
      .and(r.s.isNull().and(l.s.isNull()).or(l.s.eq(r.s))),
  'l.big is not distinct from r.a': (l, r) => l.big.eq(r.a).or(l.big.isNull().and(r.a.isNull())),
};
const TYPES = ['inner', 'left', 'right', 'full', 'semi', 'anti'] as const;

async function expectedOf(left: string, right: string, sql: string) {
  const ids = async (name: string) => (await query(`select id from range_${name}`)).map(([id]) => id);
  const pairs = await query(
    `select l.id, r.id as other from range_${left} as l, range_${right} as r where coalesce(${sql}, false)`,
  );
  const lefts = await ids(left);
  const hasMatch = (id) => pairs.some(([own]) => own === id);
  const inner = pairs.map(([id, other]) => `${id},${other}`);
  const leftAlone = lefts.filter((id) => !hasMatch(id)).map((id) => `${id},`);
  const rightAlone = (await ids(right)).filter((id) => !pairs.some(([, other]) => other === id)).map((id) => `,${id}`);
  return {
    inner,
    left: [...inner, ...leftAlone],
    right: [...inner, ...rightAlone],
    full: [...inner, ...leftAlone, ...rightAlone],
    semi: lefts.filter(hasMatch).map(String),
    anti: lefts.filter((id) => !hasMatch(id)).map(String),
  };
}

describe.each(Object.entries(CONDITIONS).map((entry, place) => [...entry, place] as const))(
  '%s',
  (sql, where, place) => {
    // The smaller side is built.
    test.each([
      ['few', 'many'],
      ['many', 'few'],
    ] as const)('of %s rows and %s', async (left, right) => {
      const expected = await expectedOf(left, right, sql);
      expect(expected.inner.length).toBeGreaterThan(0);
      const settings = Object.entries(SETTINGS);
      for (const [turn, type] of TYPES.entries()) {
        const joined = tables[left].join(tables[right], { type, where });
        const shown = type === 'semi' || type === 'anti' ? joined.select('id') : joined.select('id', 'id_right');
        const [name, options] = settings[(place + turn + left.length) % settings.length]!;
        const lines = (await shown.toArray(options)).map((row) => Object.values(row).join());
        expect(lines.sort(), `${type}, ${name}`).toEqual(expected[type].toSorted());
      }
    });
  },
);

test('a limit that overflows for a pair still fails the run', async () => {
  const joined = tables.many.join(tables.few, { where: (l, r) => l.big.add(5).gt(r.big) });
  await expect(joined.count()).rejects.toMatchObject({ code: 'OVERFLOW' });
});

// Comparing every pair of these would take a minute or more.
describe('large sides', () => {
  const ROWS = 100_000;
  const rows = (size: number): Pipeline => range(0, size).derive({ end: col('id').add(2), key: col('id').mod(2) });
  const counted = (joined: Pipeline): Pipeline => joined.agg({ rows: count() });

  test.each([
    ['overlapping intervals', 'inner', (l, r) => l.id.lt(r.end).and(r.id.lt(l.end)), 3 * ROWS - 1],
    ['a band with a key', 'left', (l, r) => l.key.eq(r.key).and(l.id.sub(r.id).between(0, 2)), 2 * ROWS - 2],
    ['one inequality', 'semi', (l, r) => l.id.gt(r.end), ROWS - 3],
  ] as const)('meet on %s', async (_, type, where, expected) => {
    expect(await counted(rows(ROWS).join(rows(ROWS + 1), { type, where })).toArray()).toEqual([{ rows: expected }]);
  });

  test('meet on a null-safe key', async () => {
    const side = range(0, ROWS).select((c) => ({ k: c.id.mod(c.id).add(c.id) }));
    const joined = side.join(side, { where: (l, r) => l.k.eq(r.k).or(l.k.isNull().and(r.k.isNull())) });
    expect(await joined.count()).toBe(ROWS);
  });

  test('meet on a range when the build side spills', async () => {
    const joined = rows(ROWS).join(rows(ROWS), { type: 'full', where: (l, r) => l.id.gt(r.id).and(l.id.lt(r.end)) });
    const result = await withStats(counted(joined), tuned({ threads: 1 }, { allowance: 2 ** 23 }));
    expect(result.rows).toEqual([{ rows: ROWS + 1 }]);
    expect(result.total('join build', 'spilledBytes')).toBeGreaterThan(0);
  });
});
