import fc from 'fast-check';
import { expect, it } from 'vitest';
import { col, scanNdjson } from '../../../src/index.js';
import {
  jsonArrayOf,
  jsonInteger,
  jsonNumber,
  jsonObject,
  jsonObjectOf,
  jsonString,
  LAYOUTS,
  mutated,
  parseByNode,
} from '../../support/json-texts.js';

const seed = Number(process.env.ORACLE_SEED ?? 1);
const times = Number(process.env.ORACLE_CASES ? 20 : 1);

const orNull = (text: fc.Arbitrary<string>) => fc.oneof({ arbitrary: text, weight: 5 }, fc.constant('null'));
const key = (...names: string[]) => fc.constantFrom(...names.map((name) => `"${name}"`));
const item = jsonObjectOf([key('n', '\\u006e'), orNull(jsonNumber)], [key('tags'), jsonArrayOf(orNull(jsonString))]);
const row = jsonObjectOf(
  [key('id'), orNull(jsonInteger)],
  [key('a name of more than sixteen bytes'), orNull(jsonString)],
  [key('one'), orNull(item)],
  [key('items'), orNull(jsonArrayOf(orNull(item)))],
  [key('byKey'), orNull(jsonObjectOf([key('x', 'y', '\\u0078'), orNull(item)]))],
);
const ITEM = 'struct<n: float64, tags: list<string>>';
const schema = {
  id: 'integer',
  'a name of more than sixteen bytes': 'string',
  one: ITEM,
  items: `list<${ITEM}>`,
  byKey: `map<string, ${ITEM}>`,
} as never;

const asItem = (item) => (item ? { n: item.n ?? null, tags: item.tags ?? null } : null);
const asRow = (row) => ({
  id: row.id ?? null,
  'a name of more than sixteen bytes': row['a name of more than sixteen bytes'] ?? null,
  one: asItem(row.one),
  items: row.items?.map(asItem) ?? null,
  byKey: row.byKey ? new Map(Object.entries(row.byKey).map(([name, item]) => [name, asItem(item)])) : null,
});

const layout = fc.constantFrom(...Object.values(LAYOUTS));

it('gives the rows that JSON.parse does, in any layout', () =>
  fc.assert(
    fc.asyncProperty(fc.array(row, { minLength: 1, maxLength: 30, size: 'max' }), layout, async (rows, layout) => {
      const scan = scanNdjson(Buffer.from(layout(rows)), { schema });
      const expected = rows.map((row) => asRow(parseByNode(row)));
      expect(await scan.toArray()).toEqual(expected);
      const part = await scan.select({ n: col('one').field('n') }).toArray();
      expect(part).toEqual(expected.map(({ one }) => ({ n: one?.n ?? null })));
    }),
    { seed, numRuns: 20 * times },
  ));

it('takes just the lines that JSON.parse takes, whether it reads their values or passes over them', async () => {
  const isObject = (line: string) => {
    try {
      return JSON.parse(line).constructor === Object;
    } catch {
      return false;
    }
  };
  const lines = fc
    .sample(mutated(fc.oneof(row, jsonObject)), { seed, numRuns: 600 * times })
    .map((line) => line.replace(/[\r\n]/g, ' '))
    .filter((line) => line.startsWith('{') && !/\}\s*\{/.test(line));
  const invalid = lines.flatMap((line, index) => (isObject(line) ? [] : [index + 1]));
  expect(invalid.length).toBeGreaterThan(lines.length / 4);

  const numbers: number[] = [];
  const scan = scanNdjson(Buffer.from(lines.join('\n')), { onInvalid: ({ line }) => void numbers.push(line) });
  expect(await scan.count()).toBe(lines.length - invalid.length);
  expect(numbers).toEqual(invalid);

  numbers.length = 0;
  const onInvalid = ({ line, error }) => void (error.code === 'CORRUPT_DATA' && numbers.push(line));
  await scanNdjson(Buffer.from(lines.join('\n')), { schema, onInvalid }).toArray();
  expect(numbers).toEqual(invalid);
});
