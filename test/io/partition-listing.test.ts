import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { LoopbackS3 } from '../../examples/support/loopback-s3.js';
import { and, col, or, scanParquet } from '../../src/index.js';
import { fileOf } from '../parquet/table-files.js';
import { sequence } from '../support/numbered-files.js';
import { clientFor, startServer } from './s3-fixtures.js';
import { open } from './store-fixtures.js';

const file = fileOf({ id: [1] });
const [year, month] = [col('year'), col('month')];

/** A table in which each folder has so many files, on a server with ten keys to a page. */
async function startTable(folders: readonly string[], files: number) {
  const server = await startServer({ pageSize: 10 });
  for (const folder of folders) for (const index of sequence(files)) server.put('b', `t/${folder}/${index}`, file);
  const { s3 } = clientFor(server);
  return { server, scan: (options = {}, glob = '') => scanParquet(`s3://b/t/${glob}`, { s3, ...options }) };
}

function listings(server: LoopbackS3): string[] {
  return server.requests
    .filter(({ operation }) => operation === 'LIST')
    .map(({ key, query }) =>
      [key, query.has('delimiter') && 'folders', query.get('start-after')].filter(Boolean).join(' '),
    );
}

const calendar = sequence(5, 2021).flatMap((year) => sequence(4, 1).map((month) => `year=${year}/month=${month}`));

describe('a listing', () => {
  it.each(['', '**/*', 'year=*/*/*'])('of "%s" enters only the partitions that pass', async (glob) => {
    const { server, scan } = await startTable(calendar, 6);
    expect(
      await scan({}, glob)
        .filter(and(year.eq(2024), month.eq(4)))
        .count(),
    ).toBe(6);
    const root = glob.startsWith('year') ? 't/year=' : 't/';
    const inner = ['t/year=2024/', 't/year=2024/ folders', 't/year=2024/month=4/'];
    expect(listings(server)).toEqual([root, `${root} folders`, ...inner]);
  });

  it('jumps over small folders, where a request for each would cost more', async () => {
    const { server, scan } = await startTable(
      sequence(40, 10).map((day) => `day=${day}`),
      2,
    );
    expect(
      await scan()
        .filter(col('day').between(30, 33).or(col('day').eq(48)))
        .count(),
    ).toBe(10);
    expect(listings(server)).toEqual(['t/', ...Array(4).fill('t/ folders'), 't/ t/day=30/', 't/ t/day=48/']);
  });

  it.each([
    ['no filter is on a key', calendar, 2, col('id').eq(1)],
    ['each folder has one file', sequence(40).map((year) => `year=${year}`), 1, year.gte(0)],
  ])('stays flat if %s', async (_, folders, files, filter) => {
    const { server, scan } = await startTable(folders, files);
    await scan().filter(filter).limit(1).toArray();
    expect(listings(server)).toEqual(Array(4).fill('t/'));
  });

  it('gets past a log that fills its first page', async () => {
    const { server, scan } = await startTable(['_log', 'year=1', 'year=2'], 30);
    await scan({ schema: { year: 'int32' } })
      .filter(year.eq(2))
      .schema();
    expect(listings(server)).toEqual(['t/', 't/ folders', ...Array(3).fill('t/year=2/')]);
    expect(await scan().filter(year.eq(3)).count()).toBe(0);
  });

  it('pages through thousands of keys', async () => {
    const server = await startServer();
    for (const index of sequence(2500)) server.put('b', `t/${index}`, file);
    expect((await open('s3://b/t/', { s3: server.clientConfig })).files).toHaveLength(2500);
    expect(server.log).toHaveLength(3);
  });
});

describe('skipped folders', () => {
  it('still count for the type of their key', async () => {
    const { scan } = await startTable(['k=1', 'k=2', 'k=x'], 11);
    expect(await scan().filter(col('k').eq('2')).limit(1).toArray()).toEqual([{ id: 1, k: '2' }]);
  });

  it('are listed after all if the whole table gives their key another type', async () => {
    const { scan } = await startTable(['a=1/k=10', 'a=1/k=9', 'a=2/k=x'], 11);
    // As text, "9" and "x" come after "10"; as integers, nothing does.
    expect(await scan().filter(col('k').gt('10')).count()).toBe(22);
  });

  it.each([undefined, { note: 'string', year: 'int32' }])(
    'are searched for a column, with the schema %j',
    async (schema) => {
      const { server, scan } = await startTable(['year=1', 'year=2'], 11);
      server.put('b', 't/year=3/a', fileOf({ id: [1], note: ['x'] }));
      const notes = scan({ schema })
        .filter(year.eq(schema ? 2 : 9))
        .agg({ notes: col('note').count() });
      expect(await notes.toArray()).toEqual([{ notes: 0 }]);
    },
  );

  it('never hide a file that a full listing would give', async () => {
    const server = await startServer({ pageSize: 4 });
    const { s3 } = clientFor(server);
    const folder = fc.constantFrom(
      '',
      'year=1/',
      'year=1-/',
      'year=10/',
      'year=2/',
      'year=é/',
      'month=1/',
      'month=2/',
      'x/',
    );
    const layout = fc.array(fc.tuple(folder, fc.constantFrom('', 'day=1/', 'day=2/'), fc.integer({ min: 1, max: 6 })), {
      minLength: 3,
      maxLength: 8,
    });
    const filter = fc.constantFrom(
      year.eq('2'),
      year.gt('1'),
      or(year.eq('10'), col('day').eq('2')),
      col('day').eq('1'),
    );
    const schema = { year: 'string', day: 'string' };
    const defaults = { year: '2', day: '2' };
    let tables = 0;
    const property = fc.asyncProperty(layout, filter, async (layout, filter) => {
      const root = `t${tables++}/`;
      for (const [outer, inner, count] of layout)
        for (const index of sequence(count)) server.put('b', root + outer + inner + index, file);
      const scan = scanParquet(`s3://b/${root}`, { s3, schema, defaults, fileColumn: 'file' });
      // A step in between keeps the filter from the listing.
      expect(await scan.filter(filter).toArray()).toEqual(await scan.derive({ year }).filter(filter).toArray());
    });
    await fc.assert(property, { seed: 1, numRuns: 10 });
    expect(listings(server).some((line) => line.endsWith('folders'))).toBe(true);
  });
});
