import { afterEach, expect, test } from 'vitest';
import { from } from '../../../src/index.js';
import { PreviewTable } from '../../../src/io/preview/preview.js';
import { displayWidth, showText } from '../../../src/io/preview/terminal-text.js';
import { testArena } from '../../support/arena.js';
import { batchOf, variantsOf } from '../../support/nested-samples.js';
import { tableOf } from '../../support/typed-values.js';

const arena = testArena();
afterEach(() => arena.free());

test('aligns batches under their names and types', () => {
  const part = (names: (string | null)[], prices: (string | null)[]) =>
    tableOf(arena, ['the\nname', 'string', names], ['price', 'decimal(6,2)', prices]);
  const first = part(['日本', null], ['120450', '-5']);
  const table = new PreviewTable(first.schema);
  table.add(arena, first.batch);
  arena.free();
  table.add(arena, part(['null'], [null]).batch);
  expect(table.toString().split('\n')).toEqual([
    '┌─────────────┬──────────────┐',
    '│ "the\\nname" │        price │',
    '│ string      │ decimal(6,2) │',
    '├─────────────┼──────────────┤',
    '│ 日本        │      1204.50 │',
    '│ null        │        -0.05 │',
    '│ "null"      │         null │',
    '└─────────────┴──────────────┘',
  ]);
});

test('a table without columns still tells its rows', () => {
  const table = new PreviewTable([]);
  table.add(arena, { length: 2, columns: [] });
  expect(table.toString()).toBe('(no columns, 2 rows)');
});

test.each([
  ['C:\\new', 'C:\\new'],
  ['', '""'],
  ['padded ', '"padded "'],
  ['"null"', '"\\"null\\""'],
  ['\u001b[2J\u009b\u202e\u2028.', '"\\u001b[2J\\u009b\\u202e\\u2028."'],
  ['x'.repeat(48), 'x'.repeat(48)],
  ['x'.repeat(49), `${'x'.repeat(47)}…`],
  ['😀'.repeat(1000), `${'😀'.repeat(23)}…`],
])('shows text, case %#', (text, shown) => {
  expect(showText(text)).toBe(shown);
});

test('measures text as a terminal does', () => {
  expect(['abc', 'e\u0301', '한글', '👩‍👩‍👧', '❤️'].map(displayWidth)).toEqual([3, 1, 4, 2, 2]);
});

test('gives a string in a variant one pair of quotes, and escapes what it hides', async () => {
  const strings = ['hi', 'a\u200b'].map((text) => [1 + 4 * Buffer.byteLength(text), ...Buffer.from(text)]);
  const lines = (await from(batchOf({ x: variantsOf(strings) })).preview()).split('\n');
  expect(lines.slice(4, 6)).toEqual(['│ "hi"      │', '│ "a\\u200b" │']);
});
