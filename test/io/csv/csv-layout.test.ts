import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { col, fromRows, scanCsv, scanNdjson } from '../../../src/index.js';
import { expectFailure, inChunks } from '../../support/text-files.js';

const read = (text: string | Uint8Array, options?) => scanCsv(Buffer.from(text), options).toArray();

const CLEAN = 'id,name,qty\n1,Zoë,3\n2,Bob,\n3,Cy,5\n';
const ROWS = [
  { id: 1, name: 'Zoë', qty: 3 },
  { id: 2, name: 'Bob', qty: null },
  { id: 3, name: 'Cy', qty: 5 },
];

describe('files as people save them', () => {
  it.each<[string, string, object?]>([
    ['a byte order mark', `\ufeff${CLEAN}`],
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['CR', CLEAN.replaceAll('\n', '\r')],
    ['no last line break', CLEAN.trimEnd()],
    ['semicolons', CLEAN.replaceAll(',', ';')],
    ['tabs', CLEAN.replaceAll(',', '\t')],
    ['pipes', CLEAN.replaceAll(',', '|')],
    ['a sep= line', `\ufeffsep=:\r\n${CLEAN.replaceAll(',', ':')}`],
    ['blank lines and rows of delimiters', `\n,,\n${CLEAN.replaceAll('\n', '\n\n  \n,,\n')}`],
    ['a title', `Stock\n${CLEAN}`],
    ['a title with a comma', `Stock, by person\nExported 2026-01-31\n\n${CLEAN}`],
    ['a title with as many commas as the rows', `Stock, by person, in January\n\n${CLEAN}`],
    ['a padded title', `Stock;;\n;;\n${CLEAN.replaceAll(',', ';')}`],
    ['a comment above', `# id, name and qty, by person\n${CLEAN}`],
    ['spaces around names', CLEAN.replace('id,name,qty', ' id ,name  ,\tqty')],
    ['spaces after delimiters', CLEAN.replace('Bob', '"Bob"').replaceAll(',', ', ')],
    ['trailing delimiters', CLEAN.replaceAll('\n', ',\n')],
    ['trailing delimiters in rows only', CLEAN.replaceAll('\n', ',\n').replace(',\n', '\n')],
    ['an empty first column', CLEAN.replace(/^(?=.)/gm, ',')],
    ['quotes everywhere', CLEAN.replace(/[^,\n]+/g, '"$&"').replace(',\n', ',""\n')],
    ['another letter case', CLEAN.replace('id,name', 'ID,Name'), { schema: { id: 'int32', name: 'string' } }],
    ['lines to skip', `"odd" one\r\na,b,c\r\n${CLEAN}`, { skipRows: 2 }],
    ['a footer', `${CLEAN}Total,,8\n\n(3 rows)\n\n`, { skipFooter: 2 }],
    ['comments', CLEAN.replaceAll('\n', '\n# "so\n'), { comment: '#' }],
    ['no header', CLEAN.slice(12), { header: false, schema: { id: 'int8', name: 'string', qty: 'int8' } }],
    ['short rows', CLEAN.replace('Bob,', 'Bob'), { ragged: 'pad' }],
    ['long rows', CLEAN.replace('Bob,', 'Bob,,extra'), { ragged: 'truncate' }],
    ['words for null', CLEAN.replace('Bob,', 'Bob,NA'), { nullValues: ['-', 'NA'] }],
  ])('reads the same rows with %s', async (_, text, options) => {
    expect(await read(text, options)).toEqual(ROWS);
    expect(await scanCsv(inChunks(text, 1), options).toArray()).toEqual(ROWS);
  });

  it('decodes the stated encoding', async () => {
    expect(await read(Buffer.from('a\n\xe9\x80\n', 'latin1'), { encoding: 'windows-1252' })).toEqual([{ a: 'é€' }]);
    const wide = Buffer.from(`\ufeff${CLEAN}`, 'utf16le');
    expect(await scanCsv(inChunks(wide, 3), { encoding: 'utf-16le' }).toArray()).toEqual(ROWS);
  });

  it('names columns that have no name, or the name of another', async () => {
    expect(await read(',a,a,a_2\n0,1,2,3\n')).toEqual([{ column1: 0, a: 1, a_3: 2, a_2: 3 }]);
    expect(await read('1,x\n', { header: false })).toEqual([{ column1: 1, column2: 'x' }]);
    expect(Object.entries((await read('__proto__\nx\n'))[0]!)).toEqual([['__proto__', 'x']]);
  });

  it('takes no row for the header because it has a note, or the header for a comment', async () => {
    expect(await read('name,qty,\nAnn,,left\nBob,6,\n')).toEqual([
      { name: 'Ann', qty: null, column3: 'left' },
      { name: 'Bob', qty: 6, column3: null },
    ]);
    expect(await read('# ticket,name\nA1,Bob\n')).toEqual([{ '# ticket': 'A1', name: 'Bob' }]);
    expect(await read('a, b\nx,y\nu,v\n')).toEqual([
      { a: 'x', b: 'y' },
      { a: 'u', b: 'v' },
    ]);
  });

  it('reads back any text that writeCsv wrote', async () => {
    const text = fc.string({ unit: fc.constantFrom(...'ab #,;|\t'), minLength: 1, maxLength: 5 });
    const names = fc.uniqueArray(text, { minLength: 1, maxLength: 3 });
    const tables = fc.tuple(names, fc.array(fc.tuple(text, text, text), { minLength: 1, maxLength: 5 }));
    const property = fc.asyncProperty(tables, async ([names, cells]) => {
      const rows = cells.map((row) => Object.fromEntries(names.map((name, place) => [`${name}n`, `x${row[place]}`])));
      expect(await scanCsv(fromRows(rows).toReadable('csv', { escapeFormulas: false })).toArray()).toEqual(rows);
    });
    await fc.assert(property, { seed: 2, numRuns: 150 });
  });

  it('keeps text as it is', async () => {
    expect(await read('a,b\n 5" disk ,"x\r\n""y"""\n"",\n')).toEqual([
      { a: ' 5" disk ', b: 'x\r\n"y"' },
      { a: '', b: null },
    ]);
    expect(await read('a,b\n"x,y\n', { quote: false })).toEqual([{ a: '"x', b: 'y' }]);
    expect(await read('a\nx;y\nz\nw\n')).toEqual([{ a: 'x;y' }, { a: 'z' }, { a: 'w' }]);
  });

  it('keeps rows of nulls when asked', async () => {
    expect(await read('a\n1\n\n', { skipEmptyRows: false })).toEqual([{ a: 1 }, { a: null }]);
    expect(await read('a,b\n,\n\n', { skipEmptyRows: false })).toEqual([{ a: null, b: null }]);
  });

  it('reads files without rows', async () => {
    expect(await read('')).toEqual([]);
    for (const empty of [scanCsv(Buffer.from('a,b\n')), scanCsv(Buffer.from('')), scanNdjson(Buffer.from(''))])
      expect(await empty.filter(col('a').gt(1).and(col('b').startsWith('x'))).toArray()).toEqual([]);
    expect(await read('\n', { schema: { a: 'date' } })).toEqual([]);
    expect((await scanCsv(Buffer.from('a;b')).schema()).names).toEqual(['a', 'b']);
  });
});

describe('a file of one column', () => {
  const EMAILS = 'email\nann@x.org\nbo@x.org\n';

  it.each<[string, object?]>([
    ['Customers of the shop\n\n'],
    ['Customers 2026\nExported: today\n""\n'],
    ['# Source: shop\n# All regions\n'],
    ['Customers\n', { schema: { email: 'string' } }],
  ])('is read below the title %j', async (title, options) =>
    expect(await read(title + EMAILS, options)).toEqual([{ email: 'ann@x.org' }, { email: 'bo@x.org' }]),
  );

  it.each([
    ['Shop report\n\nemail\nann@x.org\nbo@x.org\n', 2],
    ['Customers of the shop\n\nname\nAnn\nBo\n', 2],
    ['Report\n\namount\n1\n2\n', 2],
    ['Sales in May\namount\n1\n2\n', 1],
  ])('is refused if it may have a title, as %j may', async (text, skipRows) => {
    await expectFailure(read(text), 'CORRUPT_DATA', /title or the header.*skipRows: 0/);
    expect(await read(text, { skipRows })).toHaveLength(2);
    expect(await read(text, { skipRows: 0 })).toHaveLength(2 + skipRows);
  });

  it.each([
    'Full name\n\nAnn\nBo\n',
    'What is your name?\n\nAnn\nBo\n',
    'Name of customer\nAnn\nBo\nCy\n',
    'Date of birth\n\nunknown\n2001-01-01\n2002-02-02\n',
    'Price in euros\n\n1\n2\n',
    '# of items\nmany\nfew\n',
    'code\nA\n1\n2\n',
  ])('has its header first in %j', async (text) => {
    const lines = text.split('\n');
    expect((await read(text)).map(Object.keys)).toEqual(lines.slice(2).map(() => [lines[0]]));
  });
});

describe('files that are wrong or unclear', () => {
  const many = 'x,"y\r\ny"\r\n'.repeat(20_000);
  it.each<[string, string | Buffer, RegExp, object?]>([
    ['a short row', 'a,b\n1,2\n\n3\n', /line 4: the row has 1 field where line 1 has 2.*ragged: 'pad'/],
    ['a long row, far on', `a,b\r\n${many}1,2,3\r\n`, /line 40002: the row has 3 fields.*'truncate'/],
    ['a delimiter without its quotes', 'a,b,c\n1,x,\n2,Doe, J,\n3,z,\n', /line 3: the row has 4 fields/],
    ['a header that is short', 'a,b\nx,y,z\nu,v,w\n', /line 2: the row has 3 fields/],
    ['a quote left open', 'a,b\n1,2\n3,"x\n4,5\n', /line 3: a quote is opened and never closed/],
    ['text after a quote', 'a,b\n1,"x"y\n', /line 2: a quoted field goes on.*quote: false/],
    ['either delimiter', 'a,b;c\n1,2;3\n', /line 1: .*"," or by ";".*delimiter/],
    ['a title or a lone column', 'price\n1,5\n2,5\n', /line 1: .*title or the header.*skipRows/],
    ['a title or a column of lists', 'tags\na|b\nc|d\n', /title or the header/],
    ['a title or a column of names', 'name\nSmith, John\nDoe, Jane\n', /title or the header/],
    ['a title or a column with one note', 'email,\na@x,\nb@x,bounced\nc@x,\n', /title or the header/],
    ['a title as wide as the table', 'Report,January\n\nregion,total\nnorth,5\n', /title or the header/],
    ['a workbook', 'PK\x03\x04\x14\0', /not CSV.*XLSX/],
    ['Latin-1', Buffer.from(`a,b\n${many}\xe9,1\n`, 'latin1'), /line 40002: .*not UTF-8.*encoding/],
    ['UTF-16', Buffer.from(CLEAN, 'utf16le'), /line 1: .*utf-16le/],
    ['another encoding than stated', Buffer.from([0x61, 0x0a, 0x81, 0x20]), /not shift_jis/, { encoding: 'sjis' }],
  ])('reports %s', (_, text, message, options) => expectFailure(read(text, options), 'CORRUPT_DATA', message));

  it('asks about a row of totals', () =>
    expectFailure(read(`${CLEAN}Total,,8\n`), 'INVALID_VALUE', /line 5: .*totals.*skipFooter/));

  it('names a declared column that is missing', () =>
    expectFailure(read(CLEAN, { schema: { nmae: 'string' } }), 'SCHEMA_MISMATCH', /"nmae".*Did you mean "name"/));

  it.each(['', 'a,b\n1,2\n3,"'])('stops at a row without end, after %j', async (start) => {
    async function* endless() {
      yield start;
      while (true) yield 'x'.repeat(50_000);
    }
    await expectFailure(scanCsv(endless()).count(), 'LIMIT_EXCEEDED', /line [13]: .*16 MiB.*maxRowSize/);
  });

  it('stops at a row of too many fields', () =>
    expectFailure(read(`a,b\n1,2\n${'x,'.repeat(70_000)}\n`), 'LIMIT_EXCEEDED', /line 3: .*65536 fields/));

  it.each([{ delimiter: '::' }, { quote: ',', delimiter: ',' }, { encoding: 'x' }, { skipRows: -1 }, { heder: true }])(
    'refuses the options %j',
    (options) => expect(() => scanCsv('a.csv', options)).toThrow(expect.objectContaining({ code: 'INVALID_PLAN' })),
  );
});

it('splits any text, wherever its chunks end', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'ab é😀",;\r\n'), maxLength: 40 });
  const rows = fc.array(fc.record({ a: fc.option(text), b: text }), { minLength: 1, maxLength: 12 });
  const cell = (value: string | null) =>
    value === null ? '' : /^$|[",\r\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value;
  const ending = fc.constantFrom('\n', '\r', '\r\n');
  // Under the least budget the window is 8 KiB, and a long first line puts its end among the rows.
  const property = fc.asyncProperty(rows, ending, fc.integer({ min: 10, max: 200 }), async (rows, end, room) => {
    const csv = ['-'.repeat(8192 - room), 'a,b', ...rows.map(({ a, b }) => `${cell(a)},${cell(b)}`)].join(end);
    const pipeline = scanCsv(inChunks(csv, 10 * room), { schema: { a: 'string', b: 'string' }, skipRows: 1 });
    expect(await pipeline.toArray({ memory: '1MiB' })).toEqual(rows);
  });
  await fc.assert(property, { seed: 1, numRuns: 80 });
});
