import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { col, fromRows, range, scanXlsx, when } from '../../../src/index.js';
import { parseFormatCode } from '../../../src/io/xlsx/format-codes.js';
import { formattedWidth } from '../../../src/io/xlsx/widths.js';
import { bytesOf, collector, failure } from '../../support/output.js';
import { SETTINGS } from '../../support/settings.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { writtenSheets } from './written-sheets.js';

const folder = temporaryFolder();

const column = (type: string, values) =>
  fromRows(
    values.map((x) => ({ x })),
    { schema: { x: 'string' } },
  ).select({ x: col('x').cast(type) });
const sheetOf = async (pipeline, options = {}) => writtenSheets(await bytesOf(pipeline, 'writeXlsx', options))[0];
const cellsOf = async (pipeline, format?: string) => (await sheetOf(pipeline, { formats: { x: format } })).columns.A;

describe('a format code', () => {
  test.each([
    'General',
    '0.0%',
    '#,##0.00',
    '#,##0.00;[Red]-#,##0.00',
    '_($* #,##0.00_);_($* (#,##0.00);_($* "-"??_);_(@_)',
    '#,##0.00 [$€-407]',
    '[$CHF] #,##0',
    '[>=1000000]0.0,,"M";[>=1000]0.0,"k";0',
    '[Color10]+0.0%;[Color 3]-0.0%',
    '"Yes";;"No"',
    ';;;',
    '0.00E+00',
    '# ??/16',
    '000-00-0000',
    '"a;b<&>"0',
    'dd.mm.yyyy',
    'MMM YYYY',
    'm/d/yy h:mm AM/PM;@',
    '[h]:mm:ss.000',
    '[$-F800]dddd, mmmm dd, yyyy',
    'yyyy年m月d日',
    '"😀"\\😀0',
    '@',
  ])('such as %s is kept', (code) => expect(parseFormatCode(code).code).toBe(code));

  test.each([
    ['0.0x', '0.0\\x'],
    ['#,##0 kr', '#,##0 \\k\\r'],
    ['0.00/"kg"', '0.00\\/"kg"'],
    ['0.0e+0', '0.0E+0'],
    ['yyyy-mm-ddThh:mm', 'yyyy-mm-dd\\Thh:mm'],
  ])('such as %s is spelled as a file must have it', (given, code) => expect(parseFormatCode(given).code).toBe(code));

  test.each([
    ['', /must be an Excel number format/],
    [2, /not 2/],
    ['0'.repeat(255), /254 characters/],
    [`0${'x'.repeat(200)}`, /254 characters/],
    ['0\n', /control/],
    ['0"\ud800"', /control/],
    ['0.00 "USD', /not closed/],
    ['0\\', /must follow/],
    ['0_', /must follow/],
    ['[Red0', /Brackets/],
    ['[Purple]0', /Brackets/],
    ['[Color57]0', /Brackets/],
    ['0]', /Brackets/],
    ['0;0;0;@;0', /4 sections/],
    ['0;0;0;0', /fourth section/],
    ['0;0;[>5]0', /first two sections/],
    ['@;0', /last section/],
    ['0@', /number, a date or text/],
    ['General0', /number, a date or text/],
    ['0.00 USD', /double quotes/],
    ['0.00 EUR', /from "EUR" on.*double quotes/],
    ['currency', /cannot be read/],
    ['%.2f', /no place for a digit/],
    ['%Y-%m-%d', /yyyy-mm-dd/],
    ['yyyyy', /cannot be read/],
    ['ss.0000', /number, a date or text/],
    ['[h]:hh', /both/],
    ['[Red][Blue]0', /only one/],
    ['0E+', /exponent/],
    ['0.0/0', /fraction/],
    [`0.${'0'.repeat(31)}`, /30 decimals/],
  ])('such as %j is refused at the call', (x, message) => {
    const call = () => column('int32', ['1']).toReadable('xlsx', { formats: { x } });
    expect(call).toThrow(failure('INVALID_PLAN', message));
    expect(call).toThrow(/^The format of column "x": /);
  });

  test.each([
    ['#,##0.00', 10, '1,234,567,890.00'],
    ['0.0%', 3, '12345.0%'],
    ['#,##0,"k"', 7, '1,234k'],
    ['0;(0.000 "net")', 2, '(12.000 net)'],
    ['#,##0 [$€-407]', 4, '1,234 €'],
    ['000000', 1, '000001'],
    ['0.00E+00', 200, '1.00E+199'],
    ['# ?/?', 5, '12345 1/2'],
    ['dddd d mmmm yyyy', 5, 'Wednesday 30 September 2026'],
  ])('such as %s has room for %i digits', (code, digits, shown) => {
    const spare = formattedWidth(parseFormatCode(code), digits) - shown.length;
    expect(spare).toBeGreaterThanOrEqual(0);
    expect(spare).toBeLessThan(5);
  });
});

describe('formats', () => {
  const rows = fromRows([
    { région: 'Zürich', share: 0.125, amount: 1234567890, day: new Date('2026-02-03'), ok: true },
    { région: null, share: null, amount: null, day: null, ok: null },
  ]);

  test('reach the cells of their columns, under every setting and in a stream', async () => {
    const formats = { share: '0.0%', amount: '"<&>"#,##0.00', day: 'mmm yyyy', région: '@', ok: '@' };
    const expected = {
      A: [{ format: '@', text: 'Zürich' }],
      B: [{ format: '0.0%', number: '0.125' }],
      C: [{ format: '"<&>"#,##0.00', number: '1234567890' }],
      D: [{ format: 'mmm yyyy', number: '46056' }],
      E: [{ format: '@', text: 'true' }],
    };
    for (const options of Object.values(SETTINGS))
      expect((await sheetOf(rows, { ...options, formats })).columns).toEqual(expected);
    const bytes = await buffer(rows.toReadable('xlsx', { formats }));
    expect(writtenSheets(bytes)[0].columns).toEqual(expected);
    expect(await scanXlsx(bytes).toArray()).toEqual(await rows.toArray());
    expect((await sheetOf(rows.limit(0), { formats })).columns).toEqual({ A: [], B: [], C: [], D: [], E: [] });
  });

  test('apply to each file of a folder', async () => {
    const target = join(folder, 'parts');
    await rows.limit(1).writeXlsx(target, { partitionBy: 'ok', formats: { share: '0%' } });
    const [file] = readdirSync(join(target, 'ok=true'));
    expect(writtenSheets(readFileSync(join(target, 'ok=true', file)))[0].columns.B[0].format).toBe('0%');
  });

  test.each([
    [{ shaer: '0%' }, /no column "shaer". Did you mean "share"\?/],
    [{ région: '0.00' }, /"région" is string, on which the format "0.00" has no effect. Cast/],
    [{ ok: '"Yes";;"No"' }, /"ok" is bool/],
    ['0%', /formats must be an object/],
  ])('of %j are refused before anything is written', async (formats, message) => {
    const { writable, bytes } = collector();
    await expect(rows.writeXlsx(writable, { formats })).rejects.toEqual(failure('INVALID_PLAN', message));
    expect(bytes()).toHaveLength(0);
  });

  test('are refused past the number that Excel loads', async () => {
    const write = (length: number) => {
      const formats = Object.fromEntries(Array.from({ length }, (_, at) => [`c${at}`, `0"${at}"`]));
      return sheetOf(fromRows([Object.fromEntries(Object.keys(formats).map((name) => [name, 1]))]), { formats });
    };
    expect((await write(206)).widths).toHaveLength(206);
    await expect(write(207)).rejects.toEqual(failure('LIMIT_EXCEEDED', /206 different number formats/));
  });

  test('let a time lose the digits that a cell cannot hold', async () => {
    const times = column('timestamp(ns)', ['2026-01-01T12:00:00.000000001Z']);
    expect(await cellsOf(times, 'hh:mm')).toEqual([{ format: 'hh:mm', number: '46023.5' }]);
  });

  test('widen a column for its largest number, wherever that lies', async () => {
    const width = async (pipeline, x: string) => (await sheetOf(pipeline, { formats: { x } })).widths[0];
    const amounts = column('decimal(38,2)', [...Array(500).fill('1'), '-123456789012']);
    expect(await width(amounts, '#,##0.00')).toBe('-123,456,789,012.00'.length + 2);
    expect(await width(column('float64', ['1', '1.5e70']), '0')).toBe(71 + 3);
  });
});

describe('a column with more than 15 digits', () => {
  const long = '12345678901234567.89';
  const amounts = column('decimal(38,2)', ['1.50', null, long, '-2.00']);

  test('is not that of an ordinary sum', async () => {
    const total = column('decimal(12,2)', ['1.25', '9999999999.99']).agg({ x: col('x').sum() });
    expect(await cellsOf(total)).toEqual([{ format: '0.00', number: '10000000001.24' }]);
  });

  test('has only numbers if it has a number format', async () => {
    const bytes = await bytesOf(amounts, 'writeXlsx', { formats: { x: '#,##0.00' } });
    expect(writtenSheets(bytes)[0].columns.A.map(({ number }) => number)).toEqual(['1.50', long, '-2.00']);
    expect((await scanXlsx(bytes).toArray()).map(({ x }) => x)).toEqual([1.5, null, Number(long), -2]);
  });

  test('has only text otherwise, under every setting', async () => {
    const numerals = [...Array(120).fill('1.50'), long, '-2.00'];
    const source = column('decimal(38,2)', numerals).derive({ y: 7, z: 'ü<v>1</v>' });
    for (const options of Object.values(SETTINGS)) {
      const { A, B, C } = (await sheetOf(source, options)).columns;
      expect(A).toEqual(numerals.map((text) => ({ format: '@', text })));
      expect(B).toEqual(numerals.map(() => ({ format: '0', number: '7' })));
      expect(C[0].text).toBe('ü&lt;v&gt;1&lt;/v&gt;');
    }
  });

  describe('after the first 100,000 cells', () => {
    const others = Object.fromEntries(Array.from({ length: 99 }, (_, at) => [`empty${at}`, null]));
    const longAt = (row: number) =>
      range(0, 1001).select({ x: when(col('id').eq(row), long).otherwise('1').cast('decimal(38,2)'), ...others });

    test('is refused with advice that works', async () => {
      expect((await cellsOf(longAt(999))).every(({ text }) => text)).toBe(true);
      const advice = /^Column "x" has 12345678901234567.89, .* formats: { "x": '0.00' } .* formats: { "x": '@' }/;
      await expect(cellsOf(longAt(1000))).rejects.toEqual(failure('LIMIT_EXCEEDED', advice));
      expect((await cellsOf(longAt(1000), '0.00')).filter(({ number }) => number)).toHaveLength(1001);
      expect((await cellsOf(longAt(1000), '@')).filter(({ text }) => text)).toHaveLength(1001);
    });

    test('finds room for any number that a spreadsheet keeps', async () => {
      const { widths } = await sheetOf(longAt(-1), { formats: { x: '#,##0.00' } });
      expect(widths[0]).toBeGreaterThan('-999,999,999,999,999.00'.length);
    });
  });
});
