import { describe, expect, it } from 'vitest';
import { col, count, desc, fromRows, lit, range, rank, rowNumber, scanParquet, when } from '../../src/index.js';
import { BROADCAST, expectSame, onCluster, SKEW } from '../support/cluster.js';
import { temporaryFolder } from '../support/temporary-folder.js';

const folder = temporaryFolder();
const SMALL = { taskSize: '16KiB' };
const SHUFFLED = { ...SMALL, broadcastSize: 0 };

const rows = range(0, 6000).derive((c) => ({
  key: c.id.mul(7919).mod(500),
  hot: when(c.id.mod(10).neq(0), lit(1n)).otherwise(c.id),
  name: c.id.mod(37).cast('string'),
  maybe: when(c.id.mod(11).neq(0), c.id.mod(700)),
}));
const others = range(0, 5000).select((c) => ({ key: c.id.mul(3).mod(900), tag: c.id }));
const tasksOf = ({ stats }, name) => stats.stages.filter((stage) => name.test(stage.name)).map(({ tasks }) => tasks);

it('runs a small job as one task', async () => {
  const { stats } = await expectSame(
    rows.join(others, { on: 'key' }).groupBy('name').agg({ n: count() }).sort('name'),
    {},
    'in order',
  );
  expect(stats).toMatchObject({
    done: true,
    tasks: 1,
    retries: 0,
    rows: 24,
    files: 1,
    shuffledBytes: 0,
    isClean: true,
  });
});

describe('a join', () => {
  it.each(['inner', 'left', 'right', 'full', 'semi', 'anti'])('of the type %s is shuffled', async (type) => {
    const result = await expectSame(rows.join(others, { on: { maybe: 'key' }, type }).drop('name', 'hot'), SHUFFLED);
    expect(tasksOf(result, /^join, write/)[0]).toBeGreaterThan(1);
    expect(result.notes).not.toContain(BROADCAST);
  });

  it('broadcasts a side that measures small, whatever its input', async () => {
    const few = others.filter((c) => c.tag.mul(31).mod(1000).eq(1));
    expect((await expectSame(rows.join(few, { on: 'key', type: 'left' }), SMALL)).notes).toContain(BROADCAST);
  });

  it('splits a skewed partition, and packs the small ones', async () => {
    const result = await expectSame(
      rows.join(range(0, 3000).rename({ id: 'hot' }), { on: 'hot', type: 'left' }),
      SHUFFLED,
    );
    expect(result.notes).toContain(SKEW);
    expect(tasksOf(result, /^join/)[0]).toBeLessThan(32);
  });

  it('gives the keys of its build side to the scan of its probe side', async () => {
    const path = `${folder}/sorted.parquet`;
    await range(0, 100_000)
      .derive((c) => ({ noise: c.id.mul(2_654_435_761).mod(1_000_003) }))
      .writeParquet(path, { rowGroupSize: 5000 });
    const build = range(0, 40_000).filter((c) => c.id.mul(3).lt(9000));
    const joined = scanParquet(path).join(build, { on: 'id' });
    const { stats } = await expectSame(joined, { taskSize: '128KiB', broadcastSize: 0 });
    const probe = stats.stages.find(({ name }) => name.startsWith('scan sorted.parquet'));
    expect(probe.shuffledBytes).toBeLessThan(100_000);
  });

  it('without keys, and as of a time, gives the rows of one machine', async () => {
    await expectSame(rows.join(range(0, 3).rename({ id: 'n' }), { type: 'cross' }), SMALL);
    const quotes = others.select((c) => ({ id: c.tag.mul(2), key: c.key, tag: c.tag }));
    await expectSame(rows.joinAsOf(quotes, { on: 'id', by: 'key' }), SMALL);
    await expectSame(rows.joinAsOf(quotes.drop('key'), { on: 'id' }), SMALL);
  });

  it('for isIn keeps the order of its rows, and its nulls', async () => {
    const keys = rows.select('maybe');
    await expectSame(
      others.derive((c) => ({ known: c.key.isIn(keys) })),
      SHUFFLED,
      'in order',
    );
    await expectSame(
      others.filter((c) => c.key.isIn(keys)),
      SHUFFLED,
      'in order',
    );
  });
});

describe('a sort', () => {
  it('gives each task a range of keys, and keeps the order of equal ones', async () => {
    const result = await expectSame(rows.sort(desc('name'), 'maybe'), SMALL, 'in order');
    expect(tasksOf(result, /^sort/)[0]).toBeGreaterThan(4);
  });

  it('divides the rows of one frequent key among tasks', async () => {
    expect((await expectSame(rows.sort('hot'), SMALL, 'in order')).notes).toContain(SKEW);
  });

  it('with a limit shuffles only the first rows of each task', async () => {
    const { stats } = await expectSame(rows.sort(desc('key')).limit(10, { offset: 5 }), SMALL, 'in order');
    expect(stats.shuffledBytes).toBeLessThan(20_000);
  });
});

it.each([
  ['a limit', rows.limit(2500, { offset: 1700 })],
  ['a sample', rows.sample(0.1, { seed: 7 })],
  ['a union', rows.select('key').union(others, rows.limit(3))],
  ['a scalar', rows.filter((c) => c.key.gt(others.agg((o) => ({ mean: o.key.avg() })).scalar()))],
  ['a long list', rows.filter((c) => c.id.isIn(Array.from({ length: 3000 }, (_, n) => n * 3)))],
  ['rows in memory', fromRows([{ key: 3n }, { key: 4n }]).union(others)],
  ['describe', rows.select('key', 'name').describe().select('column', 'count', 'min', 'max')],
])('%s keeps its order', (_, pipeline) => expectSame(pipeline, SMALL, 'in order'));

const totals = rows.groupBy('key').agg((c) => ({ total: c.id.sum() }));
it.each([
  ['distinct', rows.distinct('maybe')],
  [
    'aggregates',
    rows
      .groupBy('name')
      .agg((c) => ({ n: c.key.countDistinct(), mid: c.id.median(), first: c.id.first(), ids: c.id.list() })),
  ],
  ['subtotals', rows.rollup('name', 'hot').agg({ n: count() })],
  ['a pivot', rows.groupBy('key').pivot('name', (c) => c.id.sum())],
  [
    'a step that is used twice',
    totals.join(
      totals.select((c) => ({ key: c.key.add(1), before: c.total })),
      { on: 'key' },
    ),
  ],
  [
    'windows',
    rows.derive((c) => ({
      run: c.id.sum().over({ partitionBy: 'key', orderBy: 'name' }),
      last: c.id.lag().over({ partitionBy: 'name' }),
    })),
  ],
  [
    'the top rows of groups',
    rows.derive({ place: rank().over({ partitionBy: 'name', orderBy: 'key' }) }).filter(col('place').lte(2)),
  ],
  ['set operations', rows.select('key').except(others.select('key'))],
])('%s are divided', async (_, pipeline) => {
  const { stats, notes } = await expectSame(pipeline, SHUFFLED);
  expect(stats.tasks).toBeGreaterThan(4);
  expect([...notes].filter((note) => note.startsWith('one task'))).toEqual([]);
});

it('says which step it runs as one task', async () => {
  const { notes } = await expectSame(rows.derive({ n: rowNumber().over({ orderBy: 'key' }) }), SMALL);
  expect(notes).toContain('one task, since a window over all rows cannot be divided');
});

it('draws one sample for all the tasks and uses of a pipeline', async () => {
  const some = rows.sample(0.5);
  expect(await (await onCluster(some.except(some), SHUFFLED)).rows()).toEqual([]);
});

describe('a callback', () => {
  const rate = 3;

  it.each([
    ['mapRows', rows.mapRows(({ id, name }) => ({ label: `${name}:${Number(id) * rate}` }))],
    ['deriveRows', rows.deriveRows(async ({ key }) => ({ triple: Number(key) * rate }))],
    ['filterRows', rows.filterRows(({ key }) => Number(key) % 3 === 0)],
    ['flatMapRows', rows.flatMapRows(({ id }) => (Number(id) % 2 ? [] : [{ id }, { id: -id }]))],
    ['mapBatches', rows.mapBatches((batch) => batch.select(['id', 'name']))],
  ])('of %s runs in every task', async (_, pipeline) => {
    expect((await expectSame(pipeline, SMALL, 'in order')).stats.stages.at(-1).tasks).toBeGreaterThan(1);
  });

  it('gives every task the columns that planning has found', async () => {
    // The last tasks see only nulls.
    await expectSame(
      rows.mapRows(({ id }) => ({ id, early: id < 100 ? 'yes' : null })).sort(desc('id')),
      SMALL,
      'in order',
    );
  });

  it('gives every task those columns, even if no later step uses them', async () => {
    const sparse = ({ id }) => ({ id, note: id === 0 || id > 11_000 ? 'yes' : null });
    await expectSame(range(0, 12_000).mapRows(sparse).agg({ n: count() }), { taskSize: 48_000 });
  });

  it('before a limit runs in no more tasks than seem needed', async () => {
    const early = ({ id }) => id < 20_000 || Promise.reject(new Error('Too far.'));
    await expectSame(range(0, 45_000).filterRows(early).limit(5001), { taskSize: 40_000 }, 'in order');
  });

  it('runs after a shuffle and before another', async () => {
    await expectSame(
      totals
        .mapRows(({ key, total }) => ({ odd: Number(key) % 2 === 1, total }))
        .groupBy('odd')
        .agg((c) => ({ total: c.total.sum() })),
      SMALL,
    );
  });

  it('of pipe gets all rows in one task', async () => {
    async function* firstRow(batches) {
      for await (const batch of batches) return yield batch.slice(0, 1);
    }
    expect((await expectSame(rows.pipe(firstRow), SMALL)).notes).toContain('one task, since pipe() cannot be divided');
  });
});

it('spills within the budget of its worker', async () => {
  const large = range(0, 1_500_000)
    .derive((c) => ({ key: c.id.mul(7919).mod(1_000_003) }))
    .sort('key');
  const { stats, table } = await onCluster(large, { taskSize: '8MiB' }, { memory: '8MiB' });
  expect(stats.spilledBytes).toBeGreaterThan(0);
  expect(stats.peakMemory).toBeLessThanOrEqual(8 * 2 ** 20);
  expect(table.getChild('id').toArray()).toEqual((await large.toTable()).getChild('id').toArray());
});
