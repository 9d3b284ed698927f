import { describe, expect, test } from 'vitest';
import { scanXlsx } from '../../../src/index.js';
import { failure } from '../../support/output.js';
import { withStats } from '../../support/stats.js';
import { formatted, formula, partsOf, read, SHEET, sheetOf, valuesOf, workbookOf, zipOf } from './workbooks.js';

const HEADER = ['region', 'qty', 'day'];
const BODY = [
  ['North', 10, formatted(46053, 14)],
  ['North', 20, formatted(46054, 14)],
  ['South', 5, formatted(46055, 14)],
];
const CLEAN = [HEADER, ...BODY];
const ROWS = [
  { region: 'North', qty: 10, day: new Date('2026-01-31') },
  { region: 'North', qty: 20, day: new Date('2026-02-01') },
  { region: 'South', qty: 5, day: new Date('2026-02-02') },
];

const indented = (rows) => rows.map((row) => [null, null, ...row]);
/** The clean workbook, with each of its parts changed. */
const rewritten = (change: (xml: string) => string, level?) =>
  zipOf(
    Object.fromEntries(Object.entries(partsOf([{ rows: CLEAN }])).map(([path, xml]) => [path, change(xml)])),
    level,
  );

describe('the same rows as in a clean workbook', () => {
  test.each(
    Object.entries({
      'a title': sheetOf([['Sales in January'], ...CLEAN]),
      'a title, a date and a gap': sheetOf([['Sales'], ['Exported:', formatted(46060, 14)], [], ...CLEAN]),
      'a merged title': sheetOf([['Sales'], ...CLEAN], ['A1:C1']),
      'a table at C4': sheetOf([[], [], [], ...indented(CLEAN)]),
      'a title in the margin': sheetOf([['Sales in January'], [], ...indented(CLEAN)]),
      'empty rows': sheetOf([HEADER, [], BODY[0], [' ', ''], BODY[1], [], [], BODY[2], [], ['']]),
      'an empty column': sheetOf(CLEAN.map(([first, ...rest]) => [first, null, ...rest, ''])),
      'spaces around names': sheetOf([[' region', 'qty\u00a0', 'day\n'], ...BODY]),
      'values as text': sheetOf([HEADER, ['North', '10', '2026-01-31'], ...BODY.slice(1)]),
      'a label merged down': sheetOf([HEADER, BODY[0], BODY[1].with(0, null), BODY[2]], ['A2:A3']),
      'columns merged in pairs': sheetOf(
        CLEAN.map(([first, ...rest]) => [first, null, ...rest]),
        ['A4:B4', 'A1:B1', 'A3:B3', 'A2:B2'],
      ),
      'a hidden sheet and a chart first': workbookOf([
        { state: 'hidden', rows: [['list'], ['a']] },
        { kind: 'chartsheet' },
        { rows: CLEAN },
      ]),
      prefixes: rewritten((xml) => xml.replace(/<(\/?)/g, '<$1x:').replaceAll('xmlns=', 'xmlns:x=')),
      'strict OOXML': rewritten((xml) =>
        xml
          .replaceAll('schemas.openxmlformats.org/spreadsheetml/2006', 'purl.oclc.org/ooxml/spreadsheetml')
          .replaceAll('schemas.openxmlformats.org/officeDocument/2006', 'purl.oclc.org/ooxml/officeDocument'),
      ),
      'no addresses': rewritten((xml) => xml.replace(/ r="\w+"/g, '')),
      'no numbers of rows': rewritten((xml) => xml.replace(/<row r="\w+"/g, '<row')),
      'a mark, a declaration and indents': rewritten(
        (xml) => `\ufeff<?xml version="1.0"?>\r\n${xml.replaceAll('><', '>\r\n  <').replaceAll('"', "'")}<!-- end -->`,
      ),
      'a wrong dimension': rewritten((xml) => xml.replace('<sheetData>', '<dimension ref="A1:XFD1048576"/>$&')),
      'no compression': rewritten((xml) => xml, 0),
    }),
  )('%s', async (_, bytes) => {
    expect(await read(bytes)).toEqual(ROWS);
  });
});

describe('the header', () => {
  test('has a name for each column with values, and no name twice', async () => {
    const rows = [
      ['a', 'a', null, 'a_2', 'unit\nprice'],
      [1, 2, 3, 4, 5],
    ];
    expect(await read(sheetOf(indented(rows)))).toEqual([{ a: 1, a_3: 2, column3: 3, a_2: 4, 'unit price': 5 }]);
  });

  test('may have years and dates, and another letter case than schema', async () => {
    expect(
      await read(
        sheetOf([
          ['Country', 2024, 2025],
          ['no', 5, 6],
          ['se', 7, 8],
        ]),
        { schema: { country: 'string' } },
      ),
    ).toEqual([
      { country: 'no', 2024: 5, 2025: 6 },
      { country: 'se', 2024: 7, 2025: 8 },
    ]);
    expect(
      await read(
        sheetOf([
          ['shop', formatted(46053, 14)],
          ['a', 5],
        ]),
      ),
    ).toEqual([{ shop: 'a', '2026-01-31': 5 }]);
  });

  test('is not taken from data', async () => {
    const bytes = sheetOf([[], ...indented(BODY)]);
    await expect(read(bytes)).rejects.toEqual(
      failure('CORRUPT_DATA', /Row 2 looks like data.*header: false, skipRows: 1/),
    );
    const schema = { region: 'string', qty: 'int32', day: 'date' };
    expect(await read(bytes, { header: false, skipRows: 1, schema })).toEqual(ROWS);
    expect(Object.keys((await read(bytes, { header: false }))[0])).toEqual(['column1', 'column2', 'column3']);
    expect(await read(bytes, { header: true })).toHaveLength(2);
  });

  test('of two rows is refused, with advice that works', async () => {
    const names = [
      ['region', 'sales', null, 'note'],
      [null, 'qty', 'day'],
    ];
    const grouped = sheetOf([...names, ...BODY], ['A1:A2', 'B1:C1', 'D1:D2']);
    await expect(read(grouped)).rejects.toEqual(failure('CORRUPT_DATA', /rows 1 and 2.*merged.*skipRows: 1/));
    expect(await read(grouped, { skipRows: 1 })).toEqual(ROWS.map((row) => ({ ...row, note: null })));

    const units = sheetOf([HEADER, [null, '(kg)'], ...BODY]);
    await expect(read(units)).rejects.toEqual(failure('CORRUPT_DATA', /Row 2 .*units.*header: false, skipRows: 2/));
    const schema = { region: 'string', qty: 'int32', day: 'date' };
    expect(await read(units, { header: false, skipRows: 2, schema })).toEqual(ROWS);
  });

  test('is not taken from a title that reaches the last column', async () => {
    const bytes = sheetOf([
      ['Staff', null, null, 'Draft'],
      ['name', 'team', 'city', 'role'],
      ['Ann', 'red', 'Oslo', 'cook'],
    ]);
    await expect(read(bytes)).rejects.toEqual(failure('CORRUPT_DATA', /Row 1 may be a title.*skipRows/));
    expect(await read(bytes, { skipRows: 1 })).toEqual([{ name: 'Ann', team: 'red', city: 'Oslo', role: 'cook' }]);
  });

  test('must have the declared columns', async () => {
    await expect(read(sheetOf(CLEAN), { schema: { regoin: 'string' } })).rejects.toEqual(
      failure('SCHEMA_MISMATCH', /row 1 has no column "regoin".*Did you mean "region"/),
    );
  });

  test('alone gives no rows, as an empty sheet does', async () => {
    for (const rows of [[HEADER], []]) expect(await scanXlsx(sheetOf(rows)).select('qty').toArray()).toEqual([]);
  });
});

describe('an empty row', () => {
  test('is counted, or is a row of nulls if that is asked for', async () => {
    const bytes = sheetOf([HEADER, BODY[0], [], [], BODY[1]]);
    expect((await withStats(scanXlsx(bytes), {})).stats.emptyRowsSkipped).toBe(2);
    expect((await read(bytes, { skipEmptyRows: false })).map(({ qty }) => qty)).toEqual([10, null, null, 20]);
  });

  test('is a null between the rows of one column', async () => {
    expect(await valuesOf([1, null, 2, null])).toEqual([1, null, 2]);
    expect(await valuesOf([1, null, 2], { skipEmptyRows: true })).toEqual([1, 2]);
  });
});

describe('a merged cell', () => {
  const pairs = async (bytes, mergedCells) =>
    (await read(bytes, { mergedCells })).map(({ region, qty }) => [region, qty]);

  test('with a number takes an option, since repeating it changes a sum', async () => {
    const bytes = sheetOf([HEADER, BODY[0], [null, null, BODY[1][2]]], ['A2:A3', 'B2:B3']);
    await expect(read(bytes)).rejects.toEqual(failure('INVALID_VALUE', /B2 .*merged with B3.*'fill'.*'first'/));
    expect(await pairs(bytes, 'fill')).toEqual([
      ['North', 10],
      ['North', 10],
    ]);
    expect(await pairs(bytes, 'first')).toEqual([
      ['North', 10],
      [null, null],
    ]);
    expect(await scanXlsx(bytes).select('region').toArray()).toEqual([{ region: 'North' }, { region: 'North' }]);
  });

  test('across the columns of the table takes one too', async () => {
    const bytes = sheetOf([HEADER, BODY[0], ['Abroad'], BODY[2]], ['A3:C3']);
    await expect(read(bytes)).rejects.toEqual(failure('INVALID_VALUE', /A3 .*merged with B3/));
    expect(await pairs(bytes, 'first')).toEqual([
      ['North', 10],
      ['Abroad', null],
      ['South', 5],
    ]);
  });

  test('is found wherever the chunks of XML end, and not in text', async () => {
    const parts = partsOf([{ rows: [HEADER, BODY[0], BODY[1].with(0, null), BODY[2]], merges: ['A2:A3'] }]);
    const at = parts[SHEET].indexOf('<mergeCells');
    for (let before = 0; before <= 12; before++) {
      const padding = `<!--mergeCells-->`.padEnd(65536 - at - before);
      expect(await read(zipOf({ ...parts, [SHEET]: parts[SHEET].replace('<mergeCells', `${padding}$&`) }, 0))).toEqual(
        ROWS,
      );
    }
  });
});

describe('the end of a table', () => {
  test.each([
    [[['Total', 35]], /totals, with "Total" in cell A5/],
    [[['Summe', '35']], /totals/],
    [[['Total sales', 35], [], ['Source: accounts']], /totals/],
    [
      [
        ['Total', 999],
        ['Average', 11.7],
      ],
      /totals/,
    ],
    [[[], [null, formula('SUM(B2:B4)', 35)]], /totals, since cell B6 adds up/],
    [[['All shops', formula('SUBTOTAL(109,Sales[qty])', 35)]], /totals/],
    [[[], ['Figures are provisional']], /a note below the table/],
    [[[], ['Exported:', formatted(46060, 14)]], /a note/],
  ])('with %j is refused, with the skipFooter that leaves it out', async (footer, problem) => {
    const bytes = sheetOf([...CLEAN, ...footer]);
    const error = await read(bytes).catch((caught) => caught);
    expect(error).toEqual(failure('INVALID_VALUE', problem));
    expect(await read(bytes, { skipFooter: Number(/skipFooter: (\d+)/.exec(error.message)[1]) })).toEqual(ROWS);
    expect((await scanXlsx(bytes, { skipFooter: 0 }).select('region').toArray()).length).toBeGreaterThan(3);
  });

  test.each([[['Total', 2]], [['Total Energies', 12]], [['East', formula('SUM(D5:F5)', 7)]], [['East']]])(
    'with %j is data',
    async (row) => {
      expect(await read(sheetOf([...CLEAN, row]))).toHaveLength(4);
    },
  );

  test('is not the only place where a formula shows totals', async () => {
    const bytes = sheetOf([HEADER, BODY[0], BODY[1], ['North', formula('SUM(B2:B3)', 30)], BODY[2]]);
    await expect(read(bytes)).rejects.toEqual(failure('INVALID_VALUE', /Row 4 .*subtotals.*skipFooter: 0/));
    expect(await read(bytes, { skipFooter: 0 })).toHaveLength(4);
  });
});

describe('a sheet', () => {
  const bytes = workbookOf([
    { name: 'Old', state: 'veryHidden', rows: [['x'], [1]] },
    { name: 'R&amp;D', rows: [['x'], [2]] },
    { name: 'Chart', kind: 'chartsheet' },
  ]);

  test.each([
    [undefined, 2],
    [1, 1],
    [2, 2],
    ['old', 1],
    ['R&D ', 2],
  ])('%s is found', async (sheet, x) => {
    expect(await read(bytes, { sheet })).toEqual([{ x }]);
  });

  test.each(['Sales', 4, 'Chart'])('%s is not, and the message lists the others', async (sheet) => {
    await expect(read(bytes, { sheet })).rejects.toEqual(
      failure('NOT_FOUND', /1 "Old" \(hidden\), 2 "R&D", 3 "Chart" \(not a worksheet\)\.$/),
    );
  });

  test.each([[[]], [[['Read me'], ['The figures are on the next sheet']]]])(
    '%j is not read by default',
    async (rows) => {
      const covered = workbookOf([{ rows }, { rows: CLEAN }]);
      await expect(read(covered)).rejects.toEqual(failure('NOT_FOUND', /The first sheet.*2 "Sheet2"/));
      expect(await read(covered, { sheet: 2 })).toEqual(ROWS);
      expect(await read(covered, { sheet: 1 })).toHaveLength(rows.slice(1).length);
    },
  );

  test.each([{ sheet: 0 }, { sheet: '' }, { mergedCells: true }, { maxExpansion: 0 }, { delimiter: ';' }])(
    'is not asked for with %j',
    (options) => expect(() => scanXlsx(bytes, options)).toThrow(failure('INVALID_PLAN', /./)),
  );
});
