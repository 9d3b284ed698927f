import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { col, count, fromRows, range, scanParquet, scanXlsx, writeWorkbook } from '../../src/index.js';
import { encodeCells } from '../../src/io/xlsx/cells.js';
import { checkXlsxOptions } from '../../src/io/xlsx/options.js';
import { checkColumns, XlsxWriter } from '../../src/io/xlsx/writer.js';
import { writtenSheets } from '../io/xlsx/written-sheets.js';
import { testArena } from '../support/arena.js';
import { bytesOf, collector, failure } from '../support/output.js';
import { SETTINGS } from '../support/settings.js';
import { temporaryFolder } from '../support/temporary-folder.js';
import { tableOf } from '../support/typed-values.js';

const folder = temporaryFolder();
const arena = testArena();
afterEach(() => arena.free());

const ROWS = Array.from({ length: 120 }, (_, id) => ({ id, city: ['Århus', '東京', null][id % 3], price: id + 0.25 }));
const sales = fromRows(ROWS);
const byCity = (rows) =>
  rows
    .groupBy('city')
    .agg({ orders: count(), revenue: col('price').sum() })
    .sort('orders', 'city');

async function workbook(sheets, options = {}): Promise<Buffer> {
  const { writable, bytes } = collector();
  await writeWorkbook(writable, sheets, options);
  return bytes();
}
const namesIn = (bytes: Buffer) => writtenSheets(bytes).map(({ name }) => name);

test('each sheet has its own rows and formats, and every setting gives the same sheets', async () => {
  const sheets = {
    'R&D "Städte"': { rows: byCity(sales), formats: { revenue: '#,##0.00' } },
    Empty: sales.filter(col('id').lt(0)),
    All: { rows: sales, formats: { price: '0.0' } },
  };
  const bytes = await workbook(sheets);
  const written = writtenSheets(bytes);
  expect(namesIn(bytes)).toEqual(Object.keys(sheets));
  expect(written.map(({ columns }) => columns.C[0]?.format)).toEqual(['#,##0.00', undefined, '0.0']);
  expect(await scanXlsx(bytes).toArray()).toEqual(await byCity(sales).toArray());
  expect(await scanXlsx(bytes, { sheet: 'All' }).toArray()).toEqual(ROWS);
  for (const options of Object.values(SETTINGS))
    expect(writtenSheets(await workbook(sheets, options))).toEqual(written);
});

test('one sheet is what writeXlsx writes', async () => {
  const times = fromRows([{ at: new Date('2026-07-01T10:00Z') }]);
  const [formats, timeZone] = [{ at: 'hh:mm' }, 'Europe/Oslo'];
  expect(await workbook({ Times: { rows: times, formats } }, { timeZone })).toEqual(
    await bytesOf(times, 'writeXlsx', { sheetName: 'Times', formats, timeZone }),
  );
});

test('what the sheets share is read once', async () => {
  const [source, path] = [join(folder, 'sales.parquet'), join(folder, 'report.xlsx')];
  await sales.writeParquet(source);
  const scan = scanParquet(source);
  const alone = await scan.writeXlsx(path);
  const stats = await writeWorkbook(path, { Cities: byCity(scan), All: scan, Cheap: scan.filter(col('price').lt(2)) });
  expect(stats.bytesRead).toBe(alone.bytesRead);
  expect(stats.files).toEqual([{ path, bytes: readFileSync(path).length, rows: 125 }]);

  const once = fromRows(ROWS.values());
  const bytes = await workbook({ Cities: byCity(once), All: once });
  expect(await scanXlsx(bytes, { sheet: 'All' }).toArray()).toEqual(ROWS);
});

test('pairs keep their order', async () => {
  const pairs = ['Summary', '2026', '2025'].map((name) => [name, sales.limit(1)]);
  for (const sheets of [pairs, new Map(pairs)])
    expect(namesIn(await workbook(sheets))).toEqual(['Summary', '2026', '2025']);
});

test.each([
  [{}, /one or more sheets/],
  [undefined, /one or more sheets/],
  [sales, /one or more sheets/],
  [[sales], /one or more sheets/],
  [{ 'a/b': sales }, /A sheet's name must be .*not "a\/b"/],
  [{ ['a'.repeat(32)]: sales }, /1 to 31 characters/],
  [{ Ærø: sales, ærØ: sales }, /"Ærø" and "ærØ" for the same sheet/],
  [{ A: ROWS }, /^Sheet "A": .* a pipeline or { rows/],
  [{ A: { rows: ROWS } }, /^Sheet "A": .* a pipeline/],
  [{ A: { rows: sales, format: {} } }, /Did you mean "formats"/],
  [{ A: { rows: sales, formats: { id: '[' } } }, /^Sheet "A": The format of column "id"/],
  [{ A: sales, B: { rows: sales, formats: { prize: '0' } } }, /^Sheet "B": .*Did you mean "price"/],
])('mistake %# is refused before anything is written', async (sheets, message) => {
  const { writable, bytes } = collector();
  await expect(writeWorkbook(writable, sheets)).rejects.toEqual(failure('INVALID_PLAN', message));
  expect(bytes()).toHaveLength(0);
});

test('options are checked', async () => {
  for (const options of [{ timeZone: 'Mars' }, { sheetName: 'A' }, { partitionBy: 'id' }]) {
    const message = new RegExp(Object.keys(options)[0]);
    await expect(workbook({ A: sales }, options)).rejects.toEqual(failure('INVALID_PLAN', message));
  }
});

test('a failure in a later sheet leaves no file', async () => {
  const path = join(folder, 'failed.xlsx');
  const sheets = { A: sales, B: range(0, 300).select({ id: col('id').cast('int8') }) };
  await expect(writeWorkbook(path, sheets)).rejects.toThrow(/not a valid int8/);
  expect(existsSync(path)).toBe(false);
});

test('further sheets follow their own, and take names that no other has', async () => {
  const { schema, batch } = tableOf(arena, ['n', 'int32', [...'12345']]);
  const sheets = ['Sales', 'sales (2)', 'Sales (5)'].map((sheetName) =>
    checkColumns(checkXlsxOptions({ sheetName }), schema),
  );
  const writer = new XlsxWriter(arena.account, sheets, { rows: 3 });
  const chunks = [];
  try {
    for (const _ of sheets) {
      for await (const chunk of writer.write(encodeCells(arena, batch, schema))) chunks.push(chunk);
      await writer.endSheet();
    }
    for await (const chunk of writer.end()) chunks.push(chunk);
  } finally {
    writer.free();
  }
  const bytes = Buffer.concat(chunks);
  expect(namesIn(bytes).join()).toBe(
    'Sales,Sales (3),Sales (4),sales (2),sales (2) (2),sales (2) (3),Sales (5),Sales (5) (2),Sales (5) (3)',
  );
  expect((await scanXlsx(bytes).toArray()).map(({ n }) => n)).toEqual([1, 2, 3, 4, 5]);
});

test('a sheet with a numbered name of its own is not read as the rest of the first', async () => {
  expect(await scanXlsx(await workbook({ Sales: sales, 'Sales (2)': sales })).count()).toBe(ROWS.length);
});
