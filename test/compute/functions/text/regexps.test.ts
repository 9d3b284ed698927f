import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compileProgram } from '../../../../src/compute/regexp/program.js';
import { parseRegExp } from '../../../../src/compute/regexp/syntax.js';
import { col, fromRows } from '../../../../src/index.js';
import { groupsOf } from '../../../../src/plan/functions/regexp-groups.js';
import { patterns, texts } from '../../regexp/random-patterns.js';
import { type Cases, expectAgreement, tableOf } from '../agreement.js';
import { differences, ENCODINGS, type Reference, sample, textsOf, valuesOf } from './samples.js';

const [s, t] = [col('s'), col('t')];

const LETTERS = ['a', 'a', 'b', 'B', '1', '2', ' ', ',', '\n', 'é', '日', '😀'];
const subjects = sample(fc.option(fc.oneof(textsOf(LETTERS, 4), textsOf(LETTERS, 90), textsOf([...'ab1 '], 90))), 50);
const pairs = sample(fc.tuple(fc.constantFrom(...subjects), fc.option(textsOf(['x', 'é'], 3))), 100);

const CASES: Cases = {
  "nullif(regexp_extract(s, '[0-9]+'), '')": s.extract(/\d+/),
  "nullif(regexp_extract(s, '(a+)(.)', 2), '')": s.extract(/(a+)(?<next>.)/u, 'next'),
  "nullif(regexp_extract(s, '(é)?b', 1, 'i'), '')": s.extract(/(é)?b/gi, 1),
  "regexp_extract_all(s, '[a-z]+')": s.extractAll(/[a-z]+/),
  "regexp_extract_all(s, 'a([^a])', 1)": s.extractAll(/a([^a])/gu, 1),
  "regexp_replace(s, 'ab', '日')": s.replace(/ab/, '日'),
  "regexp_replace(s, '(a)([0-9])', '\\2\\1\\0', 'g')": s.replace(/(a)(\d)/g, '$2$1$&'),
  "regexp_replace(s, '[ ,]+', t, 'g')": s.replace(/[ ,]+/g, t),
  "regexp_split_to_array(s, '[ ,]+')": s.split(/[ ,]+/),
  "regexp_split_to_array(s, 'é|b1')[2]": s.split(/é|b1/).get(1),
};

test.each(ENCODINGS)('%s text agrees with DuckDB', async (name, options) => {
  await expectAgreement(name, await tableOf(name, valuesOf(pairs), options), CASES);
});

/** As a column holds it: half of a surrogate pair becomes U+FFFD. */
const stored = (text: string) => Buffer.from(text).toString();

function referencesFor(regExp: RegExp): Reference[] {
  const fresh = () => new RegExp(regExp);
  const all = (text: string) => [...text.matchAll(new RegExp(regExp, `${regExp.flags.replace('g', '')}g`))];
  const groups = new Set([0, groupsOf(regExp).count]);
  return [
    ...[...groups].flatMap((group): Reference[] => [
      [
        `extract(${regExp}, ${group})`,
        s.extract(regExp, group),
        (text) => {
          const part = fresh().exec(text)?.[group];
          return part === undefined ? null : stored(part);
        },
      ],
      [
        `extractAll(${regExp}, ${group})`,
        s.extractAll(regExp, group),
        (text) =>
          all(text)
            .flatMap((match) => match[group] ?? [])
            .map(stored),
      ],
    ]),
    ...['', "<$1|$$1|$&|$`|$'|$<n>$<m>$9$0$00$01$10$11$a$<$1$"].map(
      (by): Reference => [
        `replace(${regExp}, ${by})`,
        s.replace(regExp, by),
        (text) => stored(text.replace(fresh(), by)),
      ],
    ),
    [`split(${regExp})`, s.split(regExp), (text) => text.split(fresh()).map((piece) => stored(piece ?? ''))],
  ];
}

test('empty matches, flags, groups and halves of surrogate pairs are as in JavaScript', async () => {
  const regExps = [
    ...[/(?:)/g, /(?:)/gu, /(a*)/g, /(a*)/gu, /(.)/g, /^.{3}/s, /(a)|b/g, /(?<n>b)1?/i, /$/gm, /\b/g],
    ...[
      /a/y,
      /[ab]/gy,
      /a(?=(.*))/g,
      /(.)\1/gu,
      /never/g,
      /é+/d,
      /(?:(a)|(b))+/g,
      /(a|ab)(1|b1)?/g,
      /(\w+?)\d{2,3}/g,
      /^(.*) (.*?)$/gm,
      /(?:[^,]){1,600}/g,
      /(\p{L}*)/gv,
    ],
  ];
  expect(await differences([...subjects, ''], regExps.flatMap(referencesFor))).toEqual([]);
});

test('random patterns find what RegExp does, in the kernel and outside it', async () => {
  const chosen = patterns.slice(0, Number(process.env.ORACLE_CASES ?? 120));
  const compiled = chosen.filter(({ source, flags }) => {
    const root = parseRegExp(source, flags);
    return root && compileProgram(root, flags);
  });
  expect(compiled.length).toBeGreaterThan(40);
  expect(chosen.length - compiled.length).toBeGreaterThan(20);
  expect(await differences(texts.slice(0, 60), chosen.flatMap(referencesFor))).toEqual([]);
});

test('texts that take the kernel too many steps, or too deep a stack, go to RegExp', async () => {
  const long = [`${'a'.repeat(300)} ab1`, 'ab'.repeat(300), 'ab1'];
  expect(await differences(long, [/(\w+)1/g, /(a|b)+/g].flatMap(referencesFor))).toEqual([]);
});

test('each row may have its own references in a replacement', async () => {
  const rows = fromRows([
    { s: 'ab', t: '$2$1' },
    { s: 'cd', t: '$1' },
    { s: 'ab', t: null },
  ]);
  expect(await rows.select({ s: s.replace(/(a)(b)/, t) }).toArray()).toEqual([{ s: 'ba' }, { s: 'cd' }, { s: null }]);
});

test('explain shows the regular expression and its group', async () => {
  const plan = await fromRows([{ s: 'a' }])
    .select({ a: s.extract(/(?<id>\d+)/i, 'id'), b: s.replace(/a+/g, 'x') })
    .explain();
  expect(plan).toContain("extract(s, /(?<id>\\d+)/i, group: 'id')");
  expect(plan).toContain("replace(s, /a+/g, 'x')");
});

test.each([
  [() => s.extract('a' as never), /extract\(\) needs a RegExp/],
  [() => s.extract(/(a)/, 2), /no group 2 in \/\(a\)\/\. It has 1 group, and 0 is the whole match/],
  [() => s.extractAll(/(?<year>a)/, 'yaer'), /no group "yaer".*Did you mean "year"/],
  [() => s.extract(/(a)/, 0.5), /no group 0.5/],
  [() => s.replace(/a/, String as never), /replace\(\) needs text as its replacement/],
])('a wrong argument is refused at the call: %#', (call, message) => {
  expect(call).toThrow(message);
});

describe('results far larger than their input', () => {
  const tight = { memory: '4MiB', threads: 1 };

  test.each([
    ['a long replacement', s.replace(/a/g, 'x'.repeat(50)), 2500],
    ['references to the text around a match', s.replace(/a/g, "$`$'"), 2450],
  ])('fit a small budget with %s', async (_, grown, length) => {
    const rows = fromRows(Array.from({ length: 2000 }, (_, row) => ({ s: 'a'.repeat(50), row })));
    expect(await rows.agg({ total: grown.length().sum() }).toArray(tight)).toEqual([{ total: 2000 * length }]);
  });

  test.each([/a/g, /a(?!b)/g])('are refused before they are made, with %s', async (regExp) => {
    const grow = (size: number) =>
      fromRows([{ s: 'a'.repeat(size) }])
        .select({ s: s.replace(regExp, "$'") })
        .toArray(tight);
    await expect(grow(10_000)).rejects.toMatchObject({ code: 'OUT_OF_MEMORY' });
    await expect(grow(70_000)).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' });
  });

  test('are charged for their pieces when those are millions', async () => {
    const rows = fromRows([{ s: 'a'.repeat(120_000) }]).select({ size: s.split(/()()()()()()()()(?!b)/).size() });
    await expect(rows.toArray({ memory: '40MiB' })).rejects.toMatchObject({ code: 'OUT_OF_MEMORY' });
  });

  test('are not assumed of a long text with few matches', async () => {
    const rows = fromRows([{ s: `${'a'.repeat(600_000)}b.` }]).select({ size: s.replace(/b(?!b)/g, "$'").length() });
    expect(await rows.toArray()).toEqual([{ size: 600_002 }]);
  });
});

test('a text without a match is ruled out without backtracking', async () => {
  const text = `${'a'.repeat(60)}!`;
  const slow = /^(a+)+$/;
  const rows = fromRows([{ s: text }]).select({ a: s.extract(slow), b: s.replace(slow, ''), c: s.split(slow) });
  expect(await rows.toArray()).toEqual([{ a: null, b: text, c: [text] }]);
});
