import { expect, it } from 'vitest';
import { scanParquet } from '../../../../src/index.js';
import { FileMetadata } from '../../../../src/io/parquet/metadata/metadata.js';
import { typeName } from '../../../../src/types/data-type.js';
import { int32s, int64s, leaf, OPTIONAL, oneColumn, strings, TYPE } from '../../../support/parquet-builder.js';
import { expectFailure } from '../reading.js';

const { INT32, INT64, BYTE_ARRAY, FIXED } = TYPE;
const logical = (id, details = {}) => ({ 10: { [id]: details } });
const integer = (bits, signed) => logical(10, { 1: Int8Array.of(bits), 2: signed });
const [TIME, TIMESTAMP] = [7, 8];
const clock = (id, unit, utc) => logical(id, { 1: utc, 2: { [unit]: {} } });
const hex = (digits) => Buffer.from(digits, 'hex');
const fileOf = (type, more, body) => oneColumn(leaf('x', type, OPTIONAL, more), 2, [{ definitions: [0, 1], body }]);
const instant = (iso) => expect.toSatisfy((date) => date.toJSON() === iso);

it.each([
  ['int8', INT32, integer(8, true), int32s(-128), -128],
  ['int16', INT32, { 6: 16 }, int32s(-32_768), -32_768],
  ['uint8', INT32, { 6: 11 }, int32s(255), 255],
  ['uint16', INT32, integer(16, false), int32s(65_535), 65_535],
  ['uint32', INT32, integer(32, false), int32s(-1), 2 ** 32 - 1],
  ['uint64', INT64, integer(64, false), int64s(-1), 2n ** 64n - 1n],
  ['float16', FIXED, { 2: 2, ...logical(15) }, hex('0080'), -0],
  ['decimal(9,2)', INT32, logical(5, { 1: 2, 2: 9 }), int32s(-5), '-0.05'],
  ['decimal(38,1)', BYTE_ARRAY, { 6: 5, 7: 1, 8: 38 }, strings(hex('ff')), '-0.1'],
  ['decimal(20,0)', INT64, { 6: 5, 8: 20 }, int64s(-7), '-7'],
  ['date', INT32, logical(6), int32s(-1), new Date('1969-12-31')],
  ['time(ms)', INT32, { 6: 7 }, int32s(1500), '00:00:01.5'],
  ['time', INT64, { 6: 8 }, int64s(86_399_999_999), '23:59:59.999999'],
  ['time(ns)', INT64, clock(TIME, 3, false), int64s(1), '00:00:00.000000001'],
  ['timestamp(ms)', INT64, { 6: 9 }, int64s(-1), new Date(-1)],
  ['timestamp', INT64, { 6: 10 }, int64s(1000), new Date(1)],
  ['timestamp(us,local)', INT64, { 6: 10, ...clock(TIMESTAMP, 2, false) }, int64s(1000), new Date(1)],
  ['timestamp(ns)', INT64, clock(TIMESTAMP, 3, true), int64s(-1), instant('1969-12-31T23:59:59.999999999Z')],
  ['interval', FIXED, { 2: 12, 6: 21 }, int32s(1, 2, 3), { months: 1, days: 2, nanoseconds: 3_000_000n }],
  [
    'uuid',
    FIXED,
    { 2: 16, ...logical(14) },
    hex('00112233445566778899aabbccddeeff'),
    '00112233-4455-6677-8899-aabbccddeeff',
  ],
  ['string', BYTE_ARRAY, logical(1), strings('\ufeffé'), '\ufeffé'],
  ['string', BYTE_ARRAY, logical(4), strings('RED'), 'RED'],
  ['string', BYTE_ARRAY, logical(12), strings('{"a": 1}'), '{"a": 1}'],
  ['binary', BYTE_ARRAY, logical(13), strings([5]), Uint8Array.of(5)],
  ['binary', BYTE_ARRAY, logical(17), strings([1]), Uint8Array.of(1)],
  ['binary', BYTE_ARRAY, logical(18, { 1: 'srid:4326', 2: 1 }), strings([1]), Uint8Array.of(1)],
  ['binary', FIXED, { 2: 0 }, hex(''), Uint8Array.of()],
  ['null', INT32, logical(11), int32s(1), null],
  // Annotations that are unknown, or that do not suit the physical type.
  ['int32', INT32, logical(2555), int32s(3), 3],
  ['int64', INT64, clock(TIMESTAMP, 9, true), int64s(3), 3n],
  ['int64', INT64, logical(6), int64s(3), 3n],
  ['binary', FIXED, { 2: 1, ...logical(14) }, hex('07'), Uint8Array.of(7)],
])('reads %s (case %#)', async (name, type, more, body, value) => {
  const file = fileOf(type, more, body);
  const start = file.length - 8 - file.readUInt32LE(file.length - 8);
  expect(typeName(new FileMetadata(file.subarray(start, -8), start).schema.columns[0].type)).toBe(name);
  expect(await scanParquet(file).toArray()).toEqual([{ x: null }, { x: value }]);
});

it.each([
  ['an int8 of 128', INT32, integer(8, true), int32s(128), 'CORRUPT_DATA', /does not fit int8/],
  [
    'a decimal of nine bytes in eight',
    BYTE_ARRAY,
    { 6: 5, 8: 9 },
    strings(Buffer.alloc(9, 1)),
    'CORRUPT_DATA',
    /does not fit/,
  ],
  ['a decimal of 39 digits', BYTE_ARRAY, { 6: 5, 8: 39 }, strings([1]), 'UNSUPPORTED', /38 digits/],
  ['a scale past the precision', INT32, { 6: 5, 7: 3, 8: 2 }, int32s(1), 'CORRUPT_DATA', /decimal\(2,3\)/],
])('refuses %s', (_, type, more, body, code, message) =>
  expectFailure(scanParquet(fileOf(type, more, body)), code, message),
);
