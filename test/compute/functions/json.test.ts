import { Readable } from 'node:stream';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { col, concat, fromRows, list, lit, range, scanNdjson, when } from '../../../src/index.js';
import { SETTINGS, tuned } from '../../support/settings.js';
import { expectAgreement, tableOf } from './agreement.js';

const text = col('text');
const textsOf = (texts: readonly (string | null)[]) =>
  fromRows(
    texts.map((text, id) => ({ id, text })),
    { schema: { id: 'int32', text: 'string' } },
  );

test('parsing agrees with DuckDB', async () => {
  const documents = await tableOf(
    'documents',
    String.raw`select
       case range % 10 when 0 then null when 1 then 'null' when 2 then ' { } ' else json_object(
         'extra', [{deep: [range]}], 'id', range * 100000000000000000 // 7, 'price', nullif(range % 7, 3) * 0.25,
         'user', if(range % 4 = 0, null, {name: ['é', '日本 "x"', '', null][range % 5 + 1], ok: range % 3 = 0}),
         'tags', ['a\b', null, '😀'][1:range % 4], 'day', date '2026-01-01' + range::integer)::varchar end as text,
       if(range % 3 = 0, text[:-2], text) as torn,
       ['[1, 2]', '[]', null, '[3, null]'][range % 4 + 1] as few
     from range(80)`,
  );
  const schema = { id: 'int64', price: 'float64', user: { name: 'string', ok: 'bool' }, tags: ['string'], day: 'date' };
  const shape = `'{"id":"bigint","price":"double","user":{"name":"text","ok":"bool"},"tags":["text"],"day":"date"}'`;
  const [typed, variant] = [text.parseJson(schema), text.parseJson()];
  await expectAgreement('documents', documents, {
    ...Object.fromEntries(
      ['id', 'price', 'tags', 'day'].flatMap((name) => [
        [`from_json(text, ${shape}).${name}`, typed.field(name)],
        [`from_json(try_cast(torn as json), ${shape}).${name}`, col('torn').tryParseJson(schema).field(name)],
      ]),
    ),
    [`to_json(from_json(text, ${shape}).user)::varchar`]: typed.field('user').toJson(),
    [`from_json(text, ${shape}) is null`]: typed.isNull(),
    "text ->> '$.user.name'": variant.field('user').field('name').cast('string'),
    "text ->> '$.tags[0]'": variant.field('tags').get(0).cast('string'),
    "(text ->> 'id')::bigint": variant.field('id').cast('int64'),
    "text ->> 'extra'": variant.field('extra').toJson(),
    "try_cast(torn as json) ->> 'day'": col('torn').tryParseJson().field('day').cast('string'),
    'from_json(few, \'["int"]\')': col('few').parseJson(['int32']),
    'json(few)::varchar': col('few').parseJson().toJson(),
    "'[1, 2]' ->> 1": lit('[1, 2]').parseJson().get(1).cast('string'),
    'json(\'{"é": 1}\')::varchar': lit('{"é": 1}').parseJson().toJson(),
  });
});

test('a variant of only the keys that are used has the same values there as a whole one', async () => {
  const key = fc.constantFrom('"a"', '"\\u0061"', '"b"', '"é"', '""', '"\\\\"');
  const { value } = fc.letrec<{ value: string }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom('null', '1', '1.5e-130', '"é"', '[{"a": 1}]', `"${'x'.repeat(300)}"`),
      {
        weight: 4,
        arbitrary: fc
          .array(fc.tuple(key, tie('value')), { maxLength: 5 })
          .map((members) => `{${members.map((member) => member.join(': ')).join(', ')}}`),
      },
    ),
  }));
  const texts = fc.sample(value, { seed: 1, numRuns: 300 });
  const lines = Buffer.from(texts.map((text) => `{"parsed": ${text}}\n`).join(''));
  const parsed = col('parsed');
  const parts = {
    nested: parsed.field('a').field('b').toJson(),
    within: parsed.field('é').field('').field('a').toJson(),
    whole: parsed.field('é').toJson(),
    escaped: parsed.field('\\').get(0).toJson(),
    isAbsent: parsed.field('').field('b').isNull(),
  };
  const fromText = textsOf(texts).select({ parsed: text.parseJson() }).select(parts);
  const expected = await fromText.toArray(tuned({}, { optimize: false }));
  expect(await fromText.explain()).toContain('parseJson(text, keys: [a.b, ');
  expect(await fromText.toArray()).toEqual(expected);
  expect(
    await scanNdjson(Readable.from([lines]), { schema: { parsed: 'variant' } })
      .select(parts)
      .toArray(),
  ).toEqual(expected);
});

describe('text that fails', () => {
  const DEEP = `${'['.repeat(130)}1.5e-130${']'.repeat(130)}`;
  /** For each type, values that fit it and values that do not. */
  const SAMPLES: Record<string, [fitting: string[], failing: string[]]> = {
    int8: [
      ['1', '"-2"', '3.0', 'true'],
      ['300', '1.5', '"x"', '[]'],
    ],
    'decimal(4,1)': [
      ['1.5', '"2"', '1e2'],
      ['1.25', '1000', '{}'],
    ],
    float32: [
      ['0.5', '"NaN"', '"2"'],
      ['1e300', '"x"'],
    ],
    bool: [
      ['true', '"no"', '0'],
      ['"maybe"', '[true]'],
    ],
    string: [['"é"', '{"a": 1}', '"\\ud83d\\ude00"'], ['"\\ud83d"']],
    binary: [
      ['"00ff"', '""'],
      ['"abc"', '"zz"', '1'],
    ],
    interval: [['"P1D"', '"PT2H"'], ['"soon"']],
    date: [
      ['"2026-01-02"', '"2026/1/2"'],
      ['"2026-13-01"', '"2026-01-02T03:04"', '5'],
    ],
    variant: [
      ['{"b": [1], "a": 1.25e-140}', '9.5e-150'],
      ['[0.12345678901234567890123, 1.5e-160]', DEEP, '{"\\ud83d": 1}'],
    ],
    'list<struct<a: list<int8>>>': [
      ['[]', '[{"a": [1, 2]}, null, {}]'],
      ['[{"a": [1, 2.5]}]', '[{"a": [7]}, {"a": [8, ]', '[1]'],
    ],
    'map<int8, int8>': [
      ['{"1": 2, "1": 3}', '{}'],
      ['{"x": 1}', '{"1": "x"}', '{"1": 2'],
    ],
  };

  test.each(Object.entries(SAMPLES))(
    'gives null, and leaves the other rows of %s alone',
    async (type, [fitting, failing]) => {
      const schema = { before: ['int8'], value: type };
      const wrap = (value: string): string => `{"before": [1], "value": ${value}}`;
      const good = await textsOf(fitting.map(wrap))
        .select({ value: text.parseJson(schema) })
        .toArray();
      const choices = [...fitting.map(wrap), ...failing.map(wrap), '', '{"before": [1, 2], "value"', '{} x', null];
      const picks = fc.sample(fc.nat(choices.length - 1), { seed: 1, numRuns: 150 });
      const parsed = textsOf(picks.map((pick) => choices[pick]!)).select({ value: text.tryParseJson(schema) });
      for (const options of [{}, tuned({ threads: 1 }, { batchRows: 11 })])
        expect(await parsed.toArray(options)).toEqual(picks.map((pick) => good[pick] ?? { value: null }));
      for (const value of failing) {
        const strict = textsOf([wrap(fitting[0]!), wrap(value)]).select({ value: text.parseJson(schema) });
        await expect(strict.toArray(), value).rejects.toMatchObject({ code: 'INVALID_VALUE' });
      }
    },
  );

  test.each([
    [
      '{"a": 1,}',
      undefined,
      /^parseJson\(text\): '{"a": 1,}' is not valid JSON\. It goes wrong at "}"\. JSON has no comma .* Use tryParseJson/,
    ],
    ['', undefined, /'' is not valid JSON\. It ends too soon\./],
    ['oops', 'string', /'oops' is not valid JSON\. Use tryParseJson/],
    ['['.repeat(600), undefined, /nested over 512 levels deep/],
    [
      '{"a": [1, "x"]}',
      { a: ['int32'] },
      /, field "a", item 1: "x" does not fit int32\. Pass parseJson a type that holds it, or use tryParseJson/,
    ],
    ['{}', { a: 'int32!' }, /, field "a": there is no value, but it cannot be null\./],
    ['null', 'int32!', /there is no value/],
    ['[]', { a: 'int32' }, /an array does not fit a struct/],
  ])('is named in the error: %s', async (bad, schema, message) => {
    await expect(
      textsOf([null, bad])
        .select({ value: text.parseJson(schema) })
        .toArray(),
    ).rejects.toThrow(message);
  });

  test('fails the run only in a row whose result is used', async () => {
    const source = textsOf(['{"a": 1, "b": 2}', 'bad', '{"a": 3, "b": 4}', null]);
    const [id, parsed] = [col('id'), text.parseJson()];
    const guarded = when(id.eq(0), parsed.field('a').toJson()).when(id.gt(1), parsed.field('b').toJson());
    for (const options of Object.values(SETTINGS)) {
      const values = await source.select({ guarded }).toArray(options);
      expect(values.map((row) => row.guarded)).toEqual(['1', null, '4', null]);
    }
    const unguarded = when(id.eq(0), parsed.field('a')).otherwise(parsed.field('b'));
    await expect(source.select({ unguarded }).toArray()).rejects.toThrow(/'bad' is not valid JSON/);
  });
});

test('results that dwarf their text stay in a small budget', async () => {
  const rows = textsOf(new Array(600).fill(null));
  const objects = concat('[', '{},'.repeat(200), '{"a": ', col('id'), '}]');
  const parsed = objects.parseJson([{ a: 'int64', b: 'string', c: 'float64', d: 'string' }]);
  const totals = rows.agg({ items: parsed.size().sum(), bytes: parsed.toJson().length().max() });
  const item = '{"a":null,"b":null,"c":null,"d":null},'.length;
  expect(await totals.toArray({ threads: 1, memory: '4MiB' })).toEqual([{ items: 600 * 201, bytes: 201 * item }]);
});

test('arrays of objects that lack most of their fields stay in a small budget', async () => {
  const wide = Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`f${index}`, 'int64']));
  const sparse = textsOf(new Array(1000).fill(`[${new Array(20).fill('{"f1": 1}')}]`));
  const totals = sparse.agg({ items: text.parseJson([wide]).size().sum() });
  expect(await totals.toArray({ threads: 1, memory: '4MiB' })).toEqual([{ items: 20_000 }]);
});

test('a wrong schema or operand is refused before the run', async () => {
  expect(() => text.parseJson({ a: { b: 'int' } })).toThrow(/field "b".*No type "int"/);
  expect(() => text.tryParseJson({})).toThrow(/at least one field/);
  const numbers = textsOf([]).select({ value: col('id').parseJson() });
  await expect(numbers.toArray()).rejects.toThrow(/parseJson\(\) needs text, but got id/);
});

test('a filter on a parsed column does not parse it again', async () => {
  const plan = await textsOf(['{"a": 1}'])
    .derive({ parsed: text.tryParseJson({ a: 'int32' }) })
    .filter(col('parsed').field('a').eq(1))
    .explain();
  expect(plan.match(/tryParseJson\(text, struct<a: int32>\)/g)).toHaveLength(1);
});

test('tryParseJson is null for the same rows, whichever keys are used', async () => {
  const texts = ['{"a":1,"b":"cut \\ud83d"}', '{"a":1,"b":1e999}', '{"a":1,"b":2}'].map((text) => ({ text }));
  const parsed = fromRows(texts).derive({ json: col('text').tryParseJson() });
  const accepted = parsed.filter(col('json').field('a').isNotNull());
  expect([await accepted.count(), (await accepted.toArray()).length]).toEqual([1, 1]);
  expect(await parsed.filter(col('json').isNull()).count()).toBe(2);
});

test('join puts commas between items by default, and stringAgg needs no more room than its text', async () => {
  expect(
    await range(0, 1)
      .select({ text: list(1, 2).join() })
      .toArray(),
  ).toEqual([{ text: '1,2' }]);
  const digits = range(0, 500_000).agg({ length: col('id').mod(2).stringAgg('').length() });
  expect(await digits.toArray({ memory: '16MiB' })).toEqual([{ length: 500_000 }]);
});
