import { describe, expect, test } from 'vitest';
import { columnOfScalars } from '../../../src/compute/column/scalars.js';
import { Evaluator } from '../../../src/compute/expression/evaluator.js';
import { slicerOf } from '../../../src/compute/expression/slicer.js';
import { buildAutomaton } from '../../../src/compute/regexp/automaton.js';
import { parseRegExp, requiredText } from '../../../src/compute/regexp/syntax.js';
import { col, fromRows } from '../../../src/index.js';
import { bindExpression } from '../../../src/plan/binder/expressions/bind-expression.js';
import { rowScope } from '../../../src/plan/binder/expressions/scope.js';
import { STRING } from '../../../src/types/data-type.js';
import { testArena } from '../../support/arena.js';
import { SETTINGS } from '../../support/settings.js';
import { patterns, texts } from './random-patterns.js';

async function disagreements(regExps: readonly RegExp[], settings: object): Promise<string[]> {
  const rows = await fromRows(texts.map((text) => ({ text })))
    .select(Object.fromEntries(regExps.map((regExp, index) => [`m${index}`, col('text').matches(regExp)])))
    .toArray(settings);
  return regExps.flatMap((regExp, index) => {
    const wrong = texts.find(
      (text, row) => rows[row]![`m${index}`] !== (text === null ? null : new RegExp(regExp).test(text)),
    );
    return wrong === undefined ? [] : `${regExp} in ${JSON.stringify(wrong)}`;
  });
}

test('random patterns match as RegExp does, with an automaton and without', async () => {
  const withAutomaton = patterns.filter(({ source, flags }) => {
    const root = parseRegExp(source, flags);
    return root && buildAutomaton(root, flags);
  });
  expect(withAutomaton.length).toBeGreaterThan(250);
  expect(patterns.length - withAutomaton.length).toBeGreaterThan(60);
  expect(await disagreements(patterns, { threads: 1 })).toEqual([]);
});

test.each(Object.entries(SETTINGS))('patterns match as RegExp does with %s', async (_, settings) => {
  expect(await disagreements([/ab+$/, /^\w+ /, /é.?a|0/, /(a)b\1/], settings)).toEqual([]);
});

test('patterns too large for an automaton match as RegExp does', async () => {
  const large = [/a[ab]{9}0|b/, /a{1,500}b/, /(?:){99999}b/, new RegExp(`${'a|'.repeat(1500)}b`)];
  expect(await disagreements(large, {})).toEqual([]);
});

test.each([/[а-я]+[xy]/, /.*a.*b/])(
  '%s gets fewer texts at a time while its automaton leaves them undecided',
  (regExp) => {
    const arena = testArena();
    const schema = [{ name: 'text', type: STRING, nullable: false }];
    const node = bindExpression(col('text').matches(regExp).node, rowScope(schema));
    const length = 4000;
    using evaluator = new Evaluator(arena.account, schema);
    function isCut(text: string): boolean {
      const column = columnOfScalars(arena, STRING, new Array(length).fill(text.padEnd(100)));
      const slices = [...slicerOf(node).slices(arena, length, () => column, { rows: length, bytes: 2 ** 23 })];
      evaluator.over(arena, { length, columns: [column] }).evaluate(node);
      return slices.length > 1;
    }
    expect(['я’ab', 'я’ab', 'ab', 'ab', 'я’ab', 'я’ab'].map(isCut)).toEqual([true, true, true, false, false, true]);
  },
);

describe('the text that every match must hold', () => {
  test.each([
    [/campaign=c\d{3}$/, 'campaign=c'],
    [/a\.b(?:long part)+c?/, 'long part'],
    [/colou?r/, 'colo'],
    [/(?!never)yes(maybe so)?/, 'yes'],
    [/one|other/, ''],
    [/word/i, ''],
  ])('of %s is "%s"', ({ source, flags }, text) => {
    expect(requiredText(parseRegExp(source, flags)!)).toBe(text);
  });
});
