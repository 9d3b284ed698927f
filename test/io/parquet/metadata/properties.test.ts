import * as arrow from 'apache-arrow';
import { describe, expect, it } from 'vitest';
import { col, scanParquet } from '../../../../src/index.js';
import { readArrowHints } from '../../../../src/io/parquet/metadata/arrow-hints.js';
import {
  buildParquet,
  codes,
  group,
  int32s,
  int64s,
  leaf,
  oneColumn,
  REPEATED,
  REQUIRED,
  TYPE,
} from '../../../support/parquet-builder.js';
import { expectFailure, rowsOf, statsOf, valuesOf } from '../reading.js';
import { encodeArrowSchema, fileOf, hinting, withProperties } from '../table-files.js';

const DAY = 86_400_000;
const [DATE, MILLIS, MICROS] = [{ 6: 6 }, { 6: 9 }, { 6: 10 }];
const LOCAL_MILLIS = { 10: { 8: { 1: false, 2: { 1: {} } } } };

function int96s(...milliseconds) {
  return Buffer.concat(
    milliseconds.flatMap((instant) => {
      const day = Math.floor(instant / DAY);
      return [int64s(Math.round((instant - day * DAY) * 1e6)), int32s(day + 2_440_588)];
    }),
  );
}

const FORMS = {
  date: [TYPE.INT32, DATE, int32s],
  millis: [TYPE.INT64, MILLIS, int64s],
  micros: [TYPE.INT64, MICROS, (...values) => int64s(...values.map((value) => BigInt(value) * 1000n))],
  local: [TYPE.INT64, LOCAL_MILLIS, int64s],
  int96: [TYPE.INT96, {}, int96s],
};

function timesFile(form, values, footer, chunk = {}) {
  const [type, annotation, encode] = FORMS[form];
  const pages = [{ body: encode(...values), count: values.length }];
  return oneColumn(leaf('x', type, REQUIRED, annotation), values.length, pages, chunk, footer);
}

const typeOf = async (file) => String((await scanParquet(file).schema()).fields[0].type);
const spark = (properties) =>
  withProperties(
    Object.fromEntries(Object.entries(properties).map(([key, value]) => [`org.apache.spark.${key}`, value])),
  );

describe('the Arrow schema', () => {
  const integer = (name) => new arrow.Field(name, new arrow.Int64(), false, new Map([['spillway:type', 'integer']]));
  const paris = (name) => new arrow.Field(name, new arrow.TimestampMillisecond('Europe/Paris'));

  it('gives instants their zone, and INT96 its unit too', async () => {
    expect(await typeOf(timesFile('micros', [1], hinting(paris('x'))))).toBe('Timestamp<MICROSECOND, Europe/Paris>');
    expect(await typeOf(timesFile('int96', [1], hinting(paris('x'))))).toBe('Timestamp<MILLISECOND, Europe/Paris>');
    expect(await typeOf(timesFile('local', [1], hinting(paris('x'))))).toBe('Timestamp<MILLISECOND>');
  });

  it('marks integers at any depth', async () => {
    const struct = new arrow.Field('s', new arrow.Struct([new arrow.Field('a', new arrow.Int64()), integer('b')]));
    const file = fileOf({ s: { a: [1n], b: [2n] }, n: [3n] }, hinting(struct, integer('n')));
    expect(await rowsOf(scanParquet(file))).toEqual([{ s: { a: 1n, b: 2 }, n: 3 }]);
  });

  it('is not believed when an integer is too large for a number', async () => {
    const file = fileOf({ x: [2n ** 60n + 1n] }, hinting(integer('x')));
    await expectFailure(scanParquet(file), 'SCHEMA_MISMATCH', /Declare the column as "int64"/);
    expect(await valuesOf(file, { schema: { x: 'int64' } })).toEqual([2n ** 60n + 1n]);
  });

  describe('makes durations intervals', () => {
    const duration = (name, unit) => new arrow.Field(name, new arrow.Duration(arrow.TimeUnit[unit]));
    const lasting = (nanoseconds) => ({ months: 0, days: 0, nanoseconds });

    it('whatever unit each file has, at any depth', async () => {
      const files = Object.entries({
        SECOND: -2n,
        MILLISECOND: -2000n,
        MICROSECOND: -2_000_000n,
        NANOSECOND: -2_000_000_000n,
      }).map(([unit, ticks]) => {
        const struct = new arrow.Field('s', new arrow.Struct([duration('d', unit)]));
        return fileOf({ x: [ticks], s: { d: [ticks] } }, hinting(duration('x', unit), struct));
      });
      const value = lasting(-2_000_000_000n);
      expect(await rowsOf(scanParquet(files))).toEqual(files.map(() => ({ x: value, s: { d: value } })));
    });

    it('unless they are declared as int64, which also reads those that are too long', async () => {
      const file = fileOf({ x: [10n ** 10n] }, hinting(duration('x', 'SECOND')));
      await expectFailure(scanParquet(file), 'OVERFLOW', /292 years.*declare "int64"/);
      expect(await valuesOf(file, { schema: { x: 'int64' } })).toEqual([10n ** 10n]);
    });
  });

  it('is ignored when it is for other columns, or is no schema', async () => {
    const footers = [hinting(integer('y')), hinting(integer('x'), paris('y')), withProperties({ 'ARROW:schema': '?' })];
    for (const footer of footers) expect(await scanParquet(fileOf({ x: [1n] }, footer)).toArray()).toEqual([{ x: 1n }]);
  });

  it('gives no more leaves than it has bytes, whichever byte is damaged', () => {
    const bytes = Buffer.from(
      encodeArrowSchema(new arrow.Field('l', new arrow.List(paris('item'))), integer('n')),
      'base64',
    );
    expect(readArrowHints(Buffer.from(bytes.toString('base64'))).leaves.map(({ type }) => type.kind)).toEqual([
      'timestamp',
      'integer',
    ]);
    for (const byte of [0, 0x7f, 0xff]) {
      for (let at = 0; at < bytes.length; at++) {
        const hints = readArrowHints(
          Buffer.from(
            Buffer.from(bytes)
              .fill(byte, at, at + 1)
              .toString('base64'),
          ),
        );
        expect(hints?.leaves.length ?? 0).toBeLessThan(bytes.length);
      }
    }
  });
});

it("reads fastparquet's times as the durations that they are", async () => {
  const pages = [{ count: 1, body: int64s(-100_000_000_000n) }];
  const footer = { 6: 'fastparquet-python version 2025.12.0 (build 0)' };
  const file = oneColumn(leaf('x', TYPE.INT64, REQUIRED, { 6: 8 }), 1, pages, {}, footer);
  expect(await valuesOf(file)).toEqual([{ months: 0, days: 0, nanoseconds: -100_000_000_000_000n }]);
});

describe('INT96', () => {
  const far = Date.parse('9999-12-31T00:00:00Z');

  it.each([
    ['Spark', spark({ version: '3.5.1' }), 'Timestamp<MICROSECOND, UTC>'],
    ['Hive', withProperties({ 'writer.time.zone': 'UTC' }), 'Timestamp<MICROSECOND, UTC>'],
    ['Trino and Athena', { 6: 'parquet-mr-trino version 483 (build n/a)' }, 'Timestamp<MICROSECOND, UTC>'],
  ])('from %s reaches far dates, and never drops nanoseconds', async (_, footer, type) => {
    expect(await typeOf(timesFile('int96', [far], footer))).toBe(type);
    expect(await valuesOf(timesFile('int96', [far], footer))).toEqual([new Date(far)]);
    const fine = timesFile('int96', [1e-6], footer);
    await expectFailure(scanParquet(fine), 'OVERFLOW', /"timestamp\(ns\)" keeps nanoseconds/);
    expect((await valuesOf(fine, { schema: { x: 'timestamp(ns)' } }))[0].epochNanoseconds).toBe(1n);
  });

  it('from any other writer is nanoseconds', async () => {
    expect(await typeOf(timesFile('int96', [1], {}))).toBe('Timestamp<NANOSECOND>');
  });
});

// Each pair is what Spark 4.1.2 stored in LEGACY mode, and what it read back.
const DAYS = [
  [-735527, -735525],
  [-719164, -719162],
  [-354222, -354227],
  [-354220, -354226],
  [-141428, -141438],
  [-141427, -141427],
  [2932896, 2932896],
];
const INSTANTS = {
  UTC: [
    [-63549489600000, -63549316800000],
    [-62135769600000, -62135596800000],
    [-30604694400001, -30605126400001],
    [-12219292800001, -12220156800001],
    [-12219292800000, -12219292800000],
    [-3773735999877, -3773735999877],
    [253402214400000, 253402214400000],
  ],
  'America/Los_Angeles': [
    [-63549460800000, -63549288422000],
    [-62135740800000, -62135568422000],
    [-30604665600001, -30605098022001],
    [-30604579200000, -30605098022000],
    [-12219264000001, -12220128422001],
    [-12219264000000, -12219264422000],
    [-3773707199877, -3773707621877],
    [-2717639820000, -2717639820000],
    [1769880600000, 1769880600000],
  ],
  // These are by Spark's table, from which Node's data for the zones differs.
  'Africa/Casablanca': [[-3773735999877, -3773734179877]],
  'Asia/Manila': [
    [-3944620800001, -3944534640001],
    [-3944620800000, -3944621040000],
  ],
  PST8PDT: [[-3773707199877, -3773707199877]],
};

describe("Spark's legacy calendar", () => {
  const stored = (pairs) => pairs.map(([value]) => value);
  const shown = (pairs, scale = 1) => pairs.map(([, value]) => new Date(scale * value));
  const legacy = (timeZone) => spark({ version: '4.1.2', legacyDateTime: '', legacyINT96: '', timeZone });

  it('gives the dates that Spark shows', async () => {
    expect(await valuesOf(timesFile('date', stored(DAYS), legacy('UTC')))).toEqual(shown(DAYS, DAY));
  });

  it.each(Object.entries(INSTANTS))('gives the instants that Spark shows in %s', async (zone, pairs) => {
    const files = ['millis', 'micros', 'int96'].map((form) => timesFile(form, stored(pairs), legacy(zone)));
    expect(await valuesOf(files)).toEqual(files.flatMap(() => shown(pairs)));
  });

  it.each([
    [{ version: '2.4.8' }, ['millis', 'int96']],
    [{ version: '3.0.3' }, ['int96']],
    [{ version: '3.1.0' }, []],
    [{ version: '10.0.0', timeZone: 'UTC' }, []],
    [{ version: '3.5.1', legacyDateTime: '' }, ['millis']],
    [{ version: '3.5.1', legacyINT96: '', timeZone: 'No/Where' }, ['int96']],
  ])('with the marks %j applies to %j', async (marks, forms) => {
    const [before, after] = INSTANTS.UTC[1];
    for (const form of ['millis', 'int96', 'local']) {
      const rows = await scanParquet(timesFile(form, [before], spark(marks))).toArray();
      expect(rows).toEqual([{ x: new Date(forms.includes(form) ? after : before) }]);
    }
  });

  it('applies within lists, and to values from a dictionary', async () => {
    const levels = { definitions: DAYS.map(() => 1), repetitions: DAYS.map((_, index) => Math.sign(index)) };
    const pages = [
      { kind: 'dictionary', body: int32s(...stored(DAYS)), count: DAYS.length },
      { encoding: 8, body: codes([...DAYS.keys()], 3), ...levels },
    ];
    const file = buildParquet({
      schema: [group('x', REPEATED, [leaf('day', TYPE.INT32, REQUIRED, DATE)])],
      rowGroups: [{ rows: 1, chunks: [{ pages }] }],
      footer: legacy('UTC'),
    });
    expect(await valuesOf(file)).toEqual([shown(DAYS, DAY).map((day) => ({ day }))]);
  });

  it('is not pruned by old bounds or dictionaries, but still is by modern bounds', async () => {
    const fileWith = (day) => {
      const pages = [
        { kind: 'dictionary', body: int32s(day), count: 1 },
        { encoding: 8, body: codes([0], 1), count: 1 },
      ];
      const statistics = { 3: 0n, 5: int32s(day), 6: int32s(day) };
      const details = {
        13: [
          { 1: 2, 2: 0, 3: 1 },
          { 1: 0, 2: 8, 3: 1 },
        ],
      };
      return oneColumn(leaf('x', TYPE.INT32, REQUIRED, DATE), 1, pages, { statistics, details }, legacy('UTC'));
    };
    const found = scanParquet([fileWith(-141428), fileWith(20484)]).filter(col('x').eq('1582-10-04'));
    expect(await rowsOf(found)).toEqual([{ x: new Date('1582-10-04') }]);
    expect(await statsOf(found)).toMatchObject({ rowGroupsRead: 1, rowGroupsSkipped: 1 });
  });
});

describe("Hive's calendar", () => {
  const [storedDay, day] = DAYS[1];
  const [storedInstant, instant] = INSTANTS.UTC[1];
  const ZONE = { 'writer.time.zone': 'America/Los_Angeles' };

  function hiveFile(form, value, properties, writer = 'parquet-mr version 1.10.0') {
    const [type, annotation] = FORMS[form];
    const schema = [{ 4: 'hive_schema', 5: 1 }, leaf('x', type, REQUIRED, annotation)];
    return timesFile(form, [value], { 2: schema, 6: writer, ...withProperties(properties) });
  }
  const read = async (...file) => (await scanParquet(hiveFile(...file)).toArray())[0].x.getTime();

  it.each([
    ['Hive 2', {}, undefined, day, instant],
    ['Hive 3.1', ZONE, undefined, storedDay, instant],
    ['Hive 4', { ...ZONE, 'writer.date.proleptic': 'false' }, undefined, day, instant],
    ['Hive 4 with Gregorian dates', { ...ZONE, 'writer.date.proleptic': 'true' }, undefined, storedDay, instant],
    ['Trino', ZONE, 'parquet-mr-trino version 483 (build n/a)', storedDay, storedInstant],
  ])('is that of %s', async (_, properties, writer, expectedDay, expectedInstant) => {
    expect(await read('date', storedDay, properties, writer)).toBe(expectedDay * DAY);
    expect(await read('int96', storedInstant, properties, writer)).toBe(expectedInstant);
  });

  it("ignores its zone's history where the file says so", async () => {
    const [stored, shown] = INSTANTS['America/Los_Angeles'][1];
    expect(await read('int96', stored, { ...ZONE, 'writer.zone.conversion.legacy': 'true' })).toBe(shown);
  });

  it("gives instants, which show Hive's clock in its zone", async () => {
    const table = scanParquet(hiveFile('int96', Date.parse('2020-01-02T04:00Z'), {}));
    const hour = col('x').hour({ timeZone: 'America/Los_Angeles' });
    expect(await table.select({ hour }).toArray()).toEqual([{ hour: 20 }]);
  });

  it('refuses an instant that rebasing would take out of the range of nanoseconds', async () => {
    const properties = { 'writer.time.zone': 'Asia/Tokyo', 'writer.zone.conversion.legacy': 'true' };
    const file = hiveFile('int96', Date.parse('1677-09-21T00:13Z'), properties);
    await expectFailure(scanParquet(file, { schema: { x: 'timestamp(ns)' } }), 'OVERFLOW', /far dates/);
  });
});
