import * as arrow from 'apache-arrow';
import { describe, expect, test } from 'vitest';
import { col, scanXlsx } from '../../../src/index.js';
import { failure } from '../../support/output.js';
import { formatted, formula, raw, read, shared, sheetOf, valuesOf, workbookOf } from './workbooks.js';

const as = (type: string) => ({ schema: { x: type } });

/** A cell's value as text, which shows its type too. */
async function shown(cell, properties = ''): Promise<string> {
  const rows = scanXlsx(workbookOf([{ rows: [['x'], [cell]] }], { properties }));
  return (await rows.select({ x: col('x').cast('string') }).toArray())[0].x;
}

describe('text', () => {
  test.each([
    ['<t xml:space="preserve"> a &amp; b </t>', ' a & b '],
    ['<r><rPr><b/></rPr><t>bold</t></r>\n<r><t> plain</t></r>', 'bold plain'],
    ['<t>東京</t><rPh sb="0" eb="2"><t>トウキョウ</t></rPh>', '東京'],
    ['<t>a_x000D_\r\nb_x0009_</t>', 'a\r\nb\t'],
    ['<t>_x005F_x0041_ _x41_</t>', '_x0041_ _x41_'],
    ['<t>&#128512;&#x1F600;_xD83D__xDE00_</t>', '😀😀😀'],
    ['<t>a_xD83D_</t>', 'a\ufffd'],
    ['<t><![CDATA[<a>&amp;]]>!</t>', '<a>&amp;!'],
  ])('%s is read, shared or inline', async (xml, text) => {
    expect(await valuesOf([shared(xml), raw(`<is>${xml}</is>`, 'inlineStr')])).toEqual([text, text]);
  });

  test('is whole wherever the chunks of XML end', async () => {
    const texts = Array.from({ length: 6000 }, (_, at) => `é😀>${'x'.repeat(at % 37)}&${at}`);
    expect(await valuesOf(texts)).toEqual(texts);
  });
});

describe('a date or a time', () => {
  test.each([
    [46053, 14, '2026-01-31'],
    [46053, '[$-409]d\\-mmm\\-yy;@', '2026-01-31'],
    [46053, 'yyyy"年"m"月"', '2026-01-31'],
    [46053, 'MMMM', '2026-01-31'],
    [46053, 22, '2026-01-31T00:00:00'],
    [46053.5, 14, '2026-01-31T12:00:00'],
    ['46053.5208333333', 'dd/mm/yyyy hh:mm', '2026-01-31T12:30:00'],
    ['46053.999999999964', 22, '2026-02-01T00:00:00'],
    [46053.75, 'h:mm', '2026-01-31T18:00:00'],
    ['0.52083333333333337', 'h:mm AM/PM', '12:30:00'],
    ['1.7361111111111112E-5', 'mm:ss.0', '00:00:01.5'],
    [1, 14, '1900-01-01'],
    [59, 14, '1900-02-28'],
    [61, 14, '1900-03-01'],
    [-1, 14, '1899-12-29'],
    [2958465, 14, '9999-12-31'],
    [1.5625, '[h]:mm', 'PT37H30M'],
    [-0.0625, 46, 'PT-1H-30M'],
    [12, '0 "days"', '12'],
    [12, '[Red]General', '12'],
    [12.5, '#,##0.00\\ \\d\\h;[Red]\\-0', '12.5'],
    [12.5, '0.0 USD', '12.5'],
    [501, '00000', '00501'],
  ])('%s in the format %s is %s', async (serial, format, text) => {
    expect(await shown(formatted(serial, format))).toBe(text);
  });

  test.each([
    [0, 14, '1904-01-01'],
    [60, 14, '1904-03-01'],
    [44591.25, 22, '2026-01-31T06:00:00'],
    [0.25, 20, '06:00:00'],
  ])('%s in the format %s of the 1904 system is %s', async (serial, format, text) => {
    for (const flag of ['1', 'true']) expect(await shown(formatted(serial, format), `date1904="${flag}"`)).toBe(text);
  });

  test.each([
    ['2026-01-31', undefined, '2026-01-31'],
    ['2026-01-31T00:00:00Z', 14, '2026-01-31'],
    ['2026-01-31T12:29:59.9999999968', 22, '2026-01-31T12:30:00'],
    ['08:15:00', 21, '08:15:00'],
    ['1899-12-31T08:15:00', 21, '08:15:00'],
  ])('%s as strict OOXML has it is read', async (written, format, text) => {
    expect(await shown(raw(`<v>${written}</v>`, 'd', format))).toBe(text);
  });

  test.each([0, 60, 2958466, 1e300])('%s is no date', async (serial) => {
    const cells = [formatted(46053, 14), formatted(serial, 14)];
    await expect(valuesOf(cells)).rejects.toEqual(
      failure('INVALID_VALUE', /Cell A3 is formatted as a date.*nullValues/),
    );
    expect(await valuesOf(cells, { nullValues: [String(serial)] })).toEqual([new Date('2026-01-31'), null]);
  });

  test('without a format is read once it is declared', async () => {
    expect(await valuesOf([46053], as('date'))).toEqual([new Date('2026-01-31')]);
    expect(await valuesOf([46053.5], as('timestamp'))).toEqual([new Date('2026-01-31T12:00Z')]);
    await expect(valuesOf([46053.5], as('date'))).rejects.toEqual(failure('SCHEMA_MISMATCH', /A2 has the number/));
  });

  test('is never taken for a number, unless it is a length of time', async () => {
    await expect(valuesOf([1.5, formatted(46143, 16)], as('float64'))).rejects.toEqual(
      failure('SCHEMA_MISMATCH', /Cell A3 has the date "2026-05-01"/),
    );
    expect(await valuesOf([formatted(1.5, 46), formatted(0.25, 20)], as('float64'))).toEqual([1.5, 0.25]);
  });
});

describe('a number', () => {
  test('keeps every bit as a float, and has 15 digits as a decimal or as text', async () => {
    const cells = ['1.1000000000000001', '0.30000000000000004', '2E-2'].map((numeral) => formatted(numeral, 0));
    expect(await valuesOf(cells)).toEqual([1.1, 0.1 + 0.2, 0.02]);
    expect(await valuesOf(cells, as('decimal(5,2)'))).toEqual(['1.10', '0.30', '0.02']);
    expect(await valuesOf(cells, as('string'))).toEqual(['1.1', '0.3', '0.02']);
    await expect(valuesOf([1.005], as('decimal(5,2)'))).rejects.toEqual(failure('SCHEMA_MISMATCH', /"1.005"/));
  });

  test('has no more digits than were written', async () => {
    expect(await valuesOf([formatted('1234567890123456789', 0)])).toEqual([1234567890123456789n]);
    expect(await valuesOf([formatted('1.23456789012346E+18', 0)])).toEqual([1.23456789012346e18]);
  });

  test('gives a column its type', async () => {
    const rows = [
      ['whole', 'price', 'mixed', 'flag', 'none'],
      [1, formatted(2, '0.00'), 1, true],
      [2, formatted(3, '0.00'), 2.5, false],
    ];
    const { fields } = await scanXlsx(sheetOf(rows)).schema();
    expect(fields.map(({ type }) => String(type))).toEqual(['Int64', 'Float64', 'Float64', 'Bool', 'Utf8']);
  });

  test('that is stored as text is read as one, by the marks that are passed', async () => {
    expect(await valuesOf([1.5, ' 2.5 ', '', '3'])).toEqual([1.5, 2.5, null, 3]);
    expect(await valuesOf(['10', '9'])).toEqual([10, 9]);
    await expect(valuesOf([1.5, '2,5'])).rejects.toEqual(failure('INVALID_VALUE', /Cell A3 .*decimal: ','/));
    expect(await valuesOf([1234.5, '2,5'], { decimal: ',' })).toEqual([1234.5, 2.5]);
    expect(await valuesOf([1.234, '1.234,5'], { thousands: '.' })).toEqual([1.234, 1234.5]);
    expect(await valuesOf([formatted(46053, 14), '01/02/2026'], { dayFirst: true })).toEqual(
      ['2026-01-31', '2026-02-01'].map((day) => new Date(day)),
    );
  });

  test('is text among codes', async () => {
    expect(await valuesOf([10115, 80331, '01067'])).toEqual(['10115', '80331', '01067']);
    expect(await valuesOf(['Alien', 1917, 'Heat'])).toEqual(['Alien', '1917', 'Heat']);
  });
});

describe('a stray cell', () => {
  test.each([
    [[1, 2, 'about 3'], 'about 3'],
    [[1, 'n/a', 'n/a'], 'n/a'],
    [['1', '2', 'NULL'], 'NULL'],
    [[1.5, 2, formatted(46143, 16)], '2026-05-01'],
    [[formatted(46053, 14), formatted(46054, 14), 'soon'], 'soon'],
    [[formatted(0.5, 20), formatted(0.25, 20), 'closed'], 'closed'],
    [[formatted(1.5, 46), formatted(2, 46), '8'], '8'],
    [[true, false, 7], '7'],
    [[1, 2, raw('<v>#DIV/0!</v>', 'e')], '#DIV/0!'],
  ])('in %j is named, with two options that work', async (cells, text) => {
    const message = new RegExp(`sheet "Sheet1": Cell A[34] .*"${text}".*nullValues.*'string'`);
    await expect(valuesOf(cells)).rejects.toEqual(failure('INVALID_VALUE', message));
    const [first, , last] = await valuesOf(cells, { nullValues: [text] });
    expect([first === null, last]).toEqual([false, null]);
    expect((await valuesOf(cells, as('string')))[2]).toBe(text);
  });

  test('is named by a sum too, and needs no option in a column that is not read', async () => {
    const rows = scanXlsx(
      sheetOf([
        ['a', 'b', 'c'],
        [1, 1, formula('A2')],
        [2, 2],
        [3, 'lots'],
      ]),
    );
    await expect(rows.agg({ b: col('b').sum() }).toArray()).rejects.toEqual(failure('INVALID_VALUE', /Cell B4/));
    expect(await rows.select('a').toArray()).toEqual([{ a: 1 }, { a: 2 }, { a: 3 }]);
  });

  test('is an error where no null may be', async () => {
    const schema = new arrow.Schema([new arrow.Field('x', new arrow.Float64(), false)]);
    await expect(valuesOf([1, null, 2], { schema })).rejects.toEqual(failure('SCHEMA_MISMATCH', /Row 3/));
  });
});

describe('a formula', () => {
  test('gives its saved result', async () => {
    const results = [
      formula('1+1', 2),
      formula('A2', 'a_x000A_', 'str'),
      formula('A2', '', 'str'),
      formula('A2', 1, 'b'),
    ];
    expect(await read(sheetOf([[...'abcd'], results]))).toEqual([{ a: 2, b: 'a\n', c: '', d: true }]);
  });

  test.each([formula('1+1'), formula('1+1', ''), raw('<f t="shared" si="0"/>')])('%j has none', async (cell) => {
    const noResult = failure('INVALID_VALUE', /Cell A2 has a formula whose result was not saved.*recalculate/);
    await expect(valuesOf([cell])).rejects.toEqual(noResult);
    const total = scanXlsx(sheetOf([['x'], [cell]])).agg({ x: col('x').sum() });
    await expect(total.toArray()).rejects.toEqual(noResult);
    await expect(valuesOf([cell], { ...as('string'), nullValues: [''] })).rejects.toEqual(noResult);
  });

  test('has none if its writer stored 0 and left it to be calculated', async () => {
    const uncalculated = { calculation: 'fullCalcOnLoad="1"' };
    await expect(valuesOf([formula('1+1', 0)], {}, uncalculated)).rejects.toEqual(
      failure('INVALID_VALUE', /not saved/),
    );
    expect(await valuesOf([formula('1+1', 2), formula('1-1', 0)], {}, uncalculated)).toEqual([2, 0]);
    expect(await valuesOf([formula('1-1', 0)])).toEqual([0]);
  });
});
