import { mkdtempSync, readdirSync, readFileSync, rmdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Writable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { LoopbackS3 } from '../../../examples/support/loopback-s3.js';
import {
  concat,
  count,
  desc,
  fromRows,
  MemoryBudget,
  range,
  scanParquet,
  writeAll,
  writeWorkbook,
} from '../../../src/index.js';
import { bytesOf, collector, failure } from '../../support/output.js';
import { SETTINGS } from '../../support/settings.js';
import { temporaryFolder } from '../../support/temporary-folder.js';

const root = temporaryFolder();
const newFolder = () => mkdtempSync(join(root, 'out-'));
const filesIn = (folder) => readdirSync(folder, { recursive: true }).sort();

const numbered = (rows) => range(0, rows).derive((c) => ({ group: c.id.mod(7), name: concat('név ', c.id.mod(100)) }));

/** Pages of rows that can be read only once, and how many have been. */
function counted(pages, size = 1000) {
  const state = { pulled: 0, closed: false };
  async function* read() {
    try {
      while (state.pulled < pages) {
        const first = size * state.pulled++;
        yield Array.from({ length: size }, (_, at) => ({ id: first + at, text: 'x'.repeat(100) }));
      }
    } finally {
      state.closed = true;
    }
  }
  return { state, rows: fromRows(read(), { schema: { id: 'int32', text: 'string' } }) };
}

/** Results that use one pipeline in ways that could wait for each other. */
function usesOf(rows) {
  const totals = rows.groupBy('group').agg({ n: count() });
  return [
    rows,
    rows.filter((c) => c.group.eq(3)).select('name'),
    rows.sort(desc('name'), 'id'),
    rows.limit(5),
    rows.limit(0),
    rows.join(rows.select('id', 'name'), { on: 'id' }).sort('id'),
    totals.sort('group'),
    rows.join(totals, { on: 'group' }).sort('id'),
    rows.join(
      totals.filter((c) => c.n.lt(0)),
      { on: 'group' },
    ),
    rows.union(rows),
  ];
}

async function textsOf(pipelines, options) {
  const sinks = pipelines.map(collector);
  const stats = await writeAll(
    pipelines.map((rows, at) => rows.output('csv', sinks[at].writable)),
    options,
  );
  return { stats, texts: sinks.map(({ bytes }) => bytes().toString()) };
}

describe('writeAll', () => {
  it.each(Object.entries(SETTINGS))('gives each output what it would get alone: %s', async (_, options) => {
    for (const size of [0, 600]) {
      const uses = usesOf(numbered(size).limit(size));
      const alone = await Promise.all(uses.map(async (rows) => String(await bytesOf(rows, 'writeCsv'))));
      expect((await textsOf(uses, options)).texts).toEqual(alone);
      const planned = [
        ...uses,
        uses[0].filterRows(() => true),
        uses[0].deriveRows(() => ({})).limit(5),
        uses[0].filter((c) => c.id.lt(uses[0].agg({ n: count() }).scalar())),
      ];
      expect((await textsOf(planned, options)).texts).toEqual([...alone, alone[0], alone[3], alone[0]]);
    }
  });

  it.each(['8MiB', '24MiB', '96MiB'])('stays within a budget of %s where uses cannot keep pace', async (size) => {
    const memory = new MemoryBudget(size);
    const folder = newFolder();
    const uses = usesOf(numbered(300_000));
    const { files } = await writeAll(
      uses.map((rows, at) => rows.output('parquet', join(folder, `${at}.parquet`))),
      { memory },
    );
    expect(files.map(({ rows }) => rows)).toEqual([300_000, 42_857, 300_000, 5, 0, 300_000, 7, 300_000, 0, 600_000]);
    expect(memory.used).toBe(0);
  });

  it('divides its memory among the sorts that wait behind the callbacks of all results', async () => {
    const rows = range(0, 100_000).derive((c) => ({ hash: c.id.cast('string').md5() }));
    const sorted = Array.from({ length: 6 }, () =>
      rows
        .sort('hash')
        .mapRows((row) => row)
        .limit(3),
    );
    const memory = '12MiB';
    expect((await textsOf(sorted, { memory })).stats.rows).toBe(18);
    const sheets = sorted.map((sheet, at) => [`Sheet ${at}`, sheet]);
    expect((await writeWorkbook(collector().writable, sheets, { memory })).rows).toBe(18);
  });

  it('reads a file once, and only what some output needs', async () => {
    const path = join(newFolder(), 'rows.parquet');
    await numbered(4000).writeParquet(path, { rowGroupSize: 1000 });
    const rows = scanParquet(path);
    const { stats, texts } = await textsOf([
      rows.filter((c) => c.id.lt(2)).select('id'),
      rows.filter((c) => c.id.gte(3999)).select('group'),
    ]);
    expect(texts).toEqual(['id\n0\n1\n', 'group\n2\n']);
    expect(stats).toMatchObject({ filesRead: 1, rowGroupsRead: 2, rowGroupsSkipped: 2, rows: 3, files: [] });
  });

  it.each([
    ['plain', (rows) => rows],
    ['with a callback', (rows) => rows.mapRows((row) => row)],
  ])('holds the source back for the slowest output, and spills nothing: %s', async (_, step) => {
    const { state, rows } = counted(300);
    const slow = new PassThrough();
    const writing = writeAll([rows.output('csv', join(newFolder(), 'quick.csv')), step(rows).output('ndjson', slow)], {
      memory: '32MiB',
    });
    for (let seen = -1; seen !== state.pulled || seen === 0; await delay(100)) seen = state.pulled;
    expect(state.pulled).toBeLessThan(100);
    slow.resume();
    expect(await writing).toMatchObject({ rows: 600_000, spilledBytes: 0 });
  });

  it.each(['4MiB', '64MiB'])('stops reading once every output has its rows, in %s', async (memory) => {
    const { state, rows } = counted(Infinity);
    const { texts } = await textsOf(
      [
        rows.limit(1).select('id'),
        rows
          .filter((c) => c.id.gt(2500))
          .limit(1)
          .select('id'),
      ],
      { memory },
    );
    expect([texts, state.closed]).toEqual([['id\n0\n', 'id\n2501\n'], true]);
  });

  it('tells the path, bytes and rows of each file', async () => {
    const folder = newFolder();
    const rows = numbered(10);
    const { files } = await writeAll([
      rows.filter((c) => c.group.lt(4)).output('parquet', join(folder, 'parts/'), { partitionBy: 'group' }),
      rows.output('csv', join(folder, 'all.csv.gz')),
    ]);
    expect(files.map(({ path, rows }) => [path.slice(folder.length).replace(/part-.*/, ''), rows])).toEqual([
      ['/parts/group=0/', 2],
      ['/parts/group=1/', 2],
      ['/parts/group=2/', 2],
      ['/parts/group=3/', 1],
      ['/all.csv.gz', 10],
    ]);
    const alone = await rows.writeXlsx(join(folder, 'one.xlsx'));
    for (const { path, bytes } of [...files, ...alone.files]) expect(statSync(path).size).toBe(bytes);
    expect(alone.files).toMatchObject([{ rows: 10 }]);
  });
});

describe('a writeAll that fails', () => {
  const broken = (after = 0) =>
    new Writable({ write: (_chunk, _, done) => setTimeout(done, after, new Error('The disk is full.')) });
  const faults = {
    'a late bad value': [
      (rows) => rows.select((c) => ({ small: c.id.cast('int8') })).output('csv', collector().writable),
      /int8/,
    ],
    'a bad plan': [(rows) => rows.select('missing').output('csv', collector().writable), /No column "missing"/],
    'a broken writable': [(rows) => rows.output('csv', broken()), /disk is full/],
    'a writable that fails after it has taken all its bytes': [
      (rows) => rows.output('csv', broken(30)),
      /disk is full/,
    ],
    'a destination that cannot be opened': [(rows) => rows.output('csv', join(root, 'no/such/folder.csv')), /no\/such/],
  };

  describe.each(['4MiB', '256MiB'])('in %s', (memory) => {
    it.each(Object.entries(faults))('leaves the other outputs as they were, after %s', async (_, [faulty, message]) => {
      const folder = newFolder();
      writeFileSync(join(folder, 'old.csv'), 'old');
      await numbered(3).writeCsv(join(folder, 'parts'), { partitionBy: 'group' });
      const before = filesIn(folder);
      const rows = numbered(200);
      const stream = new PassThrough().resume();
      const outputs = [
        rows.output('csv', join(folder, 'old.csv')),
        rows.output('ndjson', join(folder, 'new.ndjson')),
        rows.output('csv', join(folder, 'parts'), { partitionBy: 'group', mode: 'overwrite' }),
        rows.output('csv', stream),
        faulty(rows),
      ];
      await expect(writeAll(outputs, { memory })).rejects.toThrow(message);
      expect([filesIn(folder), readFileSync(join(folder, 'old.csv'), 'utf8')]).toEqual([before, 'old']);
      expect(stream.writableEnded).toBe(false);
    });
  });

  it('ends at once when it is aborted, though an output has stopped taking bytes', async () => {
    const { state, rows } = counted(Infinity);
    const folder = newFolder();
    const controller = new AbortController();
    const stuck = new Writable({ write: () => controller.abort(new Error('Enough.')) });
    const outputs = [rows.output('csv', stuck), rows.output('csv', join(folder, 'rows.csv'))];
    await expect(writeAll(outputs, { signal: controller.signal })).rejects.toThrow('Enough.');
    expect([filesIn(folder), state.closed]).toEqual([[], true]);
  });

  it('refuses outputs that would replace each other, and options in the wrong place', async () => {
    const rows = numbered(1);
    const folder = newFolder();
    const { writable } = collector();
    const refuses = (outputs, message) => expect(writeAll(outputs)).rejects.toEqual(failure('INVALID_PLAN', message));
    await refuses(
      [rows.output('csv', `${folder}/a.csv`), rows.output('ndjson', `${folder}/x/../a.csv`)],
      /Two outputs/,
    );
    await refuses([rows.output('csv', writable), rows.output('csv', writable)], /Two outputs write to one writable/);
    symlinkSync(folder, `${folder}-link`);
    await refuses([rows.output('csv', `${folder}/a.csv`), rows.output('csv', `${folder}-link/a.csv`)], /Two outputs/);
    rmdirSync(folder);
    const parts = rows.output('csv', folder, { partitionBy: 'group', mode: 'overwrite' });
    await refuses([rows.output('csv', `${folder}/rejects.csv`), parts], /start its name with "_"/);
    await refuses([], /at least one output/);
    await refuses([rows], /rows\.output\(/);
    expect(() => rows.output('csv', 'a.csv', { memory: '1GiB' })).toThrow(/Give it to writeAll/);
    expect(() => rows.output('cvs', 'a.csv')).toThrow(/Did you mean "csv"/);

    for (const _ of ['first', 'again']) await writeAll([rows.output('csv', `${folder}/_rejects.csv`), parts]);
    expect(filesIn(folder)).toEqual(['_rejects.csv', 'group=0', expect.stringContaining('part-')]);
  });
});

describe('writeAll to S3', () => {
  async function bucket() {
    const server = await LoopbackS3.start();
    onTestFinished(() => server.close());
    server.put('shop', 'keep', Buffer.alloc(1));
    const s3 = server.clientConfig;
    const rows = numbered(50);
    const outputs = ['a', 'b', 'c', 'd', 'e'].map((name) =>
      rows.output('parquet', `s3://shop/out/${name}.parquet`, { s3 }),
    );
    const countIn = (name) =>
      scanParquet(`s3://shop/out/${name}*`, { s3, schema: { id: 'int64' }, allowEmpty: true }).count();
    return { server, outputs, countIn };
  }

  it.each(['16MiB', '1GiB'])('writes every object in %s, and counts all requests', async (memory) => {
    const { server, outputs, countIn } = await bucket();
    const { requests, files } = await writeAll(outputs, { memory });
    expect([requests, files[4].path]).toEqual([server.requests.length, 's3://shop/out/e.parquet']);
    expect(await countIn('')).toBe(250);
  });

  it('makes no object if one is refused', async () => {
    const { server, outputs, countIn } = await bucket();
    server.fault = ({ key }) =>
      key === 'out/e.parquet' ? { type: 'status', status: 403, code: 'AccessDenied' } : undefined;
    await expect(writeAll(outputs, { memory: '16MiB' })).rejects.toMatchObject({ code: 'ACCESS_DENIED' });
    expect([await countIn(''), server.uploads.size]).toEqual([0, 0]);
  });

  it('names the objects that have appeared if another cannot at the very end', async () => {
    const { server, outputs, countIn } = await bucket();
    server.fault = ({ key, operation }) =>
      key === 'out/a.parquet' && operation === 'COMPLETE'
        ? { type: 'status', status: 403, code: 'AccessDenied' }
        : undefined;
    await expect(writeAll(outputs)).rejects.toEqual(
      failure('ACCESS_DENIED', /are complete, and stay: "s3:..shop.out.b/),
    );
    expect([await countIn('a'), await countIn(''), server.uploads.size]).toEqual([0, 200, 0]);
  });
});
