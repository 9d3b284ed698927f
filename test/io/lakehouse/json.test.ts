import { describe, expect, it } from 'vitest';
import { parseJson, stringifyJson } from '../../../src/io/lakehouse/json.js';

const corrupt = expect.objectContaining({ code: 'CORRUPT_DATA', message: expect.not.stringContaining('secret') });

describe('lossless JSON', () => {
  it('keeps every digit of an integer, and uses a bigint only where a number would round', () => {
    const text = '[9007199254740991,9007199254740992,-9223372036854775808,0.1234567890123456,1e+30,"1234567890123456"]';
    const values = [2 ** 53 - 1, 2n ** 53n, -(2n ** 63n), 0.1234567890123456, 1e30, '1234567890123456'];
    expect(parseJson(text)).toEqual(values);
    expect(stringifyJson(values)).toBe(text);
  });

  // A long number selects the lossless parser.
  describe.each(['1', '12345678901234567'])('beside the number %s', (number) => {
    it('takes __proto__ as a key, and the last of two equal keys', () => {
      const value = parseJson(`{"__proto__":{"a":${number}},"b":1,"b":2}`);
      expect(Object.getPrototypeOf(value)).toBe(Object.prototype);
      expect(stringifyJson(value)).toBe(`{"__proto__":{"a":${number}},"b":2}`);
    });

    it('refuses bad and deeply nested text without quoting it', () => {
      const nested = [600, 100_000].map((depth) => `${'['.repeat(depth)}${number}${']'.repeat(depth)}`);
      for (const text of [`[${number},secret]`, `[${number}`, '9'.repeat(2000), '', ...nested])
        expect(() => parseJson(text)).toThrow(corrupt);
    });
  });
});
