import { createReadStream, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import * as arrow from 'apache-arrow';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { col, from, SpillwayError, scanArrow } from '../../../src/index.js';
import { bytesOf, failure, python, runPython, sampleTable } from '../../support/output.js';
import { SETTINGS } from '../../support/settings.js';
import { backends } from '../../support/stores.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { EVERY_TYPE, generated } from '../parquet/write/writing.js';

const FORMATS = ['stream', 'file'] as const;
const folder = temporaryFolder();
const ints = (count: number) => Int32Array.from({ length: count }, (_, n) => n);
const numbers = (count: number) => arrow.tableFromArrays({ n: ints(count) });
const ipc = (table, format = 'stream') => bytesOf(from(table), 'writeArrow', { format });
const sumOf = async (scan, options?) => (await scan.agg({ sum: col('n').sum() }).toArray(options))[0].sum;
const piecesOf = (bytes: Buffer, size: number) =>
  Readable.from(
    Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) => bytes.subarray(at * size, (at + 1) * size)),
  );

describe.each(FORMATS)('the %s format', (format) => {
  test.each(Object.entries(SETTINGS))(
    'keeps every type through apache-arrow and scanArrow, with %s',
    async (name, options) => {
      const first = 100 * name.length + 10 * format.length;
      for (let seed = first; seed < first + 2; seed++) {
        const source = from(sampleTable(seed).batch);
        const [rows, schema] = [await source.toArray(), await source.schema()];
        const bytes = await bytesOf(source, 'writeArrow', { ...options, format });
        expect(await from(arrow.tableFromIPC(new Uint8Array(bytes))).toArray()).toEqual(rows);
        expect(await scanArrow(bytes).toArray(options)).toEqual(rows);
        expect(await scanArrow(bytes).schema()).toEqual(schema);
      }
    },
  );

  test('keeps the schema of an empty result', async () => {
    const bytes = await bytesOf(from(numbers(3)).limit(0), 'writeArrow', { format });
    for (const table of [arrow.tableFromIPC(bytes), await scanArrow(bytes).toTable()]) {
      expect([table.numRows, String(table.schema.fields)]).toEqual([0, 'n: Int32']);
    }
  });

  test('keeps two columns that share their buffers', async () => {
    const bytes = await bytesOf(from(numbers(2)).derive({ again: col('n') }), 'writeArrow', { format });
    expect([...arrow.tableFromIPC(bytes).getChild('again')]).toEqual([0, 1]);
  });

  test('is read as apache-arrow writes it, from a stream that a look at the schema does not use up', async () => {
    const table = arrow.tableFromJSON([
      { word: 'a', n: 1 },
      { word: null, n: 2 },
    ]);
    const scan = scanArrow(piecesOf(Buffer.from(arrow.tableToIPC(table, format)), 5));
    expect((await scan.schema()).names).toEqual(['word', 'n']);
    expect(await scan.toArray()).toEqual([
      { word: 'a', n: 1 },
      { word: null, n: 2 },
    ]);
    await expect(scan.toArray()).rejects.toEqual(failure('INVALID_PLAN', /earlier run/));
  });

  test('streams through a budget smaller than the data, from a path and from a stream', async () => {
    const path = join(folder, `large-${format}`);
    const options = { memory: '3MiB', threads: 1 };
    await from(Array(30).fill(numbers(50_000).batches[0])).writeArrow(path, { ...options, format });
    for (const input of [path, createReadStream(path)])
      expect(await sumOf(scanArrow(input), options)).toBe(30 * 25_000 * 49_999);
    expect(await scanArrow(createReadStream(path)).limit(1).toArray()).toEqual([{ n: 0 }]);
  });

  test('is corrupt wherever it is cut', async () => {
    const bytes = await ipc([...numbers(2).batches, ...numbers(3).batches], format);
    for (let length = 0; length < bytes.length; length += 8) {
      const cut = bytes.subarray(0, length);
      const scan = scanArrow(length % 24 === 0 ? piecesOf(cut, 64) : cut);
      await expect(scan.count()).rejects.toEqual(failure('CORRUPT_DATA', /cut short/));
    }
  });

  test('fails in its own words or not at all when a byte is damaged', async () => {
    const bytes = Buffer.from(
      arrow.tableToIPC(arrow.tableFromJSON([{ word: 'a', list: [1], pair: { x: true } }]), format),
    );
    const codes = new Set();
    for (let at = 0; at < bytes.length; at += 13) {
      const damaged = Buffer.from(bytes);
      damaged[at] ^= [0x80, 0x01, 0x7f][at % 3];
      await scanArrow(damaged)
        .toArray({ memory: '2MiB' })
        .catch((error) => codes.add(error.code ?? error));
    }
    expect(codes).toContain('CORRUPT_DATA');
    expect(['CORRUPT_DATA', 'UNSUPPORTED', 'SCHEMA_MISMATCH']).toEqual(expect.arrayContaining([...codes]));
  });
});

test('the extension chooses the format', async () => {
  for (const [name, isFile] of Object.entries({ 'a.arrow': true, 'a.feather': true, 'a.arrows': false, a: false })) {
    await from(numbers(1)).writeArrow(join(folder, name));
    expect(readFileSync(join(folder, name), 'latin1').startsWith('ARROW1')).toBe(isFile);
  }
  await expect(ipc(numbers(1), 'feather')).rejects.toEqual(failure('INVALID_PLAN', /"stream" or "file"/));
});

describe.each(backends)('in $name', (store) => {
  afterAll(() => store.close());

  test('files of both formats are one table', async () => {
    for (const format of FORMATS) await store.put(`table/${format}.arrow`, await ipc(numbers(30_000), format));
    const location = store.hasFolders
      ? store.location('table/')
      : FORMATS.map((name) => store.location(`table/${name}.arrow`));
    expect(await sumOf(scanArrow(location, store.options))).toBe(30_000 * 29_999);
  });
});

describe('scanArrow', () => {
  const people = arrow.tableFromJSON([
    { name: 'Ann', home: { floor: 1, door: 2 } },
    { name: null, home: null },
  ]);

  test('reads the declared columns as their types, and the others as they are', async () => {
    const bytes = await bytesOf(from(people).derive({ n: col('home').field('floor').cast('int8') }), 'writeArrow');
    expect(await scanArrow(bytes, { schema: { n: 'int64', home: { door: 'float64!' } } }).toArray()).toEqual([
      { name: 'Ann', home: { door: 2 }, n: 1n },
      { name: null, home: null, n: null },
    ]);
  });

  test.each([
    [{ nmae: 'string' }, /no column "nmae". Did you mean "name"/],
    [{ name: 'int32' }, /Column "name": It is string, which cannot be read as int32/],
    [{ name: 'string!' }, /Column "name": it has nulls/],
    [{ home: { roof: 'bool' } }, /no field "roof"/],
  ])('refuses the schema %j', async (schema, message) => {
    await expect(scanArrow(await ipc(people), { schema }).toArray()).rejects.toEqual(
      failure('SCHEMA_MISMATCH', message),
    );
  });

  test('takes a later file only without loss', async () => {
    const [narrow, wide] = [await ipc(numbers(1)), await ipc(arrow.tableFromArrays({ n: BigInt64Array.of(5n) }))];
    await expect(scanArrow([narrow, wide]).toArray()).rejects.toEqual(failure('SCHEMA_MISMATCH', /schema option/));
    expect(await scanArrow([narrow, wide], { schema: { n: 'int64' } }).toArray()).toEqual([{ n: 0n }, { n: 5n }]);
    await expect(scanArrow([narrow, await ipc(people)]).toArray()).rejects.toEqual(
      failure('SCHEMA_MISMATCH', /"name", which/),
    );
  });

  test('refuses other bytes, before or after a stream', async () => {
    const bytes = await ipc(numbers(1));
    await expect(scanArrow(Buffer.from('name,qty\n')).count()).rejects.toEqual(failure('CORRUPT_DATA', /neither/));
    await expect(scanArrow(Buffer.concat([bytes, bytes])).count()).rejects.toEqual(
      failure('CORRUPT_DATA', /More bytes/),
    );
  });

  test("passes its stream's error on unchanged", async () => {
    const error = new SpillwayError('IO', 'Another pipeline failed.');
    async function* chunks() {
      yield (await ipc(numbers(1))).subarray(0, -8);
      throw error;
    }
    await expect(scanArrow(chunks()).count()).rejects.toBe(error);
  });

  test('holds only the wanted columns of a batch, and says when those do not fit', async () => {
    const bytes = arrow.tableToIPC(
      arrow.tableFromArrays({ n: new Int8Array(400_000), wide: new Float64Array(400_000) }),
    );
    expect(await sumOf(scanArrow(bytes), { memory: '2MiB' })).toBe(0);
    await expect(scanArrow(bytes).toTable({ memory: '2MiB' })).rejects.toEqual(
      failure('OUT_OF_MEMORY', /One record batch/),
    );
  });

  test('takes no memory for a body that is only claimed', async () => {
    const bytes = await ipc(numbers(1000));
    const size = Buffer.from(BigInt64Array.of(4000n).buffer);
    for (let at = bytes.indexOf(size); at >= 0 && at < 400; at = bytes.indexOf(size))
      bytes.writeBigInt64LE(2n ** 31n, at);
    await expect(scanArrow(bytes).toTable({ memory: '2MiB' })).rejects.toEqual(failure('CORRUPT_DATA', /cut short/));
  });
});

describe.skipIf(!python)('beside pyarrow and Polars', () => {
  let alike: boolean[];
  beforeAll(async () => {
    const table = await generated(EVERY_TYPE, 1000);
    const paths = [];
    for (const [name, pipeline] of Object.entries({
      'all.arrow': table,
      'all.arrows': table,
      'none.arrow': table.limit(0),
    })) {
      paths.push(join(folder, name), join(folder, `${name}.expected`));
      await pipeline.writeArrow(paths.at(-2), SETTINGS['spilling everything']);
      writeFileSync(paths.at(-1), arrow.tableToIPC(await pipeline.toTable()));
    }
    alike = runPython('io/ipc/arrow-ipc.py', folder, ...paths);
  });

  test('pyarrow validates what is written, and finds the same table', () => {
    expect(alike).toEqual([true, true, true]);
  });

  describe.each(['lz4', 'zstd'])('%s', (codec) => {
    test.each(['pyarrow-%.arrow', 'pyarrow-%.arrows', 'polars-%.arrow', 'polars-%.arrows'])(
      'reads %s',
      async (name) => {
        const rows = await scanArrow(join(folder, name.replace('%', codec)))
          .filter(col('n').mod(997).eq(119))
          .toArray();
        const expected = Array.from({ length: 11 }, (_, at) => 119 + 997 * at).map((n) => ({
          n: BigInt(n),
          text: n % 7 === 0 ? null : `a long enough string ${n}`,
          kind: `k${n % 3}`,
          day: new Date(Date.UTC(2026, 0, 1 + (n % 28))),
          price: (n / 100).toFixed(2),
          list: Array(n % 3).fill(n),
        }));
        expect(rows).toEqual(expected);
        expect(arrow.compressionRegistry.get(arrow.CompressionType.LZ4_FRAME)).toBeNull();
      },
    );

    test.each([2399n, 2401n, 2n ** 31n, 2n ** 62n, -2n])('does not believe a size of %d', async (claim) => {
      const bytes = readFileSync(join(folder, `small-${codec}.arrows`));
      bytes.writeBigInt64LE(claim, bytes.indexOf(Buffer.from(BigInt64Array.of(2400n).buffer)));
      await expect(scanArrow(bytes).toTable({ memory: '2MiB' })).rejects.toEqual(failure('CORRUPT_DATA', /decompress/));
    });
  });

  test.each(['lz4', 'zstd'])('reads a buffer of megabytes from %s', async (codec) => {
    expect(await sumOf(scanArrow(join(folder, `large-${codec}.arrows`)))).toBe(BigInt(300 * 500 * 999));
  });

  test('follows dictionaries that grow and are replaced', async () => {
    expect((await scanArrow(join(folder, 'dictionaries.arrows')).toArray()).map(({ x }) => x)).toEqual([...'abac']);
  });

  test('reads past columns of unsupported types once a schema names others', async () => {
    const path = join(folder, 'odd.arrows');
    expect(await scanArrow(path).count()).toBe(2);
    await expect(scanArrow(path).toArray()).rejects.toEqual(failure('UNSUPPORTED', /Column "runs"/));
    expect(await scanArrow(path, { schema: { n: 'int8' } }).toArray()).toEqual([{ n: 1 }, { n: 2 }]);
  });
});
