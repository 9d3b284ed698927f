import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { strFromU8, unzipSync } from 'fflate';
import { afterAll, describe, expect, test } from 'vitest';
import { col, count, fromRows, range, scanXlsx } from '../../../src/index.js';
import { bytesOf, failure } from '../../support/output.js';
import { SETTINGS } from '../../support/settings.js';
import { withStats } from '../../support/stats.js';
import { backends } from '../../support/stores.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { partsOf, raw, read, SHEET, sheetOf, workbookOf, zipOf } from './workbooks.js';

const folder = temporaryFolder();
const numbered = (length: number, row: (at: number) => unknown[]) => Array.from({ length }, (_, at) => row(at));

describe.each(backends)('in $name', (backend) => {
  afterAll(() => backend.close());

  test('a workbook is read, in several ranges', async () => {
    const rows = numbered(3000, (at) => [at, `name ${at}`]);
    await backend.put('book.xlsx', zipOf(partsOf([{ rows: [['id', 'name'], ...rows] }]), 0));
    expect((await read(backend.location('book.xlsx'), backend.options)).map(Object.values)).toEqual(rows);
  });

  test.runIf(backend.hasFolders)('a folder is one table, without its lock files', async () => {
    await backend.put(
      'sales/year=2025/a.xlsx',
      sheetOf([
        ['shop', 'qty'],
        ['a', 1],
      ]),
    );
    await backend.put('sales/year=2025/~$a.xlsx', Buffer.alloc(165, 32));
    await backend.put('sales/year=2026/b.xlsx', sheetOf([['Sales in 2026'], [], ['QTY', 'shop'], [2.5, 'b']]));
    const options = { ...backend.options, fileColumn: 'file' };
    const rows = [
      { shop: 'a', qty: 1, year: 2025, file: expect.stringMatching(/a\.xlsx$/) },
      { shop: 'b', qty: 2.5, year: 2026, file: expect.stringMatching(/b\.xlsx$/) },
    ];
    for (const key of ['sales/', 'sales/**/*.xlsx']) expect(await read(backend.location(key), options)).toEqual(rows);
    const filtered = scanXlsx(backend.location('sales/'), options).filter(col('year').eq(2026));
    const { rows: found, stats } = await withStats(filtered.select('shop'), {});
    expect([found, stats.filesRead]).toEqual([[{ shop: 'b' }], 1]);
    await expect(read(backend.location('sales/year=2025/~$a.xlsx'), options)).rejects.toEqual(
      failure('CORRUPT_DATA', /lock file/),
    );
  });
});

describe('a table', () => {
  test('of workbooks with different columns takes an option or a selection', async () => {
    const files = [
      sheetOf([['a'], [1]]),
      sheetOf([
        ['a', 'b'],
        [2, 3],
      ]),
    ];
    await expect(read(files)).rejects.toEqual(failure('SCHEMA_MISMATCH', /no column "b".*allowMissingColumns/));
    expect(await read(files, { allowMissingColumns: true })).toEqual([
      { a: 1, b: null },
      { a: 2, b: 3 },
    ]);
    expect(await scanXlsx(files).select('a').toArray()).toEqual([{ a: 1 }, { a: 2 }]);
  });

  test('names the file that is at fault', async () => {
    mkdirSync(join(folder, 'mixed'));
    writeFileSync(join(folder, 'mixed/a.xlsx'), sheetOf([['a'], [1]]));
    writeFileSync(join(folder, 'mixed/b.xlsx'), 'a\n1\n');
    await expect(read(join(folder, 'mixed'))).rejects.toEqual(failure('CORRUPT_DATA', /^"[^"]*b\.xlsx": .*scanCsv/));
  });

  test.each(Object.entries(SETTINGS))('is the same under %s', async (_, settings) => {
    const rows = numbered(500, (at) => [at, at % 3 ? `name ${at % 7}` : null]);
    const table = scanXlsx(sheetOf([['id', 'name'], ...rows]), { maxExpansion: Infinity });
    expect((await table.toArray(settings)).map(Object.values)).toEqual(rows);
    expect(await table.count(settings)).toBe(500);
  });
});

describe('a long sheet', () => {
  const LENGTH = 9000;
  const noteOf = (at: number) => `é${at}`.padEnd(1000, 'x');
  const rows = numbered(LENGTH, (at) => [at, noteOf(at), noteOf((at * 7919) % (at + 1)).slice(0, 1000)]);
  const last = [0.5, 'x', 'x', 7, 'stray'];
  const bytes = zipOf(partsOf([{ rows: [['n', 'note', 'earlier', 'rare'], ...rows, last] }]), 0);

  test('streams, with more shared strings than the budget holds', async () => {
    const notes = scanXlsx(Readable.from([bytes])).select('note', 'earlier');
    let at = 0;
    for await (const { note, earlier } of notes.rows({ memory: '4MiB', threads: 1 })) {
      const [, ...wanted] = rows[at++] ?? last;
      if (note !== wanted[0] || earlier !== wanted[1]) expect([note, earlier]).toEqual(wanted);
    }
    expect(at).toBe(LENGTH + 1);
    const { stats } = await withStats(scanXlsx(bytes).agg({ rows: count() }), { memory: '4MiB', threads: 1 });
    expect(stats.spilledBytes).toBeGreaterThan(7e6);
  });

  test('can be left early', async () => {
    expect(await scanXlsx(bytes).select('n').limit(2).toArray()).toEqual([{ n: 0 }, { n: 1 }]);
    const stop = new AbortController();
    const run = scanXlsx(bytes).select('note').rows({ signal: stop.signal });
    await expect(async () => {
      for await (const _ of run) stop.abort(new Error('enough'));
    }).rejects.toThrow('enough');
  });

  test('may end in cells that its sample did not foresee, and the advice works', async () => {
    const table = scanXlsx(bytes);
    await expect(table.select('n').toArray()).rejects.toEqual(failure('SCHEMA_MISMATCH', /A9002 .*"0.5".*'float64'/));
    await expect(table.select('rare').toArray()).rejects.toEqual(
      failure('SCHEMA_MISMATCH', /D9002 .*empty in the first/),
    );
    await expect(table.toArray()).rejects.toEqual(failure('SCHEMA_MISMATCH', /E9002 .*Declare "column5"/));
    const declared = await read(bytes, { schema: { n: 'float64', rare: 'int32', column5: 'string' } });
    expect(Object.values(declared.at(-1))).toEqual(last);
  });
});

describe('what writeXlsx wrote', () => {
  const columns = {
    text: ['string', ['123', '007', null, '', ' a\r\n\x01_x0041_😀<&>', 'Total', '=1+1']],
    digits: ['string', ['1', '2']],
    flag: ['bool', [true, false]],
    whole: ['integer', [1, -999999999999999]],
    long: ['int64', [1n, 2n ** 63n - 1n]],
    float: ['float64', [0.1 + 0.2, 1e300, null, Number.NaN, -Infinity, 5e-324, 123456789012345680000]],
    round: ['float64', [1, 2]],
    day: ['date', [new Date('2026-01-31'), new Date('1800-01-01')]],
    clock: ['time(us)', ['00:00:00', '23:59:59.999999']],
    at: ['timestamp(us,local)', [new Date('2026-01-31'), new Date('2200-01-31T01:02:03.004Z')]],
  };
  const declaredColumns = {
    price: ['decimal(38,4)', ['1.5000', '1234567890123456789.0001']],
    instant: ['timestamp', [new Date('2026-01-31T12:00Z'), new Date('1800-01-31T12:00Z')]],
    tags: [['string'], [['a', null], []]],
    bytes: ['binary', [Uint8Array.of(0, 255)]],
  };
  const schemaOf = (table) => Object.fromEntries(Object.entries(table).map(([name, [type]]) => [name, type]));
  /** Its third and its last row have only nulls. */
  const pipelineOf = (table) =>
    fromRows(
      Array.from({ length: 8 }, (_, row) =>
        Object.fromEntries(Object.entries(table).map(([name, [, values]]) => [name, values[row] ?? null])),
      ),
      { schema: schemaOf(table) },
    );

  test('reads back with its types', async () => {
    const written = pipelineOf(columns);
    const back = scanXlsx(await bytesOf(written, 'writeXlsx'));
    expect(await back.toArray()).toEqual(await written.toArray());
    expect(await back.schema()).toEqual(await written.schema());
  });

  test('reads back with a schema, for the types that cells do not have', async () => {
    const table = { ...columns, ...declaredColumns };
    const written = pipelineOf(table);
    expect(await read(await bytesOf(written, 'writeXlsx'), { schema: schemaOf(table) })).toEqual(
      await written.toArray(),
    );
  });

  test('keeps microseconds', async () => {
    // Every 54th of these is a short fraction of a day.
    const texts = Array.from({ length: 200 }, (_, at) => ({
      at: `2026-01-31 12:00:00.${String(at * 8).padStart(6, '0')}`,
    }));
    const written = fromRows(texts).select({ at: col('at').cast('timestamp(us,local)') });
    const asText = (rows) => rows.select({ at: col('at').cast('string') }).toArray();
    expect(await asText(scanXlsx(await bytesOf(written, 'writeXlsx')))).toEqual(await asText(written));
  });

  test('is not searched for a title or totals', async () => {
    const rows = [
      { 1: 'a', ' 2': 5 },
      { 1: 'b', ' 2': 6 },
      { 1: 'Total', ' 2': 11 },
    ];
    expect(await read(await bytesOf(fromRows(rows), 'writeXlsx'))).toEqual(rows);
  });

  test('is followed onto the sheets that it went on in', async () => {
    const name = raw('<is><t>n</t></is>', 'inlineStr');
    const ours = strFromU8(unzipSync(await bytesOf(range(0, 1), 'writeXlsx'))['xl/workbook.xml']);
    const parts = partsOf([
      { name: 'Sales', rows: [[name], [1]] },
      { name: 'Sales (2)', rows: [[name], [2]] },
    ]);
    const marked = parts['xl/workbook.xml'].replace('<workbookPr', `${/<fileVersion.*?>/.exec(ours)}$&`);
    const related = parts['xl/_rels/workbook.xml.rels'].replace('/sharedStrings"', '/unused"');
    const bytes = zipOf({ ...parts, 'xl/workbook.xml': marked, 'xl/_rels/workbook.xml.rels': related });
    expect(await read(bytes)).toEqual([{ n: 1 }, { n: 2 }]);
    expect(await read(bytes, { sheet: 'Sales' })).toEqual([{ n: 1 }]);
    expect(await read(zipOf(parts))).toEqual([{ n: 1 }]);
  });
});

describe('another kind of file', () => {
  function compoundFile(stream: string): Buffer {
    const bytes = Buffer.alloc(8192);
    bytes.write('d0cf11e0a1b11ae1', 'hex');
    bytes.writeUInt16LE(9, 30);
    bytes.writeUInt32LE(10, 48);
    bytes.write(stream, 11 * 512 + 128, 'utf16le');
    return bytes;
  }
  const parts = partsOf([{ rows: [['a'], [1]] }]);
  const whole = zipOf(parts);

  test.each([
    [/Excel 97-2003 \(\.xls\)/, 'UNSUPPORTED', compoundFile('Workbook')],
    [/password/, 'UNSUPPORTED', compoundFile('EncryptedPackage')],
    [
      /\.xlsb/,
      'UNSUPPORTED',
      zipOf({ '_rels/.rels': parts['_rels/.rels'].replace('.xml', '.bin'), 'xl/workbook.bin': '' }),
    ],
    [/\.ods/, 'UNSUPPORTED', zipOf({ mimetype: '', 'content.xml': '' })],
    [
      /Word/,
      'UNSUPPORTED',
      zipOf({ '_rels/.rels': parts['_rels/.rels'].replace('xl/workbook', 'word/a'), 'word/a.xml': '<document/>' }),
    ],
    [/holds "sales.xlsx"/, 'CORRUPT_DATA', zipOf({ 'sales.xlsx': whole })],
    [/CSV.*scanCsv/, 'CORRUPT_DATA', Buffer.from('\ufeffby;pris\nTromsø;1,5\n')],
    [/HTML/, 'CORRUPT_DATA', Buffer.from('<html><table></table></html>')],
    [/empty/, 'CORRUPT_DATA', Buffer.alloc(0)],
    [/cut short/, 'CORRUPT_DATA', whole.subarray(0, -30)],
    [
      /lacks the part "xl\/worksheets/,
      'CORRUPT_DATA',
      zipOf(Object.fromEntries(Object.entries(parts).filter(([path]) => path !== SHEET))),
    ],
    [/checksum/, 'CORRUPT_DATA', Buffer.from(zipOf(parts, 0).toString('latin1').replace('<v>1<', '<v>2<'), 'latin1')],
    [/checksum/, 'CORRUPT_DATA', Buffer.from(zipOf(parts, 0).toString('latin1').replace('<t>a<', '<t>b<'), 'latin1')],
    [/row 1 comes after row 2/, 'CORRUPT_DATA', workbookOf([{ data: '<row r="2"/><row r="1"/>' }])],
  ])('is named: %s', async (message, code, bytes) => {
    await expect(read(bytes)).rejects.toEqual(failure(code, message));
  });
});
