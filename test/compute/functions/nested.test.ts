import { expect, test } from 'vitest';
import { coalesce, col, fromRows, greatest, least, list, lit, struct, when } from '../../../src/index.js';
import { SETTINGS } from '../../support/settings.js';
import { type Cases, expectAgreement, tableOf } from './agreement.js';

const rows = await tableOf(
  'nested',
  `select range::integer as id, nullif(range % 7 - 3, 2)::integer as small, nullif(range * 3000000000 - 9e10::bigint, 0) as big,
     (nullif(range % 11, 4) * 0.25 - 1)::decimal(5, 2) as price,
     (small || '2345678901234567890123.5')::decimal(38, 1) * sign(range % 5) as wide,
     ['-0.0'::double, 'inf', '-inf', null, 0.001, 1000, -2.5, 1e300][range % 8 + 1] as x,
     ['', 'é', null, 'a"b', '日本', 'z'][range % 6 + 1] as word, if(range % 9 = 0, null, 'ü' || range) as label,
     date '2026-01-01' + small as day, small > 0 as flag,
     if(range % 10 = 3, null, [word, label, 'x', word][1:range % 5]) as words,
     if(range % 8 = 5, null, [small, id, null, 1][1:range % 5]) as numbers,
     if(range % 6 = 1, null, [{a: small, b: word}, null, {a: 1, b: 'é'}][1:range % 4]) as pairs,
     case range % 4 when 0 then null when 1 then map {} else map {'é': small, 'k' || range: id} end as stock
   from range(70)`,
);
const [id, small, big, price, wide, x] = ['id', 'small', 'big', 'price', 'wide', 'x'].map((name) => col(name));
const [word, label, day, flag] = ['word', 'label', 'day', 'flag'].map((name) => col(name));
const [words, numbers, pairs, stock] = ['words', 'numbers', 'pairs', 'stock'].map((name) => col(name));

/** Compares nested values by their JSON. */
const asJson = (cases: Cases): Cases =>
  Object.fromEntries(Object.entries(cases).map(([sql, value]) => [`to_json(${sql})::varchar`, value.toJson()]));

test('choosing agrees with DuckDB', async () => {
  await expectAgreement('nested', rows, {
    'greatest(small, id - 30, 0)': greatest(small, id.sub(30), 0),
    'least(small, null, big)': least(small, null, big),
    'greatest(price, small)::varchar': greatest(price, small).cast('string'),
    'least(wide, small)::varchar': least(wide, small).cast('string'),
    'greatest(x, small)': greatest(x, small),
    "least(x, 'nan'::double)": least(x, Number.NaN),
    "greatest('nan'::double, x)": greatest(Number.NaN, x),
    'greatest(word, label)': greatest(word, label),
    "least('z', word, label)": least('z', word, label),
    "greatest(day, date '2026-01-01')": greatest(day, '2026-01-01'),
    'least(flag, id % 2 = 0)': least(flag, id.mod(2).eq(0)),
    'greatest(flag, false)': greatest(flag, false),
    'greatest(small)': greatest(small),
    'greatest(null, null)': greatest(null, null),
    'greatest(numbers, [small, 1])': greatest(numbers, list(small, 1)),
    'nullif(small, 1)': small.nullIf(1),
    'nullif(small, 1.5)': small.nullIf(1.5),
    'nullif(small, null)': small.nullIf(null),
    'nullif(id, small + 3)': id.nullIf(small.add(3)),
    'nullif(small, price)': small.nullIf(price),
    'nullif(1, small)': lit(1).nullIf(small),
    'nullif(x, 0)': x.nullIf(0),
    "nullif(word, '')": word.nullIf(''),
    "nullif(label, 'ü7')": label.nullIf('ü7'),
    'nullif(flag, true)': flag.nullIf(true),
    'nullif(numbers, [small])': numbers.nullIf(list(small)),
    'sign(small)': small.sign(),
    'sign(big)': big.sign(),
    'sign(price)': price.sign(),
    'sign(wide)': wide.sign(),
    'sign(x)': x.sign(),
    'log10(x)': x.log10(),
    'log10(10.0 ** (id % 20))': lit(10).pow(id.mod(20)).log10(),
  });
});

test('the sign of NaN is NaN, and that of a decimal is exact', async () => {
  const signs = rows.limit(1).select({ nan: lit(Number.NaN).sign(), price: price.mul(price.sign()) });
  expect(await signs.toArray()).toEqual([{ nan: Number.NaN, price: '1.00' }]);
});

test('structs, lists and maps agree with DuckDB', async () => {
  await expectAgreement('nested', rows, {
    ...asJson({
      word,
      flag,
      pairs,
      stock,
      "{id: id, 'ü b': word, none: null, one: 1, deep: {words: words, day: day}}": struct({
        id,
        'ü b': word,
        none: null,
        one: 1,
        deep: struct({ words, day }),
      }),
      '[]': list(),
      '[word]': list(word),
      '[small, null, big, 7]': list(small, null, big, 7),
      "[word, 'é', label]": list(word, 'é', label),
      '[flag, true]': list(flag, true),
      '[words, [], [label]]': list(words, list(), list(label)),
      '[{a: id, b: label}, pairs[1]]': list(struct({ a: id, b: label }), pairs.get(0)),
      'coalesce(words, [])': coalesce(words, list()),
      'if(flag, {a: word}, null)': when(flag, struct({ a: word })),
      'words[2:]': words.slice(1),
      'words[-2:]': words.slice(-2),
      'pairs[2:-2]': pairs.slice(1, -1),
      'numbers[3:1]': numbers.slice(2, 1),
      'numbers[-100:100]': numbers.slice(-100, 100),
      'numbers[abs(small) + 1:id % 5]': numbers.slice(small.abs(), id.mod(5)),
      'map_keys(stock)': stock.keys(),
      'map_values(stock)': stock.values(),
    }),
    "list_contains(words, 'é')": words.contains('é'),
    "list_contains(words, '')": words.contains(''),
    'list_contains(words, label)': words.contains(label),
    'list_contains(words, null)': words.contains(null),
    'list_contains(numbers, 0)': numbers.contains(0),
    'list_contains(numbers, 1.5)': numbers.contains(1.5),
    'list_contains(numbers, price)': numbers.contains(price),
    'list_contains([flag, false], true)': list(flag, false).contains(true),
    'list_contains([], id)': list().contains(id),
    "list_contains(pairs, {a: small, b: 'é'})": pairs.contains(struct({ a: small, b: 'é' })),
    "list_contains(map_keys(stock), 'k2')": stock.keys().contains('k2'),
    // DuckDB gives null for a list of only nulls, and takes only a plain separator.
    "if(words is null, null, coalesce(array_to_string(words, ' · '), ''))": words.join(' · '),
    "if(numbers is null, null, coalesce(array_to_string(numbers, ''), ''))": numbers.join(''),
    "id || word || 'x'": list(id.cast('string'), null, 'x').join(word),
    "array_to_string(string_split(label, '1'), '-')": label.split('1').join('-'),
    "contains(label, '1')": label.contains('1'),
    'label[2:]': label.slice(1),
  });
});

test('built values can be grouped, sorted and exploded', async () => {
  const built = fromRows([{ n: 2 }, { n: 1 }, { n: 2 }]).select((c) => ({
    key: struct({ n: c.n, all: list('é', 'b') }),
  }));
  const keys = built.distinct().sort('key');
  expect(await keys.toArray()).toEqual([1, 2].map((n) => ({ key: { n, all: ['é', 'b'] } })));
  const items = keys.select((c) => ({ item: c.key.field('all') })).explode('item');
  expect(await items.toArray()).toEqual(['é', 'b', 'é', 'b'].map((item) => ({ item })));
});

test('a struct as a key gives the groups that its fields do', async () => {
  const totals = { total: id.sum(), firstLabel: label.first() };
  const byFields = rows
    .groupBy('word', 'small', 'flag')
    .agg(totals)
    .select({ key: struct({ word, small }), flag, total: col('total'), firstLabel: col('firstLabel') });
  const byStruct = rows
    .derive({ key: struct({ word, small }), key_word: id })
    .groupBy('key', 'flag')
    .agg(totals);
  const expected = await byFields.sort('key', 'flag').toArray();
  expect(await byStruct.explain()).toContain('Aggregate by key_word_2, key_small, flag');
  for (const options of Object.values(SETTINGS))
    expect(await byStruct.sort('key', 'flag').toArray(options)).toEqual(expected);
});

test('explain shows the calls, and no struct of which only a field is used', async () => {
  const plan = await rows
    .select({ a: struct({ id, 'my word': word }), b: struct({ id, label }).field('id'), c: words.slice(1).join('-') })
    .explain();
  expect(plan).toContain('struct(id: id, "my word": word) AS a, id AS b');
  expect(plan).toContain("join(listSlice(words, 1), '-') AS c");
  expect(plan).not.toContain('label');
});

test.each([
  [() => list(id, word), /list\(\) cannot mix id \(int32\) and word \(string\)/],
  [() => greatest(day, id), /greatest\(\) cannot mix/],
  [() => least(word.parseJson(), word.parseJson()), /least\(\) cannot compare .* variants/],
  [() => id.nullIf('a'), /Cannot compare id/],
  [() => word.sign(), /sign\(\) needs/],
  [() => words.contains(1), /contains\(\) needs a value that suits the items of words \(list<string>\)/],
  [() => stock.contains('a'), /contains\(\) needs a list, .* \.keys\(\) or \.values\(\)/],
  [() => word.parseJson().slice(1), /slice\(\) needs text or a list, .*\.toJson\(\)\.parseJson\(\['string'\]\)/],
  [() => words.slice(0.5), /slice\(\) needs a whole number/],
  [() => word.join(','), /join\(\) needs a list, .*split/],
  [() => words.join(id), /join\(\) needs text/],
  [() => words.keys(), /keys\(\) needs a map/],
  [() => struct({}), /at least one field/],
  [() => struct([id]), /struct\(\) needs an object of fields/],
  [() => struct({ id }).field('di'), /No field "di"/],
])('a mistake is refused: %s', async (build, message) => {
  await expect(async () => rows.select({ result: build() }).toArray()).rejects.toThrow(message);
});
