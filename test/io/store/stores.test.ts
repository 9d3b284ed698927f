import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { backends } from '../../support/stores.js';
import { failure, MiB, open, read, readTail, sampleBytes } from './store-fixtures.js';

const large = sampleBytes(MiB + 300_000);
const small = sampleBytes(100);

describe.each(backends)('reading from $name', (backend) => {
  const openKey = (key: string) => open(backend.location(key), backend.options);
  beforeAll(async () => {
    await backend.put('large', large);
    await backend.put('small', small);
    await backend.put('empty', new Uint8Array(0));
  });
  afterAll(() => backend.close());

  it('gives any range', async () => {
    const { file } = await openKey('large');
    const property = fc.asyncProperty(fc.nat(large.length), fc.nat(large.length), async (one, other) => {
      const [start, end] = [Math.min(one, other), Math.max(one, other)];
      expect((await read(file, start, end - start)).equals(large.subarray(start, end))).toBe(true);
    });
    const examples: [number, number][] = [
      [0, large.length],
      [0, 1],
      [7, 7],
    ];
    await fc.assert(property, { seed: 1, numRuns: 25, examples });
  });

  it.each([1, 1000, MiB, MiB + 1, 2 * MiB])('gives the tail for a target of %i bytes, twice', async (length) => {
    const { file } = await openKey('large');
    for (const _ of [1, 2]) expect((await readTail(file, length)).equals(large.subarray(-length))).toBe(true);
    expect(file.size).toBe(large.length);
  });

  it('gives the whole of a small file as its tail, and counts the bytes once', async () => {
    const { file, counters } = await openKey('small');
    expect(await readTail(file, MiB)).toEqual(small);
    expect(counters).toEqual({ requests: file.remote ? 1 : 0, retries: 0, bytesRead: small.length });
    expect(file.folders).toEqual([]);
  });

  it('reads an empty file', async () => {
    const { file } = await openKey('empty');
    expect(await readTail(file, MiB)).toHaveLength(0);
    expect(file.size).toBe(0);
  });

  it.each([
    [95, 6],
    [101, 0],
    [-1, 2],
  ])('refuses to read from %i for %i bytes in a file of 100', async (start, length) => {
    const { file } = await openKey('small');
    await expect(read(file, start, length)).rejects.toMatchObject(failure('CORRUPT_DATA', file.name));
  });

  it("rejects with the reason of the run's abort", async () => {
    const { file, controller } = await openKey('small');
    const reason = new Error('stop');
    controller.abort(reason);
    await expect(readTail(file, 10)).rejects.toBe(reason);
    await expect(open(backend.location('small'), backend.options, controller)).rejects.toBe(reason);
  });

  it('keeps the order of an array, repeats included', async () => {
    const { files } = await open(['small', 'large', 'empty', 'small'].map(backend.location), backend.options);
    expect(files.map(({ size }) => size)).toEqual([100, large.length, 0, 100]);
  });
});

describe.each(backends.filter(({ hasFolders }) => hasFolders))('finding files in $name', (backend) => {
  const openKey = (key: string) => open(backend.location(key), backend.options);
  const keyOf = ({ name }: { name: string }) => name.slice(backend.location('t').length - 1);
  const table = ['t/_k=1/e.parquet', 't/a.parquet', 't/b.csv', 't/y=1/c.parquet', 't/y=2/m=1/d.parquet'];
  const hidden = ['t/_SUCCESS', 't/.a.parquet', 't/_temporary/x.parquet', 't/y=1/.staging/x.parquet', 't/y=1_$folder$'];
  // In byte order, which for the last two is not JavaScript's.
  const odd = ['a b', 'a#?', 'a%20b', 'a&<b', 'a+b', 'a-/x', 'a/x', 'é', '～', '😀'].map((name) => `odd/${name}`);
  const literal = [
    'g/x[1].parquet',
    'g/x1.parquet',
    'g/d[2]/y',
    'g/d2/y',
    'g/s*/y',
    'g/st',
    'g/n*',
    'g/no',
    'g/p (1)/q+',
  ];
  const others = ['t2/z.parquet', 'spark.parquet/part-0', 'spark.parquet/_SUCCESS', 'done/_SUCCESS', '_root/a'];
  beforeAll(async () => {
    for (const key of [...table, ...hidden, ...odd, ...literal, ...others].reverse()) {
      await backend.put(key, Buffer.from(key));
    }
  });
  afterAll(() => backend.close());

  it.each<[string, string[]]>([
    ['t', table],
    ['t/', table],
    ['t/**', table],
    ['spark.parquet', ['spark.parquet/part-0']],
    ['t/*', ['t/a.parquet', 't/b.csv']],
    ['t/?.{csv,json}', ['t/b.csv']],
    ['t/[!a].*', ['t/b.csv']],
    ['t/**/*.parquet', table.filter((key) => key.endsWith('.parquet'))],
    ['t/y=*/*.parquet', ['t/y=1/c.parquet']],
    ['t/y=[2-9]/', ['t/y=2/m=1/d.parquet']],
    ['t/{y=2/m=1,y=1}/*', ['t/y=1/c.parquet', 't/y=2/m=1/d.parquet']],
    ['t*/?.parquet', ['t/a.parquet', 't2/z.parquet']],
    ['t/_SUCCESS', ['t/_SUCCESS']],
    ['t/{_SUCCESS,b.csv}', ['t/_SUCCESS', 't/b.csv']],
    ['t*/_temporary/*', ['t/_temporary/x.parquet']],
    [`t/{${'other,'.repeat(200)}b.csv}`, ['t/b.csv']],
    ['_root', ['_root/a']],
    ['_root/*', ['_root/a']],
    ['g/x[1].parquet', ['g/x[1].parquet']],
    ['g/x[12].parquet', ['g/x1.parquet']],
    ['g/d[2]', ['g/d[2]/y']],
    ['g/s*', ['g/s*/y']],
    ['g/n*', ['g/n*']],
    ['g/p (1)/*', ['g/p (1)/q+']],
    ['g/* (1)/[q]+', ['g/p (1)/q+']],
    ['odd', odd],
  ])('finds %s', async (location, keys) => {
    const { files } = await openKey(location);
    expect(files.map(keyOf)).toEqual(keys);
    for (const file of files) expect(String(await readTail(file, 100))).toBe(keyOf(file));
  });

  it('reads each odd name directly', async () => {
    const { files } = await open(odd.map(backend.location), backend.options);
    expect(await Promise.all(files.map(async (file) => String(await readTail(file, 100))))).toEqual(odd);
  });

  it.each([
    ['t/y=2', [['m=1']]],
    ['t/y=*/**', [['y=1'], ['y=2', 'm=1']]],
    ['t/y=1/c.parquet', [[]]],
  ])('names the folders below the fixed part of %s', async (location, folders) => {
    expect((await openKey(location)).files.map((file) => file.folders)).toEqual(folders);
  });

  it.each(['missing.parquet', 'missing/', 'missing/*', 't/*.json', 't/a', 'done'])('does not find %s', async (key) => {
    await expect(openKey(key)).rejects.toMatchObject(failure('NOT_FOUND', key));
  });

  it('fails an array of which one entry matches nothing', async () => {
    const opening = open(['t', 'missing'].map(backend.location), backend.options);
    await expect(opening).rejects.toMatchObject(failure('NOT_FOUND', 'missing'));
  });

  it.each(['changing/file', 'changing'])('notices that a file opened as %s is replaced', async (location) => {
    await backend.put('changing/file', small);
    const { file } = await openKey(location);
    expect(await readTail(file, 10)).toEqual(small.subarray(-10));
    await backend.put('changing/file', sampleBytes(small.length, 1));
    await expect(read(file, 0, 10)).rejects.toMatchObject(failure('OBJECT_CHANGED', 'changing/file'));
  });
});
