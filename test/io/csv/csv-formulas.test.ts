import { text as textOf } from 'node:stream/consumers';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { fromRows, scanCsv } from '../../../src/index.js';

const LEFT_ALONE = [
  ...['-5', '+5', '-1.5e-7', '+1E+30', '-1,234.50', '-1,5', '-.5', '-12%', '-', '@'],
  ...['+4712345678', '+1 (555) 010-0100', '+49 30/123456', '+1-555-010-0100 ext. 12'],
  ...['@ann', '@ann_b.c', '- item 2', '+one', '@josé', '-Ærø', '@名前', '@e\u0301', ' - indented'],
  ...["'tis", "'", "''", 'a=1', ' ', '\nx'],
];
const GUARDED = [
  ...['=1', '=', '=a', '+1+1', '-1-1', '+1-1', '+1/2', '-2*3', '-1e+', '+A1:B2', '@SUM(A1)', '-x\ny'],
  ...["+cmd|' /C calc'!A0", '+4712345678+cmd|x', '+4712345678-HYPERLINK("x")', '@a@b', '-€5', '@é(', '+ＳＵＭ（Ａ１）'],
  ...['\t=1', '\tx', '\r=1', ' =1', '\n=1', '  +1+1', '＝1', '＋1', '－a', '＠a'],
  ...["'=1+1", "''=1", "'-5", "' =1", "'\t"],
];

const csvOf = (rows: object[], options?) => textOf(fromRows(rows).toReadable('csv', options));
const rowsOf = (texts: string[]) => texts.map((text) => ({ text, id: 1 }));
const read = (text: string, options?) => scanCsv(Buffer.from(text), options).toArray();

describe('writeCsv', () => {
  it('leaves numbers, phone numbers and words as they are', async () =>
    expect(parse(await csvOf(rowsOf(LEFT_ALONE))).slice(1)).toEqual(LEFT_ALONE.map((text) => [text, '1'])));

  it('guards all else that starts like a formula', async () =>
    expect(parse(await csvOf(rowsOf(GUARDED))).slice(1)).toEqual(GUARDED.map((text) => [`'${text}`, '1'])));

  it('starts no cell with the text inside a nested value', async () => {
    const rows = fromRows([{ list: ['=1'], struct: { '=a': '=1' }, any: '=1' }], { schema: { any: 'variant' } });
    expect(parse(await textOf(rows.toReadable('csv')))[1]).toEqual(['["=1"]', '{"=a":"=1"}', '"=1"']);
  });

  it.each([
    [{}, GUARDED.length + 1],
    [{ header: false }, GUARDED.length],
    [{ escapeFormulas: false }, 0],
  ])('counts the guards with %j', async (options, formulasEscaped) => {
    const rows = [...GUARDED, null, ...LEFT_ALONE].map((text) => ({ '=a': text, '-b': -1 }));
    const stats = await fromRows(rows).writeCsv(new WritableStream(), options);
    expect(stats).toMatchObject({ formulasEscaped });
  });
});

describe('scanCsv', () => {
  it('undoes the guard, also where an earlier release put it', async () =>
    expect(await read("'=a,'@b\n'+4712345678,'tis\n\"'- x, y\",''=1\n")).toEqual([
      { '=a': '+4712345678', '@b': "'tis" },
      { '=a': '- x, y', '@b': "'=1" },
    ]));

  it('keeps apostrophes when told to', async () =>
    expect(await read("'=a\n'=1\n", { unescapeFormulas: false })).toEqual([{ "'=a": "'=1" }]));

  it('gives back any text that writeCsv wrote', async () => {
    const unit = fc.constantFrom(..."''=+-@＝ \t\r\n\",;|#aé€1.(\ufeff\u00a0");
    const text = fc.oneof(fc.string({ unit, maxLength: 6 }), fc.constantFrom(...LEFT_ALONE, ...GUARDED));
    const names = fc.uniqueArray(text.filter(Boolean), { minLength: 1, maxLength: 3 });
    const cells = fc.array(fc.tuple(text, fc.option(text), fc.option(text)), { maxLength: 6 });
    const property = fc.asyncProperty(names, cells, async (names, cells) => {
      // A word in each column keeps it from being inferred as numbers.
      const rows = [...cells, ['a', 'a', 'a']].map((row) =>
        Object.fromEntries(names.map((name, place) => [name, row[place]])),
      );
      expect(await read(await csvOf(rows))).toEqual(rows);
    });
    await fc.assert(property, { seed: 11, numRuns: 200 });
  });
});
