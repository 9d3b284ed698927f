import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { describe, expect, it, vi } from 'vitest';
import { col, concat, fromRows, MemoryBudget, type Pipeline, range, scanCsv } from '../../../src/index.js';
import { estimateTable } from '../../../src/io/table/estimate.js';
import { MIB } from '../../../src/memory/sizes.js';
import { ARROW, ARROW_STREAM, CSV, GZIP_CSV, GZIP_NDJSON, NDJSON, PARQUET } from '../../support/table-formats.js';
import { temporaryFolder } from '../../support/temporary-folder.js';

vi.mock('../../../src/io/table/estimate.js', { spy: true });

const OTHERS = [CSV, GZIP_CSV, NDJSON, GZIP_NDJSON, ARROW, ARROW_STREAM];
const ROWS = 300_000;
const NOTE = 'thirty-two bytes of a long note.';
const large = range(ROWS, 2 * ROWS).derive({ note: concat(col('id').cast('string'), NOTE) });
const small = fromRows([ROWS, ROWS + 7].map((id) => ({ id, name: 'Ann' })));

const folder = temporaryFolder();
async function fileOf({ name, encode }: typeof CSV, rows: Pipeline): Promise<string> {
  const path = join(folder, `${name}, ${rows === large ? 'large' : 'small'}`);
  if (!existsSync(path)) writeFileSync(path, await encode(rows));
  return path;
}

async function estimateOf(scan: Pipeline) {
  await scan.distinct().explain();
  return vi.mocked(estimateTable).mock.results.at(-1)!.value;
}

describe('a join holds the small side, in either order', () => {
  const pairs = OTHERS.flatMap((other) => [
    { big: PARQUET, little: other },
    { big: other, little: PARQUET },
  ]);

  it.each(pairs)('of a large table in $big.name and a small one in $little.name', async ({ big, little }) => {
    const [many, few] = [big.scan(await fileOf(big, large)), little.scan(await fileOf(little, small))];
    for (const [joined, side] of [
      [many.join(few, { on: 'id' }), 'right'],
      [few.join(many, { on: 'id' }), 'left'],
    ] as const) {
      expect(await joined.explain()).toContain(`build: ${side}`);
      const memory = new MemoryBudget('128MiB');
      expect(await joined.toArray({ memory, threads: 1 })).toHaveLength(2);
      // The large side's notes alone take 11 MiB.
      expect(memory.peak).toBeLessThan(10 * MIB);
    }
  });
});

describe.each(OTHERS)('the size of $name', (format) => {
  it('is guessed from the start of a long file, with the width of its strings', async () => {
    const path = await fileOf(format, large);
    const { rows, columns } = await estimateOf(format.scan([path, path]));
    expect(rows / (2 * ROWS)).toBeCloseTo(1, 0.5);
    expect(columns.get('note').width).toBeCloseTo(6 + NOTE.length + 4, 0);
    expect(columns.has('id')).toBe(false);
  });

  it('is exact for a short file or stream, which keeps its rows', async () => {
    const bytes = await format.encode(small);
    for (const scan of [format.scan(bytes), format.scan(Readable.from([bytes]))]) {
      expect(await estimateOf(scan)).toMatchObject({ rows: 2 });
      expect(await scan.toArray()).toEqual(await small.toArray());
    }
  });
});

it.each([CSV, ARROW_STREAM])('a long stream of $name has no size, and is not held', async ({ scan, encode }) => {
  const stream = scan(Readable.from([await encode(large)]));
  expect(await estimateOf(stream)).toBeUndefined();
  const joined = range(0, 2 * ROWS).join(stream, { on: 'id' });
  expect(await joined.explain()).toContain('build: left');
  expect(await joined.count()).toBe(ROWS);
});

it('a live Arrow stream is not waited for', async () => {
  const [bytes, stream] = [await ARROW_STREAM.encode(small), new PassThrough()];
  stream.write(bytes.subarray(0, -8));
  const scan = ARROW_STREAM.scan(stream);
  expect(await estimateOf(scan)).toBeUndefined();
  stream.end(bytes.subarray(-8));
  expect(await scan.count()).toBe(2);
});

it('a short first Arrow file does not make the table look small', async () => {
  const paths = [await fileOf(ARROW, small), await fileOf(ARROW, large)];
  expect((await estimateOf(ARROW.scan(paths))).rows).toBeGreaterThan(ROWS / 2);
});

it('text in another encoding is measured by its stored bytes', async () => {
  const bytes = Buffer.from(`id\n${'1234567\n'.repeat(ROWS)}`, 'utf16le');
  expect((await estimateOf(scanCsv(bytes, { encoding: 'utf-16le' }))).rows / ROWS).toBeCloseTo(1, 1);
});

it('only the files that a filter leaves count', async () => {
  const paths = [await fileOf(CSV, large), join(folder, 'one row')];
  writeFileSync(paths[1], `id,note\n1,${NOTE}\n`);
  const scan = scanCsv(paths, { fileColumn: 'file' });
  expect((await estimateOf(scan.filter(col('file').eq(paths[1])))).rows).toBeLessThan(3);
});
