import { expect, test } from 'vitest';
import { col, type Expression, fromRows, lit, range, when } from '../../../src/index.js';
import { SETTINGS } from '../../support/settings.js';
import { type Cases, duckdb, expectAgreement, quoted, tableOf } from './agreement.js';

const ONCE = { default: {} };
const APACHE = '%d/%b/%Y:%H:%M:%S %z';
const text = col('text');

/** The values of an expression of `text`, with dates as ISO text. */
async function valuesOf(texts: readonly (string | null)[], expression: Expression<unknown>): Promise<unknown[]> {
  const rows = fromRows(texts.map((value) => ({ text: value })));
  return (await rows.select({ value: expression.cast('string') }).toArray()).map(({ value }) => value);
}

await duckdb.connection.run("set timezone = 'UTC'");
// Each row is a different time of day, and together they cross New Year on every weekday.
const times = await tableOf(
  'times',
  `select if(step = 3, null, make_timestamp(year, 1, 1, 0, 0, 0) + to_microseconds(step * 90061001001 * abs(step))) as clock,
     clock::date as day, clock::timestamptz as instant, clock::timestamp_ms as coarse
   from unnest([24, 1900, 1969, 1970, 2000, 2016, 2017, 2018, 2019, 2020, 2021, 2022, 2068, 9990]) years(year),
     range(-12, 13) steps(step)`,
);

const WRITTEN = [
  '%Y-%m-%d %H:%M:%S.%f',
  '%a %A %b %B %h, %-d/%-m/%y %-y',
  '%I %-I %p %-H %-M %-S %g %n',
  '%G-W%V-%u %U %W %w %j %-j',
  '%c|%x|%X|%T',
  '%Y年%m月%d日 😀 100%%',
];

test('format agrees with DuckDB', async () => {
  const cases: Cases = {};
  for (const name of ['clock', 'day', 'instant', 'coarse'])
    for (const pattern of WRITTEN)
      cases[`strftime(${name}::timestamp, ${quoted(pattern)})`] = col(name).format(pattern);
  await expectAgreement('times', times, cases);
});

test('format agrees with DuckDB outside the years of four digits', async () => {
  const far = await tableOf('far', "select unnest([date '-0024-03-05', date '12024-12-31', date '0000-01-01']) as day");
  await expectAgreement('far', far, { "strftime(day, '%Y %y %G %V %a')": col('day').format('%Y %y %G %V %a') }, ONCE);
});

test('format reads an instant on the clocks of a zone', async () => {
  const near = await tableOf(
    'near',
    "select timestamptz '2024-10-27 00:00Z' + to_minutes(nullif(range, 0) * 37) as instant from range(-9, 9)",
  );
  for (const timeZone of ['Europe/Oslo', 'America/St_Johns']) {
    await duckdb.connection.run(`set timezone = '${timeZone}'`);
    const cases = {
      "strftime(instant, '%c %Z')": col('instant').format('%c %Z', { timeZone }),
      "rpad(strftime(instant, '%z'), 6, ':00')": col('instant').format('%:z', { timeZone }),
    };
    await expectAgreement('near', near, cases, timeZone === 'Europe/Oslo' ? SETTINGS : ONCE);
  }
  await duckdb.connection.run("set timezone = 'UTC'");
});

test.each([
  ['2026-03-05T07:08:09Z', APACHE, '05/Mar/2026:12:38:09 +0530'],
  ['1850-03-05T07:08:09Z', '%z', '+05:53:28'],
  ['2026-11-05T07:08:09Z', '%b %e|%F|%D|%R|Q%q', 'Nov  5|2026-11-05|11/05/26|12:38|Q4'],
])('%s in India is written by %s', async (instant, pattern, expected) => {
  expect(await valuesOf([instant], text.cast('timestamp').format(pattern, { timeZone: 'Asia/Kolkata' }))).toEqual([
    expected,
  ]);
});

test('a time of day and nanoseconds are written', async () => {
  expect(await valuesOf(['15:04:05.25'], text.cast('time').format('%-I:%M %p %g'))).toEqual(['3:04 PM 250']);
  const fine = text.cast('timestamp(ns)').format('%T.%n %f %g');
  expect(await valuesOf(['1969-12-31T23:59:59.123456789'], fine)).toEqual(['23:59:59.123456789 123456 123']);
});

test('the longest pattern stays within a tiny budget', async () => {
  const texts = range(0, 20_000).select({ text: col('id').fromEpoch('s').format('%c'.repeat(100)) });
  expect(await texts.agg({ letters: text.length().sum() }).toArray({ memory: '4MiB' })).toEqual([
    { letters: 20_000 * 1900 },
  ]);
});

const READ = [
  APACHE,
  '%Y-%m-%dT%H:%M:%S.%f',
  '%A, %B %-d, %Y %-I:%M %p',
  '%a %d%m%y %H%M%S.%g',
  '%Y年%j日',
  '%G-W%V-%u',
  '%G-W%V',
  '%Y %U %w',
  '%Y %W %w',
  '%H:%M',
];

test('parsing agrees with DuckDB', async () => {
  const columns = READ.map((pattern, index) => `strftime(clock, ${quoted(pattern)}) as text${index}`);
  const texts = await tableOf('texts', `select ${columns} from times`);
  const cases: Cases = {};
  for (const [index, pattern] of READ.entries()) {
    cases[`epoch_us(strptime(text${index}, ${quoted(pattern)}))`] = col(`text${index}`)
      .parseTimestamp(pattern)
      .epoch('us');
    cases[`strptime(text${index}, ${quoted(pattern)})::date`] = col(`text${index}`).parseDate(pattern);
  }
  await expectAgreement('texts', texts, cases);
});

test('the try forms give null where DuckDB does', async () => {
  const samples = [
    ...['5/mar/2024:7:8:9 -01:30', ' 29/FEB/2024:23:59:59   +14 ', '01/Jan/2024:00:00:00 +01:30:15', null, '', 'é'],
    ...['29/Feb/2023:00:00:00 +0000', '31/Apr/2024:00:00:00 +0000', '00/Jan/2024:00:00:00 +0000', '01/Jan/2024'],
    ...['01/Jän/2024:00:00:00 +0000', '01/Jan/2024:24:00:00 +0000', '01/Jan/2024:00:60:00 +0000', '01/Ja'],
    ...[
      '01/Jan/2024:00:00:60 +0000',
      '01/Jan/2024:00:00:00+0000',
      '01/Jan/2024:00:00:00 +1',
      '01/Jan/2024:00:00:00 +0000x',
    ],
  ];
  const values = `unnest([${samples.map(quoted)}])`;
  const cases = { [`try_strptime(text, '${APACHE}')`]: text.tryParseTimestamp(APACHE) };
  await expectAgreement('plain', await tableOf('plain', `select ${values} as text`), cases);
  await expectAgreement('encoded', await tableOf('encoded', `select ${values} as text from range(20)`), cases);
});

test('text without an offset is read on the clocks of a zone, as DuckDB does', async () => {
  const walls = await tableOf(
    'walls',
    `select strftime(start + to_minutes(nullif(range, 5) * 25), '%d.%m.%Y %H:%M') as text
     from unnest([timestamp '2024-03-31', timestamp '2024-10-27']) starts(start), range(12)`,
  );
  const cases = {
    "timezone('Europe/Oslo', strptime(text, '%d.%m.%Y %H:%M'))": text.parseTimestamp('%d.%m.%Y %H:%M', {
      timeZone: 'Europe/Oslo',
    }),
  };
  await expectAgreement('walls', walls, cases);
});

test.each([
  ['%b %e %T', 'Jan  5 01:02:03', '1900-01-05T01:02:03'],
  ['%d %b %Y', '5 September 2026', '2026-09-05T00:00:00'],
  ['%d.%B.%Y', '5.sep.2026', '2026-09-05T00:00:00'],
  ['%Y %W %a', '2026 01 Thu', '2026-01-08T00:00:00'],
  ['%Y-Q%q', '2026-Q3', '2026-07-01T00:00:00'],
  ['%a, %d %b %Y %T %Z', 'Mon, 05 Jan 2026 01:02:03 GMT', '2026-01-05T01:02:03Z'],
  ['%FT%T%z', '2026-01-05T01:02:03Z', '2026-01-05T01:02:03Z'],
  ['%F %z:', '2026-01-05 +0100:', '2026-01-04T23:00:00Z'],
  ['%F %T.%n', '1969-01-05 01:02:03.000000001', '1969-01-05T01:02:03.000000001'],
  ['%F %T.%n', '2500-01-05 01:02:03.0', null],
  ['%F %T.%f', '2026-01-05 01:02:03.', null],
  ['%F %Z', '2026-01-05 EST', null],
  ['%d/%m/%Y', '05/01/26', null],
  ['%Y %j', '2026 366', null],
  ['%G-W%V', '2021-W53', null],
  ['%G-W%V', '2021-W00', null],
  ['%Y %U', '2026 54', null],
  ['%H %p', '13 PM', null],
])('%s reads %s', async (pattern, given, expected) => {
  expect(await valuesOf([given], text.tryParseTimestamp(pattern))).toEqual([expected]);
});

test("an offset in the text wins over the option, and does not move parseDate's day", async () => {
  const given = ['31/Jan/2026:23:30:00 -0500'];
  expect(await valuesOf(given, text.parseTimestamp(APACHE, { timeZone: 'Asia/Tokyo' }))).toEqual([
    '2026-02-01T04:30:00Z',
  ]);
  expect(await valuesOf(given, text.parseDate(APACHE))).toEqual(['2026-01-31']);
});

test.each(Object.entries(SETTINGS))(
  'text that does not fit fails only where it is used, with %s',
  async (_, options) => {
    const rows = fromRows([{ text: '31.01.2026' }, { text: 'ukjent år' }, { text: null }]);
    await expect(rows.select({ day: text.parseDate('%d.%m.%Y') }).toArray(options)).rejects.toMatchObject({
      code: 'INVALID_VALUE',
      message: expect.stringContaining(
        "parseDate(text): 'ukjent år' is not a valid date in the pattern '%d.%m.%Y'. Correct the pattern, or use tryParseDate",
      ),
    });
    const guarded = when(text.contains('.'), text.parseDate('%d.%m.%Y'));
    const days = [new Date('2026-01-31'), null, null];
    const results = await rows.select({ guarded, lenient: text.tryParseDate('%d.%m.%Y') }).toArray(options);
    expect(results).toEqual(days.map((day) => ({ guarded: day, lenient: day })));
  },
);

test('a try form may be null though its text is not', async () => {
  const rows = fromRows([{ text: 'x' }], { schema: { text: 'string!' } });
  expect(await rows.filter(text.tryParseDate('%F').isNull()).count()).toBe(1);
  expect(await rows.select({ day: lit('x').tryParseDate('%F') }).toArray()).toEqual([{ day: null }]);
});
