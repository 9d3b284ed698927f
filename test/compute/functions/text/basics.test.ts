import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { col, concat } from '../../../../src/index.js';
import { type Cases, expectAgreement, tableOf } from '../agreement.js';
import { ENCODINGS, sample, textsOf, valuesOf } from './samples.js';

const [s, t, n] = [col('s'), col('t'), col('n')];
const ONCE = { default: {} };

const LETTERS = ['a', 'a', 'a', 'b', 'B', ' ', ',', '%', 'é', 'ß', 'İ', 'Σ', '日', '😀', '\u00a0', '\t'];
const subjects = sample(fc.option(fc.oneof(textsOf(LETTERS, 4), textsOf(LETTERS, 70))), 60);
const pairs = sample(fc.tuple(fc.constantFrom(...subjects), fc.option(textsOf(['a', 'é', '%', '%', '_'], 3))), 150);

const sliced = (start: string, end = 'length(s)') => {
  const from = (position: string) =>
    `(case when ${position} < 0 then greatest(length(s) + ${position}, 0) else ${position} end)`;
  return `s[${from(start)} + 1 : ${from(end)}]`;
};

const CASES: Cases = {
  'lower(s)': s.lower(),
  'upper(s)': s.upper(),
  'trim(s)': s.trim(),
  'length(s)': s.length(),
  'length(upper(trim(s)))': s.trim().upper().length(),
  [sliced('0', '2')]: s.slice(0, 2),
  [sliced('-3')]: s.slice(-3),
  [sliced('n', '-1')]: s.slice(n, -1),
  [sliced('1', 'n')]: s.slice(1, n),
  "concat(s, '·')": concat(s, '·'),
  'concat(s, null, n, t, true)': concat(s, null, n, t, true),
  "replace(s, 'aa', '日本')": s.replace('aa', '日本'),
  "replace(s, '', 'x')": s.replace('', 'x'),
  'replace(s, t, s)': s.replace(t, s),
  "string_split(s, 'a')": s.split('a'),
  "string_split(s, '')": s.split(''),
  'case when t is not null then string_split(s, t) end': s.split(t),
  "string_split(s, ' ')[-1]": s.split(' ').get(-1),
  "string_split(s, 'a')[3]": s.split('a').get(2),
  "string_split(s, 'aa')[-2]": s.split('aa').get(-2),
  "string_split(s, '')[61]": s.split('').get(60),
  'case when t is not null then string_split(s, t)[if(n < 0, n, n + 1)] end': s.split(t).get(n),
  "replace(s, 'a', '')": s.replace('a', ''),
  "replace(s, 'éa', 'b')": s.replace('éa', 'b'),
  [sliced('16', '33')]: s.slice(16, 33),
  "s <> ''": s.neq(''),
  "t in ('', 'é', 'a%', 'aa')": t.isIn(['', 'é', 'a%', 'aa']),
  "t = 'a%'": t.eq('a%'),
  "regexp_matches(s, '^a|b$', 'i')": s.matches(/^a|b$/gi),
  "regexp_matches(s, '^a')": s.matches(/a/y),
  "regexp_matches(s, '^.$')": s.matches(/^.$/u),
  "s like '%!%_%' escape '!'": s.like('%!%_%', { escape: '!' }),
  's like t': s.like(t),
  'contains(s, null::varchar)': s.contains(null),
};
for (const [name, method] of [
  ['starts_with', 'startsWith'],
  ['ends_with', 'endsWith'],
  ['contains', 'contains'],
] as const) {
  CASES[`${name}(s, t)`] = s[method](t);
  for (const text of ['', 'aa', 'é']) CASES[`${name}(s, '${text}')`] = s[method](text);
}
for (const pattern of [
  '',
  '%',
  '_',
  'a%',
  '%a',
  '%aa%',
  '%a%é%',
  '_a%a_',
  '%a_a%',
  'a%a',
  '%__😀%',
  '%%b%%',
  'a%b%é%,%a',
]) {
  CASES[`s like '${pattern}'`] = s.like(pattern);
}

describe.each(ENCODINGS)('%s text', (name, options) => {
  test('agrees with DuckDB', async () => {
    const query = `select *, nullif(row_number() over () % 13 - 6, 5)::integer as n from (${valuesOf(pairs)})`;
    await expectAgreement(name, await tableOf(name, query, options), CASES);
  });
});

test('text that is all ASCII agrees with DuckDB', async () => {
  const query = `select regexp_replace(s, '[^ -~]', 'b', 'g') as s, t, (row_number() over () % 13 - 6)::integer as n
    from (${valuesOf(pairs)})`;
  await expectAgreement('ascii', await tableOf('ascii', query, 'dictionary_size_limit 0'), CASES, ONCE);
});

test('plain numerals are read and written as DuckDB does', async () => {
  const numerals = await tableOf(
    'numerals',
    `select n, n::varchar as s, (n / 100)::decimal(18, 2)::varchar as t from (
       select nullif(sign * (10 ** digits)::bigint + step, 11) as n
       from range(15) a(digits), range(-1, 2) b(step), unnest([1, -1, 7]) c(sign))`,
    'dictionary_size_limit 0',
  );
  const cases = {
    'n::varchar': n.cast('string'),
    's::bigint': s.cast('int64'),
    'try_cast(s as smallint)': s.tryCast('int16'),
    't::decimal(18, 3)::varchar': t.cast('decimal(18,3)'),
    't::decimal(18, 1)::varchar': t.cast('decimal(18,1)'),
    'n % -7': n.mod(-7),
    't::double': t.cast('float64'),
    't::double::bigint': t.cast('float64').cast('int64'),
    "regexp_replace(t::double::varchar, '[.]0$', '')": t.cast('float64').cast('string'),
  };
  await expectAgreement('numerals', numerals, cases, ONCE);
});

test('case agrees with DuckDB for every letter that both know', async () => {
  // Node's Unicode may be newer, so the letters are those that DuckDB changes, and some that have no simple mapping.
  const letters = await tableOf(
    'letters',
    `select s from (select chr(if(range between 55296 and 57343, 32, range)::integer) as s from range(1, 131072))
     where lower(s) <> s or upper(s) <> s or s in ('ŉ', 'ǰ', 'ΐ', 'ﬁ', '@', '[', '{')`,
  );
  await expectAgreement('letters', letters, { 'lower(s)': s.lower(), 'upper(s)': s.upper() }, ONCE);
});

test('long, repetitive needles and patterns agree with DuckDB', async () => {
  const runs = (units: string[], most: number) =>
    fc
      .array(fc.tuple(textsOf(units, 3), fc.nat(most)), { minLength: 1, maxLength: 4 })
      .map((parts) => parts.map(([text, times]) => text.repeat(times)).join(''));
  const rows = sample(fc.tuple(runs(['a', 'a', 'a', 'é'], 400), fc.nat(500), fc.nat(300), fc.nat(600)), 500).map(
    ([text, start, size, flaw]) => {
      const needle = [...text.slice(start, start + size)].map((letter, at) => (at === flaw ? 'é' : letter));
      return [text, needle.join('')];
    },
  );
  const repetitive = await tableOf('repetitive', valuesOf(rows));
  const cases = {
    'contains(s, t)': s.contains(t),
    "length(replace(s, t, '-'))": s.replace(t, '-').length(),
    "s like '%' || replace(t, 'aaa', 'a_a') || '%a'": s.like(concat('%', t.replace('aaa', 'a_a'), '%a')),
    "s like '%' || replace(t, 'aé', 'a_') || '_%'": s.like(concat('%', t.replace('aé', 'a_'), '_%')),
  };
  await expectAgreement('repetitive', repetitive, cases, ONCE);
});

test('patterns that would take a naive search hours are answered', async () => {
  const texts = await tableOf(
    'hostile',
    "select repeat('a', 2000000) || if(range = 0, 'b', '') || repeat('a', 500000) as s from range(2)",
  );
  const needle = `${'a'.repeat(200_000)}b${'a'.repeat(200_000)}`;
  const tests = {
    contains: s.contains(needle),
    backtracking: s.like(`${'%a'.repeat(2000)}%b%`),
    wild: s.like(`%${'a_'.repeat(100)}b%`),
  };
  expect((await texts.select(tests).toArray()).map(Object.values)).toEqual([
    [true, true, true],
    [false, false, false],
  ]);
});

describe('results far larger than their input', () => {
  const tight = { memory: '4MiB', threads: 1 };
  const long = 'x'.repeat(200);

  test.each([
    ['few', 5],
    ['many', 10_000],
  ])('fit a small budget with %s different values', async (name, different) => {
    const texts = await tableOf(
      name,
      `select repeat('a', 10) || range % ${different} as s from range(10000)`,
      'row_group_size 10000',
    );
    const grown = s.replace('a', long);
    const fits = grown.length().gt(2000);
    expect(await texts.agg({ rows: fits.cast('int32').sum() }).toArray(tight)).toEqual([{ rows: 10_000 }]);
    expect(
      await texts
        .select({ grown, both: concat(long, s, long) })
        .limit(9999)
        .filter(col('both').length().lt(col('grown').length()))
        .count(tight),
    ).toBe(9999);
  });

  test('are refused when one value is beyond the budget or any column', async () => {
    const text = await tableOf('single', "select repeat('a', 100000) as s");
    await expect(text.select({ s: s.replace('a', s) }).toArray(tight)).rejects.toMatchObject({
      code: 'LIMIT_EXCEEDED',
    });
    await expect(text.select({ s: s.replace('a', long) }).toArray(tight)).rejects.toMatchObject({
      code: 'OUT_OF_MEMORY',
    });
  });
});
