import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { type ExplainOptions, scanParquet } from '../../../src/index.js';
import { collect } from '../../streams/tracked-source.js';
import { NUMBERED, numberedFile, sequence } from '../../support/numbered-files.js';
import { SETTINGS } from '../../support/settings.js';
import { temporaryFolder } from '../../support/temporary-folder.js';

const folder = temporaryFolder();
const numbers = scanParquet(numberedFile({ groups: 5, groupRows: 200 }), { schema: NUMBERED });
const nothing = numbers.filter((c) => c.half.lt(0));
const failingLate = numbers.select((c) => ({ id: c.id.mul(100).cast('int16') }));
const linesOf = (csv: string) => csv.split(/\r?\n/);

describe.each(Object.entries(SETTINGS))('with %s', (_, options) => {
  it("batches are the caller's for good", async () => {
    const labelled = numbers.select((c) => ({ id: c.id, label: c.id.cast('string') }));
    const batches = await collect(labelled.batches(options));
    await numbers.sort('twice').toTable(options);
    const rows = batches.flatMap((batch) => batch.toArray().map((row) => row.toJSON()));
    expect(rows).toEqual(sequence(1000).map((id) => ({ id, label: String(id) })));
    const buffers = batches.flatMap(({ data }) => data.children.map(({ values }) => values.buffer));
    expect(buffers.filter((buffer) => buffer instanceof SharedArrayBuffer)).toEqual([]);
  });

  it('every result has all the rows', async () => {
    const rows = sequence(1000).map((id) => ({ id, half: id / 2, twice: 2 * id }));
    expect(await collect(numbers.rows(options))).toEqual(rows);
    expect((await numbers.toTable(options)).toArray().map((row) => row.toJSON())).toEqual(rows);
    expect(await numbers.count(options)).toBe(1000);
    const path = join(folder, 'all.csv');
    expect(await numbers.select('id').writeCsv(path, options)).toMatchObject({ done: true, rows: 1000 });
    expect(linesOf(readFileSync(path, 'utf8'))).toEqual(['id', ...sequence(1000).map(String), '']);
  });

  it.each([
    ['a filter', nothing],
    ['pruning', numbers.filter((c) => c.id.lt(0))],
    ['a limit', numbers.limit(0)],
  ])('a result that %s leaves empty keeps its columns', async (_, empty) => {
    expect(await collect(empty.batches(options))).toEqual([]);
    expect(await empty.count(options)).toBe(0);
    const table = await empty.toTable(options);
    expect([table.numRows, table.schema.names]).toEqual([0, ['id', 'half', 'twice']]);
    expect(await empty.preview(5, options)).toMatch(/id.*half.*twice/);
    const output = new PassThrough();
    await empty.writeCsv(output, options);
    expect(linesOf(await text(output))).toEqual(['id,half,twice', '']);
  });
});

it('each loop over one iterable is a fresh run', async () => {
  const rows = numbers.select('id').limit(1).rows();
  expect([await collect(rows), await collect(rows)]).toEqual([[{ id: 0 }], [{ id: 0 }]]);
});

it('preview shows only the first rows', async () => {
  const table = await numbers.select('twice').preview(3);
  expect(table.match(/\b\d+\b/g)).toEqual(['0', '2', '4']);
});

it('schema and explain check the plan but compute nothing', async () => {
  expect((await failingLate.schema()).fields.map(String)).toEqual(['id: Int16']);
  expect(await nothing.select('id').explain()).toMatch(/columns: id\n.*filter: half < 0/);
  expect(await nothing.explain({ format: 'mermaid' })).toMatch(/^flowchart/);
  await expect(numbers.select('missing' as 'id').schema()).rejects.toMatchObject({ code: 'INVALID_PLAN' });
  const format = 'json' as ExplainOptions['format'];
  await expect(numbers.explain({ format })).rejects.toMatchObject({ code: 'INVALID_PLAN' });
});

describe('writeCsv', () => {
  it('replaces a file only once the run has succeeded', async () => {
    const own = join(folder, 'atomic');
    const path = join(own, 'report.csv');
    mkdirSync(own);
    writeFileSync(path, 'old');
    await expect(failingLate.writeCsv(path)).rejects.toMatchObject({ code: 'OVERFLOW' });
    expect([readdirSync(own), readFileSync(path, 'utf8')]).toEqual([['report.csv'], 'old']);
    await nothing.writeCsv(path, { header: false });
    expect([readdirSync(own), readFileSync(path, 'utf8')]).toEqual([['report.csv'], '']);
  });

  it('leaves a writable untouched by a failure before the first rows, and destroys it after', async () => {
    const output = new PassThrough();
    await expect(failingLate.sort('id').writeCsv(output)).rejects.toMatchObject({ code: 'OVERFLOW' });
    expect([output.readableLength, output.destroyed, output.writableEnded]).toEqual([0, false, false]);
    await expect(failingLate.writeCsv(output)).rejects.toMatchObject({ code: 'OVERFLOW' });
    expect(output.destroyed).toBe(true);
  });

  it.each(['one thread', 'workers only'] as const)('is cancelled on %s by a writable that closes', async (setting) => {
    const output = new Writable({ highWaterMark: 1, write: () => void output.destroy() });
    await expect(numbers.writeCsv(output, SETTINGS[setting])).rejects.toMatchObject({
      code: 'ERR_STREAM_PREMATURE_CLOSE',
    });
  });

  it.each(['an abort', 'onProgress'])('is ended by %s while the writable is stuck', async (cause) => {
    const reason = new Error('enough');
    const controller = new AbortController();
    const output = new Writable({ highWaterMark: 1, write() {} });
    const onProgress = () => {
      if (output.writableLength === 0) return;
      if (cause === 'onProgress') throw reason;
      controller.abort(reason);
    };
    output.on('error', () => {});
    await expect(numbers.writeCsv(output, { signal: controller.signal, onProgress })).rejects.toBe(reason);
    expect(output.destroyed).toBe(true);
  });
});
