import { describe, expect, it } from 'vitest';
import { col, count, fromRows, lit, range, scanCsv, writeAll } from '../../../src/index.js';
import { failure } from '../../support/output.js';
import { SETTINGS } from '../../support/settings.js';
import { withStats } from '../../support/stats.js';
import { canonical, EVERY_TYPE, everyType } from './rows.js';
import { numbersIn, tableSite, upTo } from './tables.js';

const ids = (...values) =>
  fromRows(
    values.map((id) => ({ id, part: `p${id % 3}` })),
    { schema: { id: 'int32', part: 'string' } },
  );
const APPEND = { mode: 'append' };

/** Rows that do something once they are asked for, which is after their write has loaded its table. */
function during(action, ...values) {
  async function* rows() {
    await action();
    yield* await ids(...values).toArray();
  }
  return fromRows(rows(), { schema: { id: 'int32', part: 'string' } });
}

describe.each([
  ['delta', 'disk'],
  ['delta', 'S3'],
  ['iceberg', 'disk'],
  ['iceberg', 'S3'],
])('a %s table on %s', (format, store) => {
  const site = tableSite(format, store);

  it('keeps values of every type', async () => {
    const { write, scan } = site.table();
    const stats = await write(everyType(), SETTINGS['workers only']);
    const rows = await scan({ schema: EVERY_TYPE }).toArray();
    expect(canonical(rows)).toEqual(canonical(await everyType().toArray()));
    expect(stats).toMatchObject({
      rows: rows.length,
      files: [{ rows: rows.length, path: expect.stringMatching(/\.parquet$/) }],
    });
  });

  it('follows each mode, and keeps its earlier versions', async () => {
    const { write, scan } = site.table();
    await write(ids(0, 1, 2), { partitionBy: 'part' });
    await expect(write(ids(9))).rejects.toThrow(failure('ALREADY_EXISTS', /Set mode to/));
    await write(ids(3, 4), APPEND);
    expect((await scan().toArray()).map(({ id }) => id)).toEqual([0, 1, 2, 3, 4]);
    await write(ids(7), { mode: 'overwritePartitions' });
    expect(await numbersIn(scan())).toEqual([0, 2, 3, 7]);
    await write(ids(), { mode: 'overwritePartitions' });
    expect(await scan().count()).toBe(4);
    const { stats } = await withStats(scan().filter(col('part').eq('p0')), {});
    expect(stats).toMatchObject({ rows: 2, filesRead: 2, filesSkipped: 2 });
    await write(ids(8), { mode: 'overwrite' });
    expect(await scan().toArray()).toEqual([{ id: 8, part: 'p2' }]);
    await write(ids(), { mode: 'overwrite' });
    expect(await scan().toArray()).toEqual([]);
    await write(ids(5));
    expect(await numbersIn(scan({ timestamp: new Date(Date.now() + 1000) }))).toEqual([5]);
  });

  it('takes every append that races, also to create it', async () => {
    const { write, scan } = site.table();
    await Promise.all(upTo(5).map((id) => write(ids(id), APPEND)));
    expect(await numbersIn(scan())).toEqual(upTo(5));
  });

  it('refuses to rewrite rows that have changed since they were read, and leaves no file', async () => {
    const { write, scan, files } = site.table();
    await write(ids(1, 2));
    let before;
    const other = async () => {
      await write(ids(3), APPEND);
      before = files();
    };
    await expect(write(scan().union(during(other, 4)), { mode: 'overwrite' })).rejects.toThrow(
      failure('CONFLICT', /had read it/),
    );
    expect(files()).toEqual(before);
    await write(scan().union(ids(4)), { mode: 'overwrite' });
    expect(await numbersIn(scan())).toEqual([1, 2, 3, 4]);
  });

  it('makes a transaction once', async () => {
    const { write, scan, files } = site.table();
    const once = (rows, version, mode = 'append') => write(rows, { mode, transaction: { appId: 'nightly', version } });
    await once(ids(1), 1, 'error');
    const unread = fromRows({ [Symbol.iterator]: () => expect.unreachable() });
    expect(await once(unread, 1, 'error')).toMatchObject({ rows: 0, files: [] });
    const racing = await Promise.all([once(ids(2), 2n), once(ids(2), 2)]);
    expect(racing.flatMap((stats) => stats.files)).toHaveLength(1);
    await once(ids(0), 1);
    expect(await numbersIn(scan())).toEqual([1, 2]);
    expect(files().filter((path) => path.endsWith('.parquet'))).toHaveLength(2);
  });
});

describe.each(['delta', 'iceberg'])('a write to a %s table', (format) => {
  const site = tableSite(format, 'disk');

  it('fits columns by name, and fills those that are missing', async () => {
    const { write, scan } = site.table();
    const schema = {
      id: 'int64',
      price: 'decimal(9,2)',
      ratio: 'float32',
      user: { name: 'string', age: 'int32' },
      note: 'string',
    };
    await write(fromRows([], { schema }));
    await write(fromRows([{ user: { age: 3 }, ratio: 0.1, PRICE: 19.99, id: 1 }]), APPEND);
    expect(await scan().toArray()).toEqual([
      { id: 1n, price: '19.99', ratio: Math.fround(0.1), user: { name: null, age: 3 }, note: null },
    ]);
  });

  it('takes a blank column of a CSV file for nulls', async () => {
    const { write, scan } = site.table();
    await write(ids());
    await write(scanCsv(Buffer.from('id,part\n,p1\n')), APPEND);
    expect(await scan().toArray()).toEqual([{ id: null, part: 'p1' }]);
  });

  it('does not wipe the columns and fields that a rewrite has left out', async () => {
    const { write, scan } = site.table();
    await write(fromRows([{ id: 1, user: { name: 'Ann', age: 3 } }]));
    const rewrite = (rows) => write(rows, { mode: 'overwrite' });
    await expect(rewrite(scan({ schema: { id: 'float64' } }))).rejects.toThrow(
      failure('SCHEMA_MISMATCH', /lack "user"/),
    );
    await expect(rewrite(scan({ schema: { id: 'float64', user: { name: 'string' } } }))).rejects.toThrow(
      /lack "user\.age"/,
    );
    await rewrite(scan().derive({ user: lit(null) }));
    expect(await scan().toArray()).toEqual([{ id: 1, user: null }]);
  });

  it.each([
    [{ id: 1, prat: 'a' }, 'SCHEMA_MISMATCH', /"prat", which the table does not\. Did you mean "part"/],
    [{ id: 'one' }, 'SCHEMA_MISMATCH', /cannot store the text 'one' in column "id" \(int32\)/],
    [{ id: true }, 'SCHEMA_MISMATCH', /Cannot store id \(bool\) as int32/],
    [{ id: 1.5 }, 'INVALID_VALUE', /cannot store 1\.5 in column "id" \(int32\) without loss/],
    [{ id: 2 ** 40 }, 'INVALID_VALUE', /without loss/],
  ])('refuses the row %o, and changes nothing', async (row, code, message) => {
    const { write, files } = site.table();
    await write(ids(1));
    const before = files();
    await expect(write(fromRows([row]), APPEND)).rejects.toThrow(failure(code, message));
    expect(files()).toEqual(before);
  });

  it('refuses options and columns that a table cannot have, and creates nothing', async () => {
    const { write, scan } = site.table();
    const refused = (rows, options, code, message) =>
      expect(write(rows, options)).rejects.toThrow(failure(code, message));
    await refused(ids(1), { partitionBy: 'prat' }, 'INVALID_PLAN', /Did you mean "part"/);
    await refused(ids(1).derive({ more: 1 }), { partitionBy: ['part', 'part'] }, 'INVALID_PLAN', /twice/);
    await refused(ids(1), { mode: 'overwritePartitions' }, 'INVALID_PLAN', /needs a table with partitions/);
    await refused(ids(1), { transaction: { appId: 'a' } }, 'INVALID_PLAN', /transaction must be/);
    await refused(ids(1).derive({ none: lit(null) }), {}, 'UNSUPPORTED', /"none".*Cast it/);
    await refused(ids(1).derive({ ID: col('id') }), {}, 'INVALID_PLAN', /letter case/);
    await expect(scan().count()).rejects.toMatchObject({ code: 'NOT_FOUND' });
    await write(ids(1));
    await refused(ids(1), { ...APPEND, partitionBy: 'part' }, 'SCHEMA_MISMATCH', /has no partitions/);
  });

  it('leaves nothing after a failure or an abort', async () => {
    const { write, scan, files } = site.table();
    const small = { maxFileSize: '4KiB', ...SETTINGS['a tiny budget, unoptimised'] };
    const failing = range(0, 5000).mapRows(({ id }) => (id < 4500 ? { id } : expect.unreachable('late')));
    await expect(write(failing, small)).rejects.toThrow('late');
    const controller = new AbortController();
    await expect(
      write(
        during(() => controller.abort('stop'), 1),
        { signal: controller.signal },
      ),
    ).rejects.toBe('stop');
    expect(files()).toEqual([]);
    expect((await write(range(0, 5000), small)).files.length).toBeGreaterThan(3);
    expect(await numbersIn(scan())).toEqual(upTo(5000));
  });

  it('conflicts only where it has read what it replaces', async () => {
    const { write, scan } = site.table();
    await write(ids(1));
    const overwrite = { mode: 'overwrite' };
    await write(
      during(() => write(ids(2), APPEND), 3),
      overwrite,
    );
    await write(scan().union(during(() => write(ids(4), APPEND), 5)), APPEND);
    expect(await numbersIn(scan())).toEqual([3, 3, 4, 5]);

    await using cached = await scan().cache();
    await write(ids(6), APPEND);
    await expect(write(cached, overwrite)).rejects.toMatchObject({ code: 'CONFLICT' });
    const merged = scan()
      .distinct()
      .merge(
        during(() => write(ids(7), APPEND), 8),
        { on: 'id', notMatched: [{ insert: (row) => ({ id: row.id, part: row.part }) }] },
      );
    await expect(write(merged, overwrite)).rejects.toMatchObject({ code: 'CONFLICT' });
    expect(await numbersIn(scan())).toEqual([3, 3, 4, 5, 6, 7]);
  });

  it('conflicts with a table that another has created with other columns', async () => {
    const { write, scan } = site.table();
    const late = range(0, 1).filterRows(async () => (await write(ids(1))).rows > 0);
    await expect(write(late, APPEND)).rejects.toThrow(failure('CONFLICT', /created with other columns/));
    expect(await scan().toArray()).toEqual([{ id: 1, part: 'p1' }]);
  });

  it('commits in writeAll only once every output is ready', async () => {
    const [first, second] = [site.table(), site.table()];
    const rows = ids(1, 2, 3);
    const totals = rows.groupBy('part').agg({ orders: count() });
    const { files } = await writeAll([first.output(rows, { partitionBy: 'part' }), second.output(totals)]);
    expect(files.map((file) => file.rows)).toEqual([1, 1, 1, 3]);
    const unfit = second.output(totals.derive({ orders: col('orders').div(2) }), APPEND);
    await expect(writeAll([first.output(rows, APPEND), unfit])).rejects.toMatchObject({ code: 'INVALID_VALUE' });
    expect([await first.scan().count(), await second.scan().count()]).toEqual([3, 3]);
    await expect(writeAll([first.output(rows), first.output(rows)])).rejects.toThrow(/Two outputs write to/);
  });
});
