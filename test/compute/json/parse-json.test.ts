import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseJsonColumn } from '../../../src/compute/json/parse-json.js';
import { jsonTarget } from '../../../src/compute/json/target.js';
import { keepsDigits } from '../../../src/compute/text/float-text.js';
import { buildStrings } from '../../../src/io/rows/build-text.js';
import { valuesOf } from '../../../src/io/rows/values.js';
import { variantValues } from '../../../src/io/rows/variant.js';
import { FLOAT64, STRING, VARIANT } from '../../../src/types/data-type.js';
import { testArena } from '../../support/arena.js';
import { jsonValue, mutated, parseByNode } from '../../support/json-texts.js';

const arena = testArena();
const seed = Number(process.env.ORACLE_SEED ?? 1);
const times = Number(process.env.ORACLE_CASES ? 20 : 1);
const ROWS = {} as never;

function parse(texts: readonly string[], slot, types = {}) {
  arena.reset();
  return parseJsonColumn(arena, buildStrings(arena, texts, STRING), jsonTarget(slot, types));
}

function parsedByNode(text: string): { value: unknown } | undefined {
  try {
    return { value: parseByNode(text) };
  } catch {
    return undefined;
  }
}

const variant = { type: VARIANT, nullable: false };
const plain = (value: unknown) =>
  JSON.stringify(value, (_, part) => {
    if (typeof part === 'bigint') return Number(part);
    if (Object.is(part, -0)) return '-0';
    if (typeof part !== 'object' || part === null || Array.isArray(part)) return part;
    return { object: Object.entries(part).sort(([left], [right]) => (left < right ? -1 : 1)) };
  });

describe('the parser agrees with JSON.parse', () => {
  it('on valid text', () =>
    fc.assert(
      fc.property(fc.array(jsonValue(3), { minLength: 1 }), (texts) => {
        const { column, misfit } = parse(texts, variant);
        expect(misfit).toBeUndefined();
        expect(variantValues(arena, column, ROWS).map(plain)).toEqual(texts.map((text) => plain(parseByNode(text))));
      }),
      { seed, numRuns: 200 * times },
    ));

  it('on mutated text', () => {
    let valid = 0;
    const texts = fc.sample(mutated(jsonValue(2)), { seed, numRuns: 3000 * times });
    for (const text of texts) {
      // The next string lies right after this one, and must not be taken for more of it.
      const { column, misfit } = parse([text, '1'], variant);
      const expected = parsedByNode(text);
      if (!expected) expect(misfit, text).toMatchObject({ index: 0, problem: expect.stringMatching(/not valid JSON/) });
      else if (misfit) expect(misfit.problem, text).toMatch(/surrogate|all its digits/);
      else expect(plain(variantValues(arena, column, ROWS)[0]), text).toBe(plain(expected.value));
      valid += Number(expected !== undefined);
    }
    expect(valid / texts.length).toBeGreaterThan(0.1);
    expect(valid / texts.length).toBeLessThan(0.9);
  });
});

describe('floats', () => {
  const numeral = fc
    .tuple(fc.noBias(fc.bigInt(0n, 10n ** 20n)), fc.nat(19), fc.nat(24), fc.boolean())
    .map(([digits, dropped, places, negative]) => {
      const text = String(digits / 10n ** BigInt(dropped)).padStart(places + 1, '0');
      return `${negative ? '-' : ''}${places === 0 ? text : `${text.slice(0, -places)}.${text.slice(-places)}`}`;
    });
  const nearPowersOfTwo = [-9, -1, 0, 1, 20].flatMap((power) =>
    [-2, -1, 0, 1, 2].flatMap((steps) =>
      [16, 17, 19].map((digits) => (2 ** power * (1 + steps / 2 ** 53)).toPrecision(digits)),
    ),
  );
  const numerals = [...fc.sample(numeral, { seed, numRuns: 10_000 * times }), ...nearPowersOfTwo];
  const slot = { type: FLOAT64, nullable: true };

  it('are the nearest doubles', () => {
    const { column } = parse(numerals, slot, { declared: FLOAT64 });
    const values = valuesOf(arena, column, FLOAT64 as never, ROWS);
    expect(numerals.filter((text, row) => !Object.is(values[row], Number(text)))).toEqual([]);
  });

  it('are refused, unless declared, just where a double would lose digits', () => {
    const wrong = numerals
      .slice(-2000 * times)
      .filter((text) => !parse([text], slot).misfit !== keepsDigits(text, Number(text)));
    expect(wrong).toEqual([]);
  });
});
