import { createHash } from 'node:crypto';
import type { ListObjectsV2CommandInput, ListObjectsV2CommandOutput } from '@aws-sdk/client-s3';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { LoopbackS3 } from '../../../../examples/support/loopback-s3.js';
import { and, col, or, scanParquet } from '../../../../src/index.js';
import { sequence } from '../../../support/numbered-files.js';
import { fileOf } from '../../parquet/table-files.js';
import { open } from '../store-fixtures.js';
import { clientFor, startServer } from './s3-fixtures.js';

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
      await scan({ partitions: { month: 'int32' } }, glob)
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

describe('a store that lists in another order', () => {
  const days = sequence(20, 10).map((day) => `day=${day}`);
  const scrambled = (name: string): string => name && createHash('md5').update(name).digest('hex');

  /** Lists by a rank that it derives from each key, twelve to a page. */
  async function startUnordered(keys: readonly string[], rankOf: (key: string, isShallow: boolean) => string) {
    const server = await startServer();
    for (const key of keys) server.put('b', key, file);
    const { s3 } = clientFor(server);
    s3.middlewareStack.add(
      (next, { commandName }) =>
        async (args) => {
          if (commandName !== 'ListObjectsV2Command') return next(args);
          const { ContinuationToken, StartAfter, ...input } = args.input as ListObjectsV2CommandInput;
          const result = await next({ ...args, input });
          const output = result.output as ListObjectsV2CommandOutput;
          const rank = (key = ''): string => rankOf(decodeURIComponent(key), input.Delimiter !== undefined);
          const after = ContinuationToken ?? (StartAfter ? rank(StartAfter) : '');
          const left = [...(output.Contents ?? []), ...(output.CommonPrefixes ?? [])]
            .map((entry: { Key?: string; Prefix?: string }) => ({ entry, rank: rank(entry.Key ?? entry.Prefix) }))
            .filter(({ rank }) => rank > after)
            .sort((one, other) => (one.rank < other.rank ? -1 : 1));
          const page = left.slice(0, 12).map(({ entry }) => entry);
          Object.assign(output, {
            Contents: page.filter(({ Key }) => Key),
            CommonPrefixes: page.filter(({ Prefix }) => Prefix),
            IsTruncated: left.length > 12,
            NextContinuationToken: left[11]?.rank,
          });
          return result;
        },
      { step: 'initialize' },
    );
    return s3;
  }

  it.each<[string, number, (key: string, isShallow: boolean) => string]>([
    ['name by name', 3, (key) => key.split('/').map(scrambled).join('/')],
    ['by whole keys', 3, scrambled],
    ['by large folders', 13, (key, isShallow) => (isShallow ? key : key.replace(/day=\d+/, scrambled))],
    ['past its first page', 3, (key, isShallow) => (isShallow ? key : key.replace(/(?<=day=2)\d/, scrambled))],
  ])('%s loses no partition', async (_, files, rankOf) => {
    const keys = days.flatMap((day) => sequence(files, 10).map((index) => `t/${day}/${index}`));
    const scan = scanParquet('s3://b/t/', { s3: await startUnordered(keys, rankOf), fileColumn: 'file' });
    const rows = await scan.filter(col('day').between(18, 25)).select('file').toArray();
    expect(rows).toEqual(keys.slice(8 * files, 16 * files).map((key) => ({ file: `s3://b/${key}` })));
  });
});

describe('skipped folders', () => {
  it.each([2, 11])('with %i files each count for the types of the keys below them', async (files) => {
    const folders = ['y=1/m=10/d=1', 'y=2/m=01/d=1', 'y=3/m=10/d=1', 'y=3/m=10/d=x', 'y=4/m=10/d=1'];
    const { scan } = await startTable(folders, files);
    expect(await scan().filter(col('y').eq(4)).limit(1).toArray()).toEqual([{ id: 1, y: 4, m: '10', d: '1' }]);
  });

  it('give those keys without a listing of all their files', async () => {
    const { server, scan } = await startTable(['year=1/month=1', 'year=2/month=01', 'year=3/month=1'], 40);
    expect(await scan().filter(year.eq(3)).select('month').limit(1).toArray()).toEqual([{ month: '1' }]);
    expect(
      listings(server)
        .filter((line) => /^t\/year=[12]/.test(line))
        .sort(),
    ).toEqual(['t/year=1/', 't/year=1/ folders', 't/year=2/', 't/year=2/ folders']);
  });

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
