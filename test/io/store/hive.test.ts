import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { formatFolder, inferKeyType, parseFolder, parseKeyValue } from '../../../src/io/store/hive.js';
import { typeName } from '../../../src/types/data-type.js';
import { parseType } from '../../../src/types/type-names.js';

describe('a folder', () => {
  it.each([
    ['k=a%2Fb%3Dc%25d +é', ['k', 'a/b=c%d +é']],
    ['caf%C3%A9=%c3%a9', ['café', 'é']],
    ['k=é 100% %zz %E9', ['k', 'é 100% %zz %E9']],
    ['k=a=b', ['k', 'a=b']],
    ['k=', ['k', '']],
    ['k=__HIVE_DEFAULT_PARTITION__', ['k', null]],
    ['=v', undefined],
    ['plain', undefined],
  ])('%s is %j', (folder, expected) => {
    expect(parseFolder(folder)).toEqual(expected);
  });

  it('is one name that reads back as its key and value', () => {
    const text = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.string(),
      fc.constantFrom('../x', '%41', '__HIVE_DEFAULT_PARTITION__'),
    );
    const property = fc.property(fc.string({ minLength: 1 }), fc.option(text), (key, value) => {
      expect(formatFolder(key, value)).not.toMatch(/[/\\]/);
      expect(parseFolder(formatFolder(key, value))).toEqual([key, value]);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('a key', () => {
  it.each([
    [['0', '-12', null, undefined], 'integer'],
    [['1', '9007199254740993'], 'int64'],
    [['2026-01-31', null], 'date'],
    ...['007', '-0', '+1', '1.0', '1e3', '', 'NULL', '2026-01-31', '9'.repeat(20)].map((odd) => [['1', odd], 'string']),
    [['2026-02-30'], 'string'],
    [[null], 'string'],
  ] as [string[], string][])('with the values %j is %s', (texts, type) => {
    expect(typeName(inferKeyType({ texts }))).toBe(type);
  });

  const parse = (text: string, type: string) => parseKeyValue(text, { type: parseType(type), nullable: true });

  it.each([
    ['007', 'int8', '7'],
    ['True', 'bool', true],
    ['1.5', 'decimal(4,2)', '150'],
    ['0.1', 'float32', String(Math.fround(0.1))],
    ['-inf', 'float64', '-Infinity'],
    ['1970-01-01 00:00:01.5', 'timestamp', '1500000'],
    ['NULL', 'date', null],
    ['NULL', 'string', 'NULL'],
  ])('reads %s as %s', (text, type, expected) => {
    expect(parse(text, type)).toBe(expected);
  });

  it.each([
    ['1.5', 'int32'],
    ['128', 'int8'],
    ['1.005', 'decimal(4,2)'],
    ['0x10', 'float64'],
    ['2026-01-31 09:00:00', 'date'],
  ])('refuses %s as %s', (text, type) => {
    expect(() => parse(text, type)).toThrow(`"${text}" is not a valid ${type}`);
  });
});
