import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as arrow from 'apache-arrow';
import { strFromU8, unzipSync } from 'fflate';
import { afterEach, describe, expect, test } from 'vitest';
import { col, from, range, when } from '../../../src/index.js';
import { encodeCells } from '../../../src/io/xlsx/cells.js';
import { checkXlsxOptions } from '../../../src/io/xlsx/options.js';
import { columnLetters } from '../../../src/io/xlsx/parts.js';
import { listedSheets } from '../../../src/io/xlsx/sheet-names.js';
import { checkColumns, XlsxWriter } from '../../../src/io/xlsx/writer.js';
import { INT32 } from '../../../src/types/data-type.js';
import { testArena } from '../../support/arena.js';
import { bytesOf, failure, python, runPython, sampleTable } from '../../support/output.js';
import { SETTINGS } from '../../support/settings.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { tableOf } from '../../support/typed-values.js';
import { writtenSheets } from './written-sheets.js';

const folder = temporaryFolder();
const arena = testArena();
afterEach(() => arena.free());

const texts = (values) => from(new arrow.Table({ x: arrow.vectorFromArray(values, new arrow.Utf8()) }));
const column = (type: string, values) => texts(values).select({ x: col('x').cast(type) });

/** The XML inside each cell below the header. */
async function cellsOf(pipeline, options = {}): Promise<string[]> {
  const xml = strFromU8(unzipSync(await bytesOf(pipeline, 'writeXlsx', options))['xl/worksheets/sheet1.xml']);
  return [...xml.matchAll(/<c [^>]*>(.*?)<\/c>/gs)].slice(1).map(([, inside]) => inside);
}

/** Seven numbers, twice, under other limits than Excel's. */
async function limited(limits, options = {}): Promise<Buffer> {
  const { schema, batch } = tableOf(arena, ['n', 'int32', [...'1234567']]);
  const writer = new XlsxWriter(arena.account, [checkColumns(checkXlsxOptions(options), schema)], limits);
  const cells = encodeCells(arena, batch, schema);
  const chunks = [];
  try {
    for (const step of [writer.write(cells), writer.write(cells), writer.end()])
      for await (const chunk of step) chunks.push(chunk);
  } finally {
    writer.free();
  }
  return Buffer.concat(chunks);
}

describe('a value', () => {
  test.each([
    ['int64', '-999999999999999', '-999999999999999'],
    ['decimal(38,20)', '1234567890123.45', '1234567890123.45000000000000000000'],
    ['decimal(38,20)', '0.00000123456789012345', '0.00000123456789012345'],
    ['float64', '0.30000000000000004', '0.30000000000000004'],
    ['float32', '0.1', '0.1'],
    ['date', '1900-03-01', '61'],
    ['date', '9999-12-31', '2958465'],
    ['time', '18:00:00', '0.75'],
    ['time(ns)', '00:00:00.000001', '0.0000000000115740'],
    ['timestamp', '1969-12-31T06:00:00Z', '25568.25'],
    ['timestamp', '9999-12-31T23:59:59.999Z', '2958465.9999999884259259'],
  ])('of %s such as %s is a number', async (type, value, numeral) => {
    expect(await cellsOf(column(type, [value, null]))).toEqual([`<v>${numeral}</v>`]);
  });

  test.each([
    ['int64', '1000000000000000'],
    ['uint64', '18446744073709551615'],
    ['decimal(20,3)', '1234567890123.456'],
    ['float64', 'NaN'],
    ['float64', '-Infinity'],
    ['float64', '5e-324'],
    ['date', '1900-02-28'],
    ['date', '+10000-01-01'],
    ['time', '24:00:00'],
    ['time(ns)', '00:00:00.000000001'],
    ['timestamp', '1899-12-31T23:00:00Z'],
    ['timestamp', '2080-01-01T00:00:00.000001Z'],
    ['timestamp(ns)', '2026-01-01T00:00:00.0000001Z'],
  ])('of %s such as %s is text', async (type, value) => {
    expect(await cellsOf(column(type, [null, value]))).toEqual([`<is><t>${value}</t></is>`]);
  });

  test.each([
    ['<a & b>', '<t>&lt;a &amp; b&gt;</t>'],
    ['a\0\x1f\r\n\tb', '<t>a_x0000__x001f_&#13;\n\tb</t>'],
    ['_x0041_ _x004_ _xZZZZ_ _x0041', '<t>_x005F_x0041_ _x004_ _xZZZZ_ _x0041</t>'],
    ['_x0041\x01!', '<t>_x005F_x0041_x0001_!</t>'],
    ['\ufffd\ufffe\uffff', '<t>\ufffd_xFFFE__xFFFF_</t>'],
    ['a ', '<t xml:space="preserve">a </t>'],
    ['', '<t></t>'],
  ])('of %j is escaped', async (value, xml) => {
    expect(await cellsOf(texts([value]))).toEqual([`<is>${xml}</is>`]);
  });

  test('follows timeZone only if it has a zone itself', async () => {
    const options = { timeZone: 'Europe/Oslo' };
    const instants = column('timestamp', ['2026-01-01T23:00:00Z', '2026-07-01T10:00:00Z']);
    expect(await cellsOf(instants, options)).toEqual(['<v>46024</v>', '<v>46204.5</v>']);
    expect(await cellsOf(column('timestamp(us,local)', ['2026-01-01T12:00:00']), options)).toEqual(['<v>46023.5</v>']);
  });

  test('is refused past the length of a cell, counted in UTF-16', async () => {
    expect(await cellsOf(texts(['é'.repeat(32_767)]))).toHaveLength(1);
    const error = failure('LIMIT_EXCEEDED', /Column "x": .* has 32768 characters/);
    await expect(cellsOf(texts(['a', '😀'.repeat(16_384)]))).rejects.toEqual(error);
  });
});

test('every setting gives the same sheet', async () => {
  const source = from(sampleTable(1, 60).batch);
  const expected = await cellsOf(source);
  for (const options of Object.values(SETTINGS)) expect(await cellsOf(source, options)).toEqual(expected);
});

test('a sheet that is deflated in pieces has the same bytes under every setting', async () => {
  const source = range(0, 15_000);
  const bytes = await bytesOf(source, 'writeXlsx');
  expect(writtenSheets(bytes)[0].columns.A.map(({ number }) => Number(number))).toEqual([...Array(15_000).keys()]);
  for (const options of [SETTINGS['one thread'], SETTINGS['a tiny budget, unoptimised']])
    expect((await bytesOf(source, 'writeXlsx', options)).equals(bytes)).toBe(true);
});

test('the files of a folder stay near their target size', async () => {
  const { files } = await range(0, 20_000).writeXlsx(join(folder, 'parts'), { maxFileSize: 64_000 });
  expect(files.length).toBeGreaterThan(2);
  expect(Math.max(...files.map(({ bytes }) => bytes))).toBeLessThan(1.05 * 64_000);
});

test('too many columns and too many bytes are refused', async () => {
  const schema = Array.from({ length: 16_385 }, (_, at) => ({ name: `c${at}`, type: INT32, nullable: true }));
  expect(() => checkColumns(checkXlsxOptions(), schema)).toThrow(/16385 columns/);
  await expect(limited({ bytes: 800 })).rejects.toEqual(failure('LIMIT_EXCEEDED', /would pass/));
  expect([0, 25, 26, 702, 16_383].map(columnLetters)).toEqual(['A', 'Z', 'AA', 'AAA', 'XFD']);
});

test('options are checked', () => {
  for (const sheetName of ['', 'a'.repeat(32), 'a/b', '[a]', "'a", 'HISTORY', 'a\n', '\ud800', 7]) {
    expect(() => checkXlsxOptions({ sheetName })).toThrow(/sheetName/);
  }
  expect(() => checkXlsxOptions({ timeZone: 'Mars/Olympus' })).toThrow(/timeZone/);
});

test('further sheets have names of their own that fit', () => {
  const sheetNames = (name, count) => listedSheets([{ name, count }]).map((sheet) => sheet.name);
  const stem = 'a'.repeat(27);
  expect(sheetNames(`${stem} (2)`, 2)).toEqual([`${stem} (2)`, `${stem} (3)`]);
  expect(sheetNames(`${stem.slice(1)}😀!`, 2)[1]).toBe(`${stem.slice(1)} (2)`);
});

test.skipIf(!python)('openpyxl reads the workbooks', async () => {
  const typed = texts(['=1+1', ' a\r\n_x0041_\x07']).derive({
    '=ok': col('x').eq('=1+1'),
    ...Object.fromEntries(
      Object.entries({
        int64: '123456789012',
        'decimal(9,2)': '-1.5',
        date: '2026-02-03',
        time: '08:00:00',
        timestamp: '2026-02-03T04:05:06.789Z',
      }).map(([type, value]) => [type, when(col('x').eq('=1+1'), value).cast(type)]),
    ),
  });
  const samples = Array.from({ length: 5 }, (_, seed) => sampleTable(seed));
  const books = [await bytesOf(typed, 'writeXlsx'), await bytesOf(typed.limit(0), 'writeXlsx')];
  books.push(await limited({ rows: 5 }, { sheetName: 'R&D "<1>"' }), await limited({ rows: 8 }));
  for (const { batch } of samples) books.push(await bytesOf(from(batch), 'writeXlsx'));
  const paths = books.map((_, at) => join(folder, `${at}.xlsx`));
  for (const [at, path] of paths.entries()) writeFileSync(path, books[at]);
  const [full, empty, long, even, ...random] = runPython('io/xlsx/read-xlsx.py', ...paths);

  const header = ['x', '=ok', 'int64', 'decimal(9,2)', 'date', 'time', 'timestamp'];
  const numbers = [
    [123456789012, '0'],
    [-1.5, '0.00'],
  ];
  const times = [
    ['2026-02-03T00:00:00', 'yyyy-mm-dd'],
    ['08:00:00', 'hh:mm:ss'],
    ['2026-02-03T04:05:06.789000', 'yyyy-mm-dd hh:mm:ss'],
  ];
  expect(full).toEqual([
    {
      name: 'Sheet1',
      frozen: 'A2',
      bold: [true, false],
      widths: [expect.any(Number), 11, 15, 15, 13, 11, 22],
      rows: [header, ['=1+1', true, ...numbers, ...times], [' a\r\n_x0041_\x07', false, ...Array(5).fill(null)]],
    },
  ]);
  expect(empty[0].rows).toEqual([header]);
  const digits = ({ name, rows }) => `${name}: ${rows.map(([cell]) => cell[0]).join('')}`;
  expect(long.map(digits)).toEqual(
    [': n1234', ' (2): n5671', ' (3): n2345', ' (4): n67'].map((rest) => `R&D "<1>"${rest}`),
  );
  expect(even.map(digits)).toEqual(['Sheet1: n1234567', 'Sheet1 (2): n1234567']);

  for (const [at, { columns }] of samples.entries()) {
    for (const [index, { cells }] of Object.values(columns).entries()) {
      for (const [row, { text, value }] of cells.entries()) {
        const cell = random[at][0].rows[row + 1]?.[index] ?? null;
        if (!Array.isArray(cell)) expect(cell === null ? null : String(cell)).toBe(text);
        else if (typeof cell[0] === 'number') expect(cell[0] - Number(text)).toBe(0);
        else {
          // openpyxl rounds to milliseconds.
          const instant = (iso: string) => Date.parse(`${iso.includes('-') ? '' : '1970-01-01T'}${iso}Z`);
          expect(Math.abs(instant(cell[0]) - (value instanceof Date ? +value : instant(text)))).toBeLessThanOrEqual(1);
        }
      }
    }
  }
});
