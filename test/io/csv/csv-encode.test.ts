import fc from 'fast-check';
import { afterEach, expect, test } from 'vitest';
import type { Batch } from '../../../src/compute/column/column.js';
import { sliceBatch } from '../../../src/compute/column/take.js';
import { type CsvOptions, checkCsvOptions, csvHeader, encodeCsv } from '../../../src/io/csv/encode.js';
import { type Schema, STRING } from '../../../src/types/data-type.js';
import { parseSchema } from '../../../src/types/type-names.js';
import { testArena } from '../../support/arena.js';
import { dictionaryColumn, scalarsOf, tableOf } from '../../support/typed-values.js';

const arena = testArena();
afterEach(() => arena.free());

function lines({ schema, batch }: { schema: Schema; batch: Batch }, options?: CsvOptions): string {
  return scalarsOf(arena, encodeCsv(arena, batch, schema, checkCsvOptions(options)), STRING).join();
}

test('writes every kind of value, and null as nothing', () => {
  const table = tableOf(
    arena,
    ['a', 'int32', ['-1', null]],
    ['b', 'decimal(5,2)', ['-150', null]],
    ['c', 'float64', ['-Infinity', null]],
    ['d', 'timestamp', ['1500', null]],
    ['e', 'binary', ['00ff', '']],
    ['f', 'bool', [true, null]],
    ['g', 'null', [null, null]],
  );
  expect(lines(table)).toBe('-1,-1.50,-Infinity,1970-01-01T00:00:00.0015Z,00ff,true,\n,,,,"",,\n');
});

test.each<[string, string, CsvOptions?]>([
  ['', '""'],
  ['a,b', '"a,b"'],
  ['a,b', '"a,b"', { delimiter: '\t' }],
  ['a|b', '"a|b"'],
  ['say "no"', '"say ""no"""'],
  [`${'x'.repeat(40)}\r\n`, `"${'x'.repeat(40)}\r\n"`],
  ['=1+1', "'=1+1"],
  ['-1', '-1'],
  ['-1+1', "'-1+1"],
  ['＠a', "'＠a"],
  ['=A(1,2)', `"'=A(1,2)"`],
  ['=1', `"'=1"`, { delimiter: "'" }],
  ['=1+1', '=1+1', { escapeFormulas: false }],
])('text %j is %j', (text, cell, options) => {
  expect(lines(tableOf(arena, ['x', 'string', [text]]), options)).toBe(`${cell}\n`);
});

test('any cell that holds the delimiter is quoted', () => {
  const table = tableOf(arena, ['a', 'date', ['0']], ['b', 'int32', ['-1']], ['c', 'int32', ['1']]);
  expect(lines(table, { delimiter: '-' })).toBe('"1970-01-01"-"-1"-1\n');
});

test('beside another column, other delimiters need no quotes', () => {
  const table = tableOf(arena, ['a', 'string', ['a,b;c']], ['b', 'int32', ['1']]);
  expect(lines(table, { delimiter: '\t' })).toBe('a,b;c\t1\n');
});

test('reads text through dictionaries and slices', () => {
  const batch = { length: 4, columns: [dictionaryColumn(arena, ['a', '+,'], [0, 1, null, 0])] };
  expect(lines({ schema: parseSchema({ x: 'string' }), batch: sliceBatch(arena, batch, 1, 3) })).toBe(`"'+,"\n\na\n`);
});

test("names follow the same rules as a lone column's cells", () => {
  const unit = fc.constantFrom(...'ab é,;\'"\r\n\t=+-@＝＋－＠Ａ');
  const names = fc.array(fc.string({ unit, maxLength: 40 }), { minLength: 1 });
  const options = fc.record({ delimiter: fc.constantFrom(...",;'\t"), escapeFormulas: fc.boolean() });
  const property = fc.property(names, options, (texts, chosen) => {
    const table = tableOf(arena, ...texts.map((text) => [text, 'string', [text]] as const));
    const cells = texts.map((text) => lines(tableOf(arena, ['x', 'string', [text]]), chosen).slice(0, -1));
    expect(Buffer.from(csvHeader(arena.account, table.schema, checkCsvOptions(chosen))).toString()).toBe(
      `${cells.join(chosen.delimiter)}\n`,
    );
    arena.reset();
  });
  fc.assert(property, { seed: 5, numRuns: 300 });
});

test('the header can be left out', () => {
  expect(csvHeader(arena.account, parseSchema({ x: 'string' }), checkCsvOptions({ header: false }))).toHaveLength(0);
});

test.each([{ delimiter: '' }, { delimiter: '||' }, { delimiter: '"' }, { delimiter: '§' }, { header: 'no' }])(
  'refuses %j',
  (options) => {
    const error = { code: 'INVALID_PLAN', message: expect.stringContaining(Object.keys(options).join()) };
    expect(() => checkCsvOptions(options as CsvOptions)).toThrow(expect.objectContaining(error));
  },
);
