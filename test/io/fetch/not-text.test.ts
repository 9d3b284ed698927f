import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { afterAll, describe, expect, it } from 'vitest';
import { fromRows, scanCsv, scanLines, scanNdjson } from '../../../src/index.js';
import { bytesOf } from '../../support/output.js';
import { backends } from '../../support/stores.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { expectFailure, inChunks } from '../../support/text-files.js';

const TEXT = 'id,v\n1,a\n';
const ROW = { id: 1, v: 'a' };
const hex = (text: string): Buffer => Buffer.from(text, 'hex');
const latin1 = (text: string): Buffer => Buffer.from(text, 'latin1');
// What each command makes of the text.
const BZIP2 = hex(
  '425a6839314159265359b972802d000003d98000100004200024200100200022193d10860284256fc5dc914e14242e5ca00b40',
);
const XZ = hex(
  'fd377a585a000004e6d6b4460200210116000000742fe5a301000869642c760a312c610a0000000070e65f0ef150bf3b000121096c18c5d51fb6f37d010000000004595a',
);
const LZ4 = hex('04224d186440a70900008069642c760a312c610a00000000e9289f1a');
const LZMA = hex('5d00008000ffffffffffffffff0034990185fe7da97b7189f412ba47ffcc880000');
const TAR = latin1(`${'t.csv'.padEnd(257, '\0')}ustar  `.padEnd(512, '\0') + TEXT);
const PARQUET = await bytesOf(fromRows([ROW]), 'writeParquet');
const METADATA = latin1('\n\x1b20260102_101500_00001_abcde"\x1d\n\x04hive"\x02id2\x07integer');
const MANIFEST = '{\n  "entries": [\n    {"url":"s3://bucket/venue_0000_part_00"}\n  ]\n}';

const root = temporaryFolder();
let folders = 0;
function folderOf(files: Record<string, string | Uint8Array>, name = String(folders++)): string {
  for (const [path, bytes] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name, path)), { recursive: true });
    writeFileSync(join(root, name, path), bytes);
  }
  return join(root, name);
}
const messageOf = (work: Promise<unknown>): Promise<string> => work.then(String, ({ message }) => message);
const globIn = (message: string): string => JSON.parse(/such as (".*")\.$/.exec(message)![1]!);

it.each([
  ['bzip2', BZIP2, 'UNSUPPORTED'],
  ['xz', XZ, 'UNSUPPORTED'],
  ['LZ4', LZ4, 'UNSUPPORTED'],
  ['Snappy', latin1(`\xff\x06\0\0sNaPpY\x01\x0d\0\0abcd${TEXT}`), 'UNSUPPORTED'],
  ['Snappy.*hadoop', latin1(`\0\0\0\x09\0\0\0\x0b\x09\x20${TEXT}`), 'UNSUPPORTED'],
  ['LZO', latin1('\x89LZO\0\r\n\x1a\n\x10\x40'), 'UNSUPPORTED'],
  ['deflate', deflateSync(TEXT), 'UNSUPPORTED'],
  ['deflate', deflateSync(Array.from({ length: 900 }, (_, at) => at ** 3).join('\n'), { level: 1 }), 'UNSUPPORTED'],
  ['compressed twice', gzipSync(gzipSync(TEXT)), 'UNSUPPORTED'],
  ['ZIP archive.*scanXlsx', zipSync({ 't.csv': Buffer.from(TEXT) }), 'CORRUPT_DATA'],
  ['tar archive', TAR, 'CORRUPT_DATA'],
  ['tar archive', gzipSync(TAR), 'CORRUPT_DATA'],
  ['Parquet. Read it with scanParquet', PARQUET, 'CORRUPT_DATA'],
  ['Parquet. Decompress the gzip', gzipSync(PARQUET), 'CORRUPT_DATA'],
  ['Arrow IPC', await bytesOf(fromRows([ROW]), 'writeArrow', { format: 'file' }), 'CORRUPT_DATA'],
  ['Arrow IPC', await bytesOf(fromRows([ROW]), 'writeArrow', { format: 'stream' }), 'CORRUPT_DATA'],
  ['ORC', latin1('ORC\n\x06\x12\x04\x08\x01P\0'), 'CORRUPT_DATA'],
  ['Avro', latin1('Obj\x01\x04\x14avro.codec\x08null'), 'CORRUPT_DATA'],
  ['XLS workbook', hex('d0cf11e0a1b11ae100000000'), 'CORRUPT_DATA'],
  ['PDF', latin1('%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\n'), 'CORRUPT_DATA'],
  ['SQLite', latin1('SQLite format 3\0\x10\0'), 'CORRUPT_DATA'],
])('%s is named by every reader, however it arrives', async (what, bytes, code) => {
  const message = new RegExp(`is not CSV, JSON or other text, but .*${what}`);
  for (const scan of [scanCsv, scanNdjson, scanLines])
    for (const input of [bytes, inChunks(bytes, 3)]) await expectFailure(scan(input).count(), code, message);
});

it.each([
  ['part.lz4', latin1(`\0\0\0\x09\0\0\0\x0a\x90${TEXT}`), /LZ4/],
  ['part.lzo_deflate', latin1(`\0\0\0\x09\0\0\0\x0d\x1a${TEXT}\x11\0\0`), /LZO/],
  ['part.lzma', LZMA, /LZMA/],
  ['part.br', brotliCompressSync(TEXT), /Brotli/],
])('%s, which has no magic number, is told by its name unless it is text', async (name, bytes, what) => {
  await expectFailure(scanCsv(folderOf({ [name]: bytes })).count(), 'UNSUPPORTED', what);
  expect(await scanCsv(folderOf({ [name]: TEXT })).toArray()).toEqual([ROW]);
});

it.each([
  'BZh91AY&SY',
  'PAR1',
  'PK',
  'ORC',
  'Obj',
  'ARROW1',
  'SEQ',
  '%PDF-1.4',
  'x^2',
  'x',
  'P*M',
  '(',
  'GIF89a',
  'crc',
])('a column may be named %s', async (name) => {
  for (const delimiter of [',', '\x01']) {
    const text = `${name}${delimiter}avro.n\na${delimiter}1\n`;
    for (const input of [Buffer.from(text), inChunks(text, 1)])
      expect(await scanCsv(input, { delimiter }).toArray()).toEqual([{ [name]: 'a', 'avro.n': 1 }]);
  }
  expect(await scanCsv(Buffer.from(name), { header: false }).toArray()).toEqual([{ column1: name }]);
});

it.each(['幸', '謟', 'x'])('UTF-16 may start with %s', async (name) => {
  const bytes = Buffer.from(`${name},n\na,1\n`, 'utf16le');
  expect(await scanCsv(bytes, { encoding: 'utf-16le' }).toArray()).toEqual([{ [name]: 'a', n: 1 }]);
});

describe('a file of another kind in a folder', () => {
  it.each([
    [/q1\.csv\.metadata" is .*Athena/, { 'q1.csv': TEXT, 'q1.csv.metadata': METADATA, 'q2.csv.metadata': METADATA }, 1],
    [
      /venue_manifest" is a Redshift manifest/,
      { venue_0000_part_00: TEXT, venue_000: TEXT, venue_manifest: MANIFEST },
      2,
    ],
    [/a\.parquet" is .*Parquet/, { 'a.parquet': PARQUET, 'k/b.csv': TEXT, 'c.csv.gz': gzipSync(TEXT) }, 2],
    [/a\.bz2" is .*bzip2/, { 'a.bz2': BZIP2, 'b.bz2': BZIP2, 'c.tar.gz': gzipSync(TAR), 'd.csv': TEXT }, 1],
    [/index\.html" is an HTML page/, { 'index.html': '<!doctype html>\n<p>', 'a.v2.csv': TEXT }, 1],
    [/a\.csv\.md5" is the checksum/, { 'a.csv': TEXT, 'a.csv.md5': `${'0f'.repeat(16)}  a.csv\n` }, 1],
  ])('is reported as %s, with a glob that reads the rest', async (finding, files, rows) => {
    for (const folder of [folderOf(files), folderOf(files, `{a,b} [${folders++}]`)]) {
      const message = await messageOf(scanCsv(folder).toArray());
      expect(message).toMatch(finding);
      expect(await scanCsv(globIn(message)).toArray()).toEqual(Array(rows).fill(ROW));
    }
  });

  const s3 = backends.find(({ name }) => name === 'loopback S3')!;
  afterAll(() => s3.close());

  it('gets such a glob on S3, which keeps the Hive keys', async () => {
    await s3.put('t/year=2026/a.json', Buffer.from('{"id":1}'));
    await s3.put('t/year=2026/manifest', Buffer.from(MANIFEST));
    const glob = globIn(await messageOf(scanNdjson(s3.location('t/'), s3.options).toArray()));
    expect(await scanNdjson(glob, s3.options).toArray()).toEqual([{ id: 1, year: 2026 }]);
  });

  it('is reported past the sample too', () =>
    expectFailure(
      scanCsv(folderOf({ 'a.csv': TEXT, 'b.csv.bz2': BZIP2 }), { sampleSize: 1 }).count(),
      'UNSUPPORTED',
      /b\.csv\.bz2" is .*bzip2/,
    ));

  it('gets no glob if its name is like the others', async () =>
    expect(await messageOf(scanCsv(folderOf({ 'a.csv': TEXT, 'b.csv': PARQUET })).count())).toMatch(
      /b\.csv" is .*move this one away/,
    ));

  it('is data if there are only manifests, or if it just has the name of one', async () => {
    const line = MANIFEST.replaceAll('\n', '');
    expect(await scanNdjson(folderOf({ a_manifest: line, b_manifest: line })).count()).toBe(2);
    expect(await scanCsv(folderOf({ cargo: TEXT, cargo_manifest: TEXT })).count()).toBe(2);
  });
});
