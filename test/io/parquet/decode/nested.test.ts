import { expect, it } from 'vitest';
import { scanParquet } from '../../../../src/index.js';
import {
  buildParquet,
  group,
  int32s,
  leaf,
  OPTIONAL,
  REPEATED,
  REQUIRED,
  TYPE,
} from '../../../support/parquet-builder.js';
import { expectFailure, valuesOf } from '../reading.js';

const [MAP, MAP_KEY_VALUE, LIST] = [{ 6: 1 }, { 6: 2 }, { 6: 3 }];
const int = (name, repetition) => leaf(name, TYPE.INT32, repetition);
const list = (child) => group('x', REQUIRED, [child], LIST);
const page = (repetitions, definitions, ...values) => ({ repetitions, definitions, body: int32s(...values) });
const fileOf = (element, rows, ...chunks) =>
  buildParquet({
    schema: [element],
    rowGroups: [{ rows, chunks: chunks.map((pages) => ({ pages: [pages].flat() })) }],
  });

/** A row with two items, and a row with none. */
const two = (first, second) => page([0, 1, 0], [1, 1, 0], first, second);
const pair = [int('a'), int('b')];

it.each([
  ['a repeated primitive', list(int('item', REPEATED)), [two(1, 2)], [1, 2]],
  [
    'a repeated group of several fields',
    list(group('item', REPEATED, pair)),
    [two(1, 2), two(3, 4)],
    [
      { a: 1, b: 3 },
      { a: 2, b: 4 },
    ],
  ],
  [
    'a group whose one field is repeated',
    list(group('item', REPEATED, [int('a', REPEATED)])),
    [page([0, 2, 0], [2, 2, 0], 1, 2)],
    [{ a: [1, 2] }],
  ],
  [
    'a repeated list',
    list(group('array', REPEATED, [int('array', REPEATED)], LIST)),
    [page([0, 1, 0], [2, 1, 0], 1)],
    [[1], []],
  ],
  ['a group named array', list(group('array', REPEATED, [int('a')])), [two(1, 2)], [{ a: 1 }, { a: 2 }]],
  ['a group named after the list', list(group('x_tuple', REPEATED, [int('a')])), [two(1, 2)], [{ a: 1 }, { a: 2 }]],
  [
    'a wrapper of any other name',
    list(group('bag', REPEATED, [int('a', OPTIONAL)])),
    [page([0, 1, 0], [2, 1, 0], 1)],
    [1, null],
  ],
  ['a repeated field outside any list', int('x', REPEATED), [two(1, 2)], [1, 2]],
  ['a map without values', group('x', REQUIRED, [group('map', REPEATED, [int('key')])], MAP), [two(1, 2)], [1, 2]],
])('reads %s as a list', async (_, element, chunks, expected) => {
  expect(await valuesOf(fileOf(element, 2, ...chunks))).toEqual([expected, []]);
});

it.each([
  ['MAP', MAP, {}],
  ['MAP around MAP_KEY_VALUE', MAP, MAP_KEY_VALUE],
  ['MAP_KEY_VALUE alone', MAP_KEY_VALUE, {}],
  ['the logical type', { 10: { 2: {} } }, {}],
])('reads a map marked by %s, by position, with the last of equal keys', async (_, outer, inner) => {
  const element = group('x', REQUIRED, [group('map', REPEATED, [int('value'), int('key')], inner)], outer);
  expect(await valuesOf(fileOf(element, 2, two(1, 1), two(3, 4)))).toEqual([new Map([[1, 4]]), new Map()]);
});

it('reads a row that spans several pages, an empty one among them', async () => {
  const pages = [
    page([0, 0], [1, 1], 1, 2),
    page([1], [1], 3),
    page([], []),
    page([1, 0], [1, 1], 4, 5),
    page([1], [1], 6),
  ];
  expect(await valuesOf(fileOf(int('x', REPEATED), 3, pages))).toEqual([[1], [2, 3, 4], [5, 6]]);
});

it('reads a list longer than any batch', async () => {
  const items = Array.from({ length: 40_000 }, (_, item) => item);
  const long = page(
    items.map((item) => Math.min(item, 1)),
    items.map(() => 1),
    ...items,
  );
  expect(await valuesOf(fileOf(int('x', REPEATED), 3, [long, two(1, 2)]))).toEqual([items, [1, 2], []]);
});

it('decodes no value of a leaf that only gives the shape', async () => {
  const unknown = group('x', REPEATED, [leaf('a', TYPE.INT32, REQUIRED, { 10: { 11: {} } })]);
  const items = Array(5000).fill(1);
  const file = fileOf(unknown, 1, page([0, ...items.slice(1)], items, ...items));
  expect(await valuesOf(file)).toEqual([items.map(() => ({ a: null }))]);
});

it.each([
  ['a row that starts in a list', int('x', REPEATED), [page([1, 0], [1, 1], 1, 2)], /middle of a list/],
  ['an item of an empty list', int('x', REPEATED), [page([0, 1, 0], [0, 1, 0], 1)], /goes on after it has ended/],
  ['too many rows', int('x', REPEATED), [page([0, 0, 0], [0, 0, 0])], /more rows than its row group/],
  ['too few rows', int('x', REPEATED), [page([0, 1], [1, 1], 1, 2)], /ends before all its values/],
  ['fields that disagree', group('x', REPEATED, pair), [two(1, 2), page([0, 0], [1, 0], 1)], /disagree/],
  ['a level past the greatest', group('x', OPTIONAL, [int('a', OPTIONAL)]), [page(undefined, [3, 0])], /levels is 3/],
])('refuses %s', (_, element, chunks, message) =>
  expectFailure(scanParquet(fileOf(element, 2, ...chunks)), 'CORRUPT_DATA', message),
);

it('reads groups 100 levels deep, and no deeper', async () => {
  const nest = (depth, wrap, inner) => (depth === 1 ? inner : wrap(nest(depth - 1, wrap, inner)));
  const file = (depth) =>
    fileOf(
      nest(depth, (child) => group('x', REQUIRED, [child]), int('x')),
      1,
      { count: 1, body: int32s(7) },
    );
  expect(await valuesOf(file(100))).toEqual([nest(100, (x) => ({ x }), 7)]);
  await expectFailure(scanParquet(file(101)), 'LIMIT_EXCEEDED', /100 levels/);
});
