import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { col, fromRows, lit } from '../../../../src/index.js';
import { type Cases, expectAgreement, tableOf } from '../agreement.js';
import { differences, ENCODINGS, sample, textsOf, valuesOf } from './samples.js';

const [s, t, n] = [col('s'), col('t'), col('n')];

const LETTERS = ['a', 'a', 'A', 'b', ' ', ' ', '%', 'é', 'É', 'ẞ', 'İ', 'Σ', '日', '😀', '\u00a0', '\t'];
const subjects = sample(fc.option(fc.oneof(textsOf(LETTERS, 4), textsOf(LETTERS, 70))), 50);
const pairs = sample(
  fc.tuple(fc.constantFrom(...subjects), fc.option(textsOf(['A', 'É', '%', ' ', '_', '😀'], 3))),
  100,
);
const numbered = (query: string) => `select *, nullif(row_number() over () % 13 - 3, 5)::integer as n from (${query})`;

/** DuckDB cuts text that is too long, and refuses an empty fill. */
const padded = (pad: string, length: string, fill: string) =>
  `if(${length} is null or ${fill} is null, null, if(${fill} = '', s, ${pad}(s, greatest(${length}, length(s))::integer, ${fill})))`;

const CASES: Cases = {
  [padded('lpad', '6', "' '")]: s.padStart(6),
  [padded('rpad', '40', "'0'")]: s.padEnd(40, '0'),
  [padded('lpad', '9', "'é日a'")]: s.padStart(9, 'é日a'),
  [padded('lpad', 'n', 't')]: s.padStart(n, t),
  [padded('rpad', 'n', 't')]: s.padEnd(n, t),
  "strpos(s, 'b') - 1": s.indexOf('b'),
  "strpos(s, '') - 1": s.indexOf(''),
  'strpos(s, t) - 1': s.indexOf(t),
  'ltrim(s)': s.trimStart(),
  'rtrim(s)': s.trimEnd(),
  "trim(s, 'a é')": s.trim('a é'),
  "trim(s, '')": s.trim(''),
  "rtrim(s, 'abcdefghijklmnopq😀\t ')": s.trimEnd('abcdefghijklmnopq😀\t '),
  'ltrim(s, t)': s.trimStart(t),
  'trim(s, t)': s.trim(t),
  's ilike t': s.ilike(t),
  "s ilike '%A%%' escape 'A'": s.ilike('%A%%', { escape: 'A' }),
  'strlen(s)': s.byteLength(),
  'md5(s)': s.md5(),
  'sha256(s)': s.sha256(),
  'octet_length(encode(s))': s.cast('binary').byteLength(),
  'md5(encode(s))': s.cast('binary').md5(),
};
for (const pattern of ['', 'A%', '%É', '%aB%', '_é%', '%ß%i%', '%σ_']) CASES[`s ilike '${pattern}'`] = s.ilike(pattern);

test.each(ENCODINGS)('%s text agrees with DuckDB', async (name, options) => {
  await expectAgreement(name, await tableOf(name, numbered(valuesOf(pairs)), options), CASES);
});

test('text that is all ASCII agrees with DuckDB', async () => {
  const query = numbered(`select regexp_replace(s, '[^ -~]', 'b', 'g') as s, t from (${valuesOf(pairs)})`);
  await expectAgreement('ascii', await tableOf('ascii', query, ENCODINGS[0][1]), CASES, { default: {} });
});

test('indexOf starts at a position in code points', async () => {
  const references = [-2, 0, 1, 17, 99].flatMap((from) =>
    ['a', ''].map((search) => {
      const expected = (text: string) =>
        Array.from(text, (letter) => letter[0])
          .join('')
          .indexOf(search, from);
      return [`indexOf('${search}', ${from})`, s.indexOf(search, from), expected] as const;
    }),
  );
  expect(await differences(subjects, references)).toEqual([]);
});

describe('digests', () => {
  const references = (['md5', 'sha256'] as const).map(
    (name) => [name, s[name](), (text: string) => createHash(name).update(text).digest('hex')] as const,
  );
  const textOf = (size: number) => Array.from({ length: size }, (_, at) => (at * size) % 7).join('');

  test('are those of Node for every size up to several blocks', async () => {
    const texts = Array.from({ length: 263 }, (_, row) => textOf((row * 37) % 263));
    expect(await differences(texts, references)).toEqual([]);
  });

  test('are those of Node for long texts, alone and among short ones', async () => {
    expect(await differences([textOf(70_001), null, 'é'], references)).toEqual([]);
    expect(await differences([textOf(70_001), ...new Array(40).fill('a')], references)).toEqual([]);
  });
});

describe('padding far beyond the text', () => {
  const tight = { memory: '4MiB', threads: 1 };
  const rows = fromRows(Array.from({ length: 4000 }, (_, row) => ({ s: String(row), n: 2000 })));

  test.each([
    ['a plain length', 2000],
    ['a length in each row', n.cast('int32')],
  ])('fits a small budget with %s', async (_, length) => {
    const total = s.padEnd(length, 'é').length().sum();
    expect(await rows.agg({ total }).toArray(tight)).toEqual([{ total: 8_000_000 }]);
  });

  test('is refused when one value is beyond the budget or any column', async () => {
    const padding = (length: bigint) => rows.select({ s: s.padStart(length, 'é😀') }).toArray(tight);
    await expect(padding(10n ** 7n)).rejects.toMatchObject({ code: 'OUT_OF_MEMORY' });
    await expect(padding(2n ** 63n - 1n)).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' });
  });
});

test.each([
  [s.padStart(1.5), /padStart\(\) needs a whole number as a length/],
  [lit(7).cast('int32').cast('string').ilike('7!', { escape: '!' }), /ilike\(\) got the pattern "7!"/],
  [n.md5(), /md5\(\) needs text.*cast\('string'\)/],
])('a wrong operand is refused before any rows are read: %#', async (expression, message) => {
  await expect(
    fromRows([{ s: 'a', n: 1 }])
      .select({ expression })
      .toArray(),
  ).rejects.toThrow(message);
});
