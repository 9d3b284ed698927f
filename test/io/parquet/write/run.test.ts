import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Writable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import zlib from 'node:zlib';
import * as arrow from 'apache-arrow';
import { describe, expect, it } from 'vitest';
import { Engine } from '../../../../src/exec/run/engine.js';
import { col, desc, from, MemoryBudget, scanParquet } from '../../../../src/index.js';
import { batchOf } from '../../../support/nested-samples.js';
import { sequence } from '../../../support/numbered-files.js';
import { SETTINGS } from '../../../support/settings.js';
import { chunksOf, differences, dissect, duckFile, generated, newPath, rowGroupsOf, sql, written } from './writing.js';

const MIB = 2 ** 20;
const ROWS = 300_000;
const large = await duckFile(
  `SELECT i AS id, hash(i) AS noise, md5(i::VARCHAR) AS text, i % 9 AS few FROM range(${ROWS}) AS numbers(i)`,
  ', ROW_GROUP_SIZE 20000',
);
const numbers = (first: number, length: number) =>
  arrow.tableFromArrays({ x: Int32Array.from(sequence(length, first)) }).batches[0];

// These come in the order that the pool grows.
describe('workers', () => {
  it('are not started for a small job', async () => {
    await written(from(numbers(0, 50_000)), { threads: 4 });
    expect(Engine.current().workers).toEqual([]);
  });

  it('encode what an operator on the calling thread puts out, in order', async () => {
    const table = await scanParquet(large).toTable({ threads: 1 });
    const path = await written(from(table).sort(desc('id')), { threads: 3 });
    expect(Engine.current().workers).toHaveLength(2);
    expect(await differences(path, await duckFile(`FROM '${large}' ORDER BY id DESC`))).toBe(0);
  });

  it('fail the run if one dies, and leave the next run working', async () => {
    async function* killing() {
      yield numbers(0, 10);
      await Engine.current().workers[0].terminate();
      yield numbers(10, 10);
    }
    const options = { ...SETTINGS['workers only'], memory: new MemoryBudget('64MiB') };
    await expect(written(from(killing()), options)).rejects.toMatchObject({
      code: 'IO',
      message: expect.stringMatching(/worker thread died/),
    });
    expect(await scanParquet(await written(from(numbers(0, 10)), options)).count()).toBe(10);
  });
});

describe('row groups', () => {
  it('have the rows that are asked for', async () => {
    const path = await written(from([numbers(0, 70), numbers(70, 1), numbers(71, 179)]), { rowGroupSize: 100 });
    expect(await rowGroupsOf(path)).toEqual([100, 100, 50]);
    expect((await scanParquet(path).toArray()).map(({ x }) => x)).toEqual(sequence(250));
  });

  it('grow past the memory that the writer starts with, if the budget allows', async () => {
    const options = { rowGroupSize: ROWS, compression: 'none', memory: '256MiB', threads: 1 };
    expect(await rowGroupsOf(await written(scanParquet(large), options))).toEqual([ROWS]);
  });

  it('have about the size that is asked for', async () => {
    const chunks = await chunksOf(await written(scanParquet(large), { rowGroupSize: '2MiB' }));
    const sizes = chunks
      .filter(({ column_id }) => column_id === 0n)
      .map((chunk) => Number(chunk.row_group_compressed_bytes) / MIB);
    expect(sizes.length).toBeGreaterThan(3);
    for (const size of sizes.slice(0, -1)) expect(size).toSatisfy(() => size > 1.6 && size < 2.6);
  });

  it('are not made small by tiny batches or a selective filter, nor are pages', async () => {
    const tiny = from(sequence(500).map((index) => numbers(3 * index, 3)));
    for (const pipeline of [tiny, scanParquet(large).filter(col('id').mod(200).eq(0))]) {
      const path = await written(pipeline, SETTINGS['workers only']);
      expect(await rowGroupsOf(path)).toEqual([1500]);
      expect(dissect(path).chunks[0][0].dataPages).toHaveLength(1);
    }
  });

  it('fit a quarter of a small budget, whatever is asked for', async () => {
    const path = newPath();
    const stats = await scanParquet(large).writeParquet(path, { memory: '16MiB', rowGroupSize: ROWS, threads: 2 });
    expect(stats).toMatchObject({ done: true, rows: ROWS });
    expect(stats.operators.find(({ name }) => name === 'write parquet').peakMemory).toBeLessThan(4 * MIB);
    expect((await rowGroupsOf(path)).length).toSatisfy((count) => count > 5 && count < 20);
    expect(await differences(large, path)).toBe(0);
  });

  it('have their page indexes between them once those would crowd the budget', async () => {
    const path = await written(from(numbers(0, 3000)), { memory: '4MiB', rowGroupSize: 30 });
    const chunks = dissect(path).chunks.flat();
    expect(chunks[0].chunk.int(6)).toBeLessThan(chunks.at(-1).details.int(9));
    expect(chunks.map(({ columnIndex }) => columnIndex.byteStrings(2)[0].readInt32LE())).toEqual(
      sequence(100).map((group) => 30 * group),
    );
    expect(chunks.map(({ offsetIndex }) => offsetIndex.structs(1)[0].int(1))).toEqual(
      chunks.map(({ details }) => details.int(9)),
    );
    expect(await sql(`SELECT sum(x)::INT AS sum FROM '${path}'`)).toEqual([{ sum: 4_498_500 }]);
  });

  it('hold 1,000 columns under 32 MiB', async () => {
    const wide = await duckFile(
      `SELECT ${sequence(1000).map((index) => `i + ${index} AS c${index}`)} FROM range(100) AS numbers(i)`,
    );
    const path = newPath();
    const { operators } = await from(await scanParquet(wide).toTable()).writeParquet(path, { memory: '32MiB' });
    expect(operators.at(-1).peakMemory).toBeLessThan(10 * MIB);
    expect(await sql(`SELECT sum(COLUMNS(*)) FROM '${path}'`)).toEqual(
      await sql(`SELECT sum(COLUMNS(*)) FROM '${wide}'`),
    );
  });
});

describe('a destination', () => {
  const failure = new Error('The source broke.');
  async function* failingAfter(batches: number) {
    for (let index = 0; index < batches; index++) yield numbers(100 * index, 100);
    throw failure;
  }

  it.each(['one thread', 'workers only'])('keeps its old file if the run fails or is aborted: %s', async (name) => {
    const folder = newPath();
    const path = join(folder, 'out.parquet');
    mkdirSync(folder);
    writeFileSync(path, 'old');
    const options = { ...SETTINGS[name], rowGroupSize: 100 };
    await expect(from(failingAfter(30)).writeParquet(path, options)).rejects.toBe(failure);
    const controller = new AbortController();
    async function* aborting() {
      for (let index = 0; index < 40; index++) {
        if (index === 30) controller.abort(failure);
        yield numbers(0, 100);
      }
    }
    await expect(from(aborting()).writeParquet(path, { ...options, signal: controller.signal })).rejects.toBe(failure);
    expect([readdirSync(folder), readFileSync(path, 'utf8')]).toEqual([['out.parquet'], 'old']);
  });

  it('may be a writable, which may keep its chunks', async () => {
    const stream = new PassThrough();
    const options = { rowGroupSize: 1000, memory: '2MiB' };
    const [bytes] = await Promise.all([buffer(stream), from(numbers(0, 9000)).writeParquet(stream, options)]);
    expect(bytes.equals(readFileSync(await written(from(numbers(0, 9000)), options)))).toBe(true);
  });

  it('is left untouched by a failure before the first row group', async () => {
    const stream = new PassThrough();
    await expect(from(failingAfter(3)).writeParquet(stream)).rejects.toBe(failure);
    expect([stream.destroyed, stream.readableLength]).toEqual([false, 0]);
  });

  it('ends the run if it closes early', async () => {
    const stream = new Writable({ write: () => stream.destroy() });
    const writing = scanParquet(large).writeParquet(stream, { ...SETTINGS['workers only'], rowGroupSize: 10_000 });
    await expect(writing).rejects.toMatchObject({ code: 'ERR_STREAM_PREMATURE_CLOSE' });
  });
});

describe('a mistake', () => {
  it.each([
    [{ compression: 'lz4' }, /compression must be "snappy", "gzip", "zstd" or "none", not "lz4"/],
    [{ rowGroupSize: 0 }, /rowGroupSize must be a number of rows/],
    [{ rowGroupSize: '1000' }, /rowGroupSize must be a number of rows/],
    [{ rowGroupSize: 'large' }, /rowGroupSize as a size must be/],
    [{ bloomFilters: 'price' }, /an array of column names/],
    [{ bloomFilters: ['prize'] }, /no column "prize". Did you mean "price"/],
    [{ bloomFilters: ['flag'] }, /only booleans or nulls/],
    [{ metadata: { a: 1 } }, /"a" in metadata must be a string/],
    [{ metadata: new Map() }, /must be a plain object/],
    [{ metadata: { 'ARROW:schema': '' } }, /which the writer sets/],
    [{ codec: 'gzip' }, /An option must be one of/],
  ])('in the options is named: %o', async (options, message) => {
    const writing = written(await generated('i AS price, true AS flag', 1), options);
    await expect(writing).rejects.toMatchObject({ code: 'INVALID_PLAN', message: expect.stringMatching(message) });
  });

  it.skipIf('zstdCompressSync' in zlib)('such as zstd on Node 20 comes before the source is read', async () => {
    const writing = written(scanParquet('/no/such/file'), { compression: 'zstd' });
    await expect(writing).rejects.toMatchObject({ code: 'UNSUPPORTED', message: expect.stringMatching(/Node 22.15/) });
  });

  it.each(['one thread', 'workers only'])('in a value names its column: %s', async (name) => {
    const data = arrow.makeData({ type: new arrow.IntervalMonthDayNano(), length: 1, data: Int32Array.of(0, 0, 5, 0) });
    const writing = written(
      from(batchOf({ id: { data: numbers(0, 1).data.children[0] }, wait: { data } })),
      SETTINGS[name],
    );
    await expect(writing).rejects.toMatchObject({
      code: 'INVALID_VALUE',
      message: expect.stringMatching(/^Column "wait": .*whole milliseconds/),
    });
  });
});
