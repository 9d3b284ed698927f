import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { openDuckDB } from '../../../../bench/duckdb.js';
import { col, scanParquet } from '../../../../src/index.js';
import { indexedFile } from '../../../support/indexed-parquet.js';
import { sequence } from '../../../support/numbered-files.js';
import { buildParquet, int32s, leaf, TYPE, thrift } from '../../../support/parquet-builder.js';
import { tuned } from '../../../support/settings.js';
import { temporaryFolder } from '../../../support/temporary-folder.js';
import { expectFailure, rowsOf, statsOf } from '../reading.js';

const folder = temporaryFolder();
const UNOPTIMISED = tuned({ threads: 1 }, { optimize: false });

/** The stats of a run, once its rows are seen to be those of a run that skips nothing. */
async function skipping(pipeline, options = {}) {
  const [on, off] = [await statsOf(pipeline, options), await statsOf(pipeline, UNOPTIMISED)];
  expect(on.result).toEqual(off.result);
  expect(off.rowGroupsSkipped).toBe(0);
  return on;
}

describe('random conditions on random files', () => {
  const VALUES = {
    n: [-5, 0, 1, 256, 70_000],
    f: [-Infinity, -1.5, -0, 0, 2, Infinity, Number.NaN],
    u: [0n, 7n, 2n ** 63n - 1n, 2n ** 63n, 2n ** 64n - 1n],
    t: ['', 'a', 'abc', 'abd', 'é', '\uff5e\uff5e\uff5e', '😀😀😀', '😀😁'],
  };
  const [ROWS, RUNS] = [120, 16];
  const oneOf = (values) => fc.constantFrom(...values);
  /** Runs of one value, so that pages differ and some have only nulls. */
  const clustered = (value) =>
    fc
      .array(fc.tuple(value, fc.integer({ min: 1, max: 25 })), { minLength: 8, maxLength: 12 })
      .map((runs) => runs.flatMap(([item, length]) => Array(length).fill(item)));
  const nullable = (values) => oneOf([null, ...values]);
  const KINDS = { id: 'required', n: 'int', f: 'double', u: 'uint64', t: 'text', s: 'struct', l: 'list' };
  const layout = (kind) =>
    fc.record({ kind: fc.constant(kind), pageRows: fc.integer({ min: 3, max: 17 }), codedPages: oneOf([0, 2, 99]) });
  const files = fc
    .record({
      columns: fc.record(Object.fromEntries(Object.entries(KINDS).map(([name, kind]) => [name, layout(kind)]))),
      groupRows: oneOf([40, 61, ROWS]),
      data: fc.record({
        ...Object.fromEntries(Object.entries(VALUES).map(([name, values]) => [name, clustered(nullable(values))])),
        s: clustered(fc.option(fc.record({ a: nullable(VALUES.n) }))),
        l: fc.array(fc.option(fc.array(nullable(VALUES.n), { maxLength: 3 })), { minLength: 7 }),
      }),
    })
    .map(({ data, ...shape }) => {
      const cell = (row) => Object.entries(data).map(([name, values]) => [name, values[row % values.length]]);
      return indexedFile({ ...shape, rows: sequence(ROWS).map((id) => ({ id, ...Object.fromEntries(cell(id)) })) });
    });

  const subjects = [
    ...Object.entries(VALUES).map(([name, values]) => [col(name), values]),
    [col('s').field('a'), VALUES.n],
    [col('id'), sequence(ROWS)],
    [col('row'), sequence(ROWS + 2, -1)],
  ];
  const tests = subjects.map(([subject, values]) =>
    fc.oneof(
      fc
        .tuple(oneOf(['eq', 'eq', 'neq', 'lt', 'lte', 'gt', 'gte']), oneOf(values))
        .map(([how, to]) => subject[how](to)),
      fc.array(nullable(values), { minLength: 1, maxLength: 3 }).map((list) => subject.isIn(list)),
      fc.constant(subject.isNull()),
    ),
  );
  const test = fc.tuple(fc.oneof(...tests), oneOf([false, false, true])).map(([it, not]) => (not ? it.not() : it));
  const joined = fc.tuple(test, oneOf(['and', 'or']), test).map(([left, how, right]) => left[how](right));
  const conditions = fc.array(
    fc.oneof(
      test,
      joined,
      joined.map((it) => it.not()),
    ),
    { minLength: 6, maxLength: 6 },
  );

  const searches = fc.oneof(
    ...Object.entries(VALUES).map(([name, values]) =>
      fc.array(oneOf(values), { minLength: 1, maxLength: 2 }).map((list) => col(name).isIn(list)),
    ),
  );

  it('give the same rows with skipping on and off', async () => {
    const seen = { rowGroupsSkipped: 0, pagesSkipped: 0 };
    const property = fc.asyncProperty(files, conditions, oneOf([5, 1000]), async ({ bytes }, all, batchRows) => {
      for (const condition of all) {
        const pipeline = scanParquet(bytes, { rowIndexColumn: 'row' }).filter(condition);
        const stats = await skipping(pipeline, tuned({ threads: 1 }, { batchRows }));
        seen.rowGroupsSkipped += stats.rowGroupsSkipped;
        seen.pagesSkipped += stats.pagesSkipped;
      }
    });
    await fc.assert(property, { seed: 3, numRuns: RUNS });
    expect(seen.rowGroupsSkipped).toBeGreaterThan(30);
    expect(seen.pagesSkipped).toBeGreaterThan(1000);
  });

  it("give the same rows with and without our writer's bloom filters", async () => {
    const skipped = [0, 0];
    const property = fc.asyncProperty(files, fc.array(searches, { minLength: 6, maxLength: 6 }), async (file, all) => {
      const paths = ['plain', 'filtered'].map((name) => join(folder, `${name}.parquet`));
      for (const [at, bloomFilters] of [[], Object.keys(VALUES)].entries())
        await scanParquet(file.bytes).writeParquet(paths[at], { rowGroupSize: 40, bloomFilters });
      for (const condition of all) {
        const expected = await scanParquet(file.bytes).filter(condition).toArray(UNOPTIMISED);
        for (const [at, path] of paths.entries()) {
          const { result, rowGroupsSkipped } = await statsOf(scanParquet(path).filter(condition));
          expect(result).toEqual(expected);
          skipped[at] += rowGroupsSkipped;
        }
      }
    });
    await fc.assert(property, { seed: 4, numRuns: RUNS / 4 });
    expect(Math.min(...skipped)).toBeGreaterThan(10);
  });
});

describe('the page index', () => {
  const rows = sequence(100).map((id) => ({
    id,
    n: id < 30 ? null : id,
    s: id % 7 === 0 ? null : { a: id },
    l: sequence(id % 4, id),
  }));
  const file = (spoil?, name = 'id') => {
    const columns = {
      id: { kind: 'required', pageRows: 10 },
      n: { kind: 'int', pageRows: 10, codedPages: 5 },
      s: { kind: 'struct', pageRows: 20 },
      l: { kind: 'list', pageRows: 25 },
    };
    columns[name].spoil = spoil;
    return scanParquet(indexedFile({ columns, rows, groupRows: 100 }).bytes, { rowIndexColumn: 'row' });
  };

  // The filter's own columns are decoded for every row that the index leaves, so only the index can skip their pages.
  it.each([
    ['id', col('id').eq(55), 9],
    ['id', col('id').isIn([5, 95]), 8],
    ['id', col('id').gte(15).and(col('id').lt(35)), 7],
    ['n', col('n').isNull(), 7],
    ['n', col('n').isNull().not(), 3],
    ['s', col('s').field('a').gt(85), 4],
  ])('skips pages of %s: case %#', async (name, condition, pagesSkipped) => {
    expect(await skipping(file().filter(condition).select(name))).toMatchObject({ pagesSkipped });
  });

  it('finds the rows of every column under every setting', async () => {
    const found = await rowsOf(
      file()
        .filter(col('id').eq(33).or(col('n').eq(77)))
        .drop('row'),
    );
    expect(found).toEqual([rows[33], rows[77]]);
  });

  it('goes straight to a row by its index', async () => {
    const { result, pagesSkipped } = await skipping(file().filter(col('row').eq(62)).select('l'));
    expect({ result, pagesSkipped }).toEqual({ result: [{ l: [62, 63] }], pagesSkipped: 3 });
  });

  it.each<[string, (index) => unknown]>([
    [
      'null pages in a required column',
      ({ columns }) => Object.assign(columns, { 1: Array(10).fill(true), 5: undefined }),
    ],
    ['a negative count', ({ columns }) => columns[5].fill(-1n)],
    ['a list that is too short', ({ columns }) => columns[2].pop()],
    ['bounds the wrong way round', ({ columns }) => Object.assign(columns, { 2: columns[3], 3: columns[2] })],
    ["bounds outside the chunk's", ({ columns }) => [2, 3].map((id) => columns[id].fill(int32s(500)))],
    [
      'a missing page',
      ({ offsets, columns }) => [offsets[1], ...[1, 2, 3, 5].map((id) => columns[id])].map((list) => list.splice(5, 1)),
    ],
    ['rows that go back', ({ offsets }) => Object.assign(offsets[1][5], { 3: 5n })],
    ['rows past the end', ({ offsets }) => Object.assign(offsets[1][9], { 3: 100n })],
    ['pages in the wrong place', ({ offsets }) => offsets[1].map((page) => page[1]++)],
    ['fields of the wrong type', ({ offsets }) => Object.assign(offsets, { 1: 'pages' })],
  ])('is ignored if it has %s', async (_, spoil) => {
    const stats = await statsOf(file(spoil).filter(col('id').eq(55)).select('id'));
    expect(stats).toMatchObject({ result: [{ id: 55 }], pagesSkipped: 0 });
  });

  it('is ignored if a null page has values by its count', async () => {
    const pipeline = file(({ columns }) => columns[1].fill(true), 'n').filter(col('n').eq(55));
    expect(await statsOf(pipeline.select('n'))).toMatchObject({ result: [{ n: 55 }], pagesSkipped: 0 });
  });

  it('is an error where only a page can show it to be false', async () => {
    const pipeline = file(({ offsets }) => offsets[1][5][3]++, 'n').filter(col('id').eq(55));
    await expectFailure(pipeline, 'CORRUPT_DATA', /column "n": a page does not have the rows that the offset index/);
  });
});

describe('dictionaries', () => {
  // Every row group has the same bounds, and one value of its own between them.
  const rows = sequence(600).map((id) => {
    const own = Math.floor(id / 100);
    const pick = (low, middle, high) => (id % 100 === 99 ? middle : id % 2 === 0 ? low : high);
    return {
      id,
      t: pick('a', `é${own}`, '😀'),
      u: pick(1n, 2n ** 63n + BigInt(own), 2n ** 64n - 1n),
      f: pick(-9, own || -0, 9),
    };
  });
  const file = (codedPages) => {
    const coded = (kind) => ({ kind, pageRows: 50, codedPages });
    const columns = {
      id: { kind: 'required', pageRows: 50 },
      t: coded('text'),
      u: coded('uint64'),
      f: coded('double'),
    };
    return scanParquet(indexedFile({ columns, rows, groupRows: 100, pageIndex: false }).bytes);
  };

  it.each([
    [col('t').eq('é2'), [299]],
    [col('t').eq('é'), []],
    [col('u').isIn([2n ** 63n + 1n, 2n ** 63n + 5n, 3n]), [199, 599]],
    [col('f').eq(0), [99]],
    [col('f').neq(3).not().or(col('t').eq('é4')), [399, 499]],
  ])('rule out row groups: case %#', async (condition, ids) => {
    const { result, rowGroupsRead } = await skipping(file(2).filter(condition));
    expect({ ids: result.map(({ id }) => id), rowGroupsRead }).toEqual({ ids, rowGroupsRead: ids.length });
  });

  it('rule out nothing once a chunk has fallen back', async () => {
    const stats = await skipping(file(1).filter(col('t').eq('é2')).select('id'));
    expect(stats).toMatchObject({ result: [{ id: 299 }], rowGroupsSkipped: 0 });
  });
});

describe('a bloom filter', () => {
  const HEADER = { 1: 64, 2: { 1: {} }, 3: { 1: {} }, 4: { 1: {} } };
  const rows = sequence(90).map((id) => ({ x: id === 45 ? 5 : 9 * (id % 2) }));
  /** Every bit is set for the row group that has a 5, and none for the others. */
  async function rowGroupsSkipped(header, lengthOf) {
    const bloomFilter = (values) => {
      const bytes = Buffer.concat([thrift({ ...HEADER, ...header }), Buffer.alloc(64, values.includes(5) ? 255 : 0)]);
      return { bytes, length: lengthOf(bytes.length) };
    };
    const { bytes } = indexedFile({ columns: { x: { kind: 'int', pageRows: 30, bloomFilter } }, rows, groupRows: 30 });
    const stats = await statsOf(scanParquet(bytes).filter(col('x').eq(5)));
    expect(stats.result).toEqual([{ x: 5 }]);
    return stats.rowGroupsSkipped;
  }
  const exact = (length) => length;

  it.each([
    ['its length in the footer', {}, exact, 2],
    ['no length in the footer', {}, () => undefined, 2],
    ['another length in the footer', {}, (length) => length - 32, 0],
    ['a size that passes the end of the file', { 1: 2 ** 30 }, () => undefined, 0],
    ['a part of a block', { 1: 48 }, () => undefined, 0],
    ['an unknown hash', { 3: { 2: {} } }, exact, 0],
  ])('with %s', async (_, header, lengthOf, skipped) => {
    expect(await rowGroupsSkipped(header, lengthOf)).toBe(skipped);
  });
});

it("our writer's bloom filters rule out row groups that nothing else can", async () => {
  const rows = sequence(4000).map((id) => ({ x: `key ${(id * 7919) % 4001}` }));
  const { bytes } = indexedFile({ columns: { x: { kind: 'text', pageRows: 1000 } }, rows, groupRows: 4000 });
  const skipped: number[] = [];
  for (const bloomFilters of [[], ['x']]) {
    const path = join(folder, 'keys.parquet');
    await scanParquet(bytes).writeParquet(path, { rowGroupSize: 1000, bloomFilters });
    const { result, rowGroupsSkipped } = await statsOf(scanParquet(path).filter(col('x').eq(rows[2500]!.x)));
    expect(result).toEqual([rows[2500]]);
    skipped.push(rowGroupsSkipped);
  }
  expect(skipped).toEqual([0, 3]);
});

describe("DuckDB's bloom filters", async () => {
  const path = join(folder, 'bloom.parquet');
  // `v` is 0 or 100 in every row group, but for one row, in which it is 10 plus the row group's number.
  const CASES = {
    int8: ['(v - 50)::TINYINT', -37],
    uint32: ['(v + 4000000000)::UINTEGER', 4_000_000_013],
    uint64: ['(v + 18000000000000000000)::UBIGINT', 18_000_000_000_000_000_013n],
    float32: ['(v / 4)::FLOAT', 3.25],
    zero: ['(-((v - 13)::DOUBLE))', 0],
    decimal: ['(v / 4 - 20)::DECIMAL(12, 2)', -16.75],
    date: ["DATE '2020-01-01' + v::INTEGER", '2020-01-14'],
    timestamp: ["(TIMESTAMP '2020-01-01' + to_seconds(v))::TIMESTAMP_MS", '2020-01-01T00:00:13'],
    text: ["repeat('é', 20) || lpad(v::VARCHAR, 3, '0')", `${'é'.repeat(20)}013`],
    uuid: [
      "('00000000-0000-0000-0000-000000000' || lpad(v::VARCHAR, 3, '0'))::UUID",
      '00000000-0000-0000-0000-000000000013',
    ],
  };
  const { connection, close } = await openDuckDB({ threads: '1' });
  const columns = Object.entries(CASES).map(([name, [sql]]) => `${sql} AS "${name}"`);
  await connection.run(`COPY (
    SELECT i::INTEGER AS id, ${columns}, {'a': v} AS s
    FROM (SELECT i, CASE WHEN i % 2048 = 7 THEN 10 + i // 2048 ELSE i % 2 * 100 END AS v FROM range(6 * 2048) AS t(i))
  ) TO '${path}' (FORMAT parquet, ROW_GROUP_SIZE 2048)`);
  const filters = await connection.runAndReadAll(`FROM parquet_metadata('${path}') WHERE bloom_filter_offset IS NULL`);
  close();
  const expectOneRowGroup = async (condition, options = {}) => {
    const stats = await statsOf(scanParquet(path, options).filter(condition).select('id'));
    expect(stats).toMatchObject({ result: [{ id: 3 * 2048 + 7 }], rowGroupsRead: 1, rowGroupsSkipped: 5 });
  };

  it('are there for all but the ids', () => {
    expect(new Set(filters.getRowObjectsJS().map((row) => row.path_in_schema))).toEqual(new Set(['id']));
  });

  it.each(Object.entries(CASES))('rule out row groups by %s', (name, [, value]) =>
    expectOneRowGroup(col(name).eq(value)),
  );

  it('serve lists, and fields of structs', () => expectOneRowGroup(col('s').field('a').isIn([13, 55, null])));

  it.each([
    ['int8', 'float64'],
    ['int8', 'decimal(9,3)'],
    ['float32', 'float64'],
    ['decimal', 'decimal(30,5)'],
    ['timestamp', 'timestamp(ns,local)'],
  ])('serve %s read as %s', (name, type) =>
    expectOneRowGroup(col(name).eq(CASES[name][1]), { schema: { id: 'int32', [name]: type } }),
  );
});

it('counts trillions of rows from the footer', async () => {
  const rows = 5e9;
  const rowGroups = sequence(400).map(() => ({ rows, chunks: [{ pages: [], details: { 5: BigInt(rows) } }] }));
  expect(await scanParquet(buildParquet({ schema: [leaf('x', TYPE.INT32)], rowGroups })).count()).toBe(2e12);
});
