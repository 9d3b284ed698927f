import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, it } from 'vitest';
import { col, scanParquet } from '../../../src/index.js';
import {
  codes,
  GZIP,
  int32s,
  int64s,
  leaf,
  OPTIONAL,
  oneColumn,
  REQUIRED,
  strings,
  TEXT,
  TYPE,
} from '../../support/parquet-builder.js';
import { expectFailure } from './reading.js';

const folder = await mkdtemp(join(tmpdir(), 'spillway-'));
afterAll(() => rm(folder, { recursive: true }));

const ints = (page, chunk, rows = 2) =>
  oneColumn(leaf('x', TYPE.INT32), rows, [{ count: 2, body: int32s(1, 2), ...page }], chunk);
const good = ints({});
const large = oneColumn(leaf('x', TYPE.INT32), 100_000, [{ count: 100_000, body: Buffer.alloc(400_000) }]);
const dictionary = { kind: 'dictionary', count: 2, body: int32s(1, 2) };
const coded = (...pages) => oneColumn(leaf('x', TYPE.INT32), 2, pages);
const text = (body) => oneColumn(leaf('x', TYPE.BYTE_ARRAY, REQUIRED, TEXT), 2, [{ count: 2, body }]);
const zstdBomb = Buffer.from('28b52ffda000000040010000', 'hex');

it.each([
  ['an empty file', Buffer.alloc(0), 'CORRUPT_DATA', /is empty/],
  ['a CSV file', Buffer.from('a,b\n1,2\n'.repeat(30_000)), 'CORRUPT_DATA', /not Parquet/],
  ['a file cut short', good.subarray(0, -9), 'CORRUPT_DATA', /truncated/],
  ['a large file cut short', large.subarray(0, 300_000), 'CORRUPT_DATA', /truncated/],
  [
    'a file without its middle',
    Buffer.concat([large.subarray(0, 1000), large.subarray(-1000)]),
    'CORRUPT_DATA',
    /file is missing/,
  ],
  [
    'a footer longer than the file',
    Buffer.concat([good.subarray(0, -8), int32s(1e6), Buffer.from('PAR1')]),
    'CORRUPT_DATA',
    /footer claims/,
  ],
  [
    'an encrypted footer',
    Buffer.concat([good.subarray(0, -4), Buffer.from('PARE')]),
    'ACCESS_DENIED',
    /encrypted.*decryption option/,
  ],
  ['an unknown encoding', ints({ encoding: 10 }), 'UNSUPPORTED', /row group 0, column "x": the encoding ALP/],
  ['an unknown codec', ints({}, { codec: 3 }), 'UNSUPPORTED', /LZO/],
  ['too few values in a page', ints({ body: int32s(1) }), 'CORRUPT_DATA', /ends before all its values/],
  ['too few pages', ints({}, { details: { 5: 3n } }, 3), 'CORRUPT_DATA', /chunk ends before/],
  ['more values than rows', ints({}, { details: { 5: 1n } }, 1), 'CORRUPT_DATA', /more values than/],
  ['a page past its chunk', ints({ header: { 3: 500 } }), 'CORRUPT_DATA', /past the end of its chunk/],
  ['a wrong checksum', ints({ header: { 4: 1 } }), 'CORRUPT_DATA', /checksum/],
  ['bad gzip', ints({ stored: Buffer.from('not gzip') }, { codec: GZIP }), 'CORRUPT_DATA', /GZIP/],
  [
    'a Snappy copy from before the start',
    ints({ stored: Buffer.from([8, 17, 4]) }, { codec: 1 }),
    'CORRUPT_DATA',
    /SNAPPY/,
  ],
  ['a zstd frame that claims a gibibyte', ints({ stored: zstdBomb }, { codec: 6 }), 'CORRUPT_DATA', /ZSTD/],
  [
    'a code outside the dictionary',
    coded(dictionary, { count: 2, encoding: 8, body: codes([1, 2], 2) }),
    'CORRUPT_DATA',
    /is 2, where there are only 2/,
  ],
  [
    'codes without a dictionary',
    coded({ count: 2, encoding: 8, body: codes([0, 0], 1) }),
    'CORRUPT_DATA',
    /dictionary codes/,
  ],
  ['a string past its page', text(Buffer.concat([strings('a'), int32s(-1)])), 'CORRUPT_DATA', /ends before/],
  ['a character split between two strings', text(strings([0xc3], [0xa9])), 'CORRUPT_DATA', /UTF-8/],
])('names the cause and the file for %s', async (name, bytes, code, message) => {
  const path = join(folder, `${name}.parquet`);
  await writeFile(path, bytes);
  await expectFailure(scanParquet(path), code, message);
  await expectFailure(scanParquet(path), code, new RegExp(`${name}\\.parquet`));
  await expectFailure(scanParquet(bytes), code, message);
});

it('fails for a missing file, and for a bad file after good ones', async () => {
  await expectFailure(scanParquet(join(folder, 'absent.parquet')), 'NOT_FOUND', /absent\.parquet/);
  await expectFailure(
    scanParquet([good, good, good.subarray(0, 20)], { schema: { x: 'int32' } }),
    'CORRUPT_DATA',
    /truncated/,
  );
});

it('fails for a wrong column or operand', async () => {
  await expectFailure(scanParquet(good).filter(col('X').gt(1)), 'INVALID_PLAN', /"X".*Did you mean "x"/);
  await expectFailure(scanParquet(good).filter(col('x').gt(true)), 'INVALID_PLAN', /int32/);
});

it('checks a declared schema against the data', async () => {
  await expectFailure(scanParquet(good, { schema: { y: 'int32' } }), 'SCHEMA_MISMATCH', /"y" that no file has/);
  await expectFailure(scanParquet(good, { schema: { x: 'string' } }), 'SCHEMA_MISMATCH', /"x" is int32.*string/);
  const withNull = oneColumn(leaf('x', TYPE.INT32, OPTIONAL), 2, [{ definitions: [1, 0], body: int32s(1) }]);
  await expectFailure(scanParquet(withNull, { schema: { x: 'int32!' } }), 'SCHEMA_MISMATCH', /has nulls/);
  const huge = oneColumn(leaf('x', TYPE.INT64), 1, [{ count: 1, body: int64s(2n ** 60n) }]);
  await expectFailure(
    scanParquet(huge, { schema: { x: 'integer' } }),
    'SCHEMA_MISMATCH',
    /1152921504606846976 cannot be read as integer/,
  );
});
