import fc from 'fast-check';
import { expect, it } from 'vitest';
import { toLiteral } from '../../../src/plan/literals/literals.js';
import { formatScalar, toScalar } from '../../../src/plan/literals/scalars.js';
import { parseType } from '../../../src/types/type-names.js';
import { failure } from '../plans.js';

const UUID = '123e4567-e89b-12d3-a456-426614174000';
const preciseDate = Object.assign(new Date(0), { epochNanoseconds: 123n });

it.each<[string, unknown, unknown, string]>([
  ['int32', null, null, 'NULL'],
  ['bool', true, true, 'TRUE'],
  ['int8', -128, '-128', '-128'],
  ['int64', 2 ** 62, '4611686018427387904', '4611686018427387904'],
  ['uint64', 2n ** 64n - 1n, '18446744073709551615', '18446744073709551615'],
  ['decimal(12,2)', -0.05, '-5', '-0.05'],
  ['decimal(12,2)', '1.5e3', '150000', '1500.00'],
  ['decimal(38,0)', 1e23, `1${'0'.repeat(23)}`, `1${'0'.repeat(23)}`],
  ['float64', -0, '-0', '-0'],
  ['float32', Number.NaN, 'NaN', 'NaN'],
  ['float16', 65504, '65504', '65504'],
  ['string', 'it\'s "a"\n\u001b', 'it\'s "a"\n\u001b', `'it''s "a"\\n\\u001b'`],
  ['binary', Uint8Array.of(0, 255), '00ff', "X'00ff'"],
  ['uuid', UUID.toUpperCase(), UUID.replaceAll('-', ''), `UUID '${UUID}'`],
  ['date', '1969-12-31', '-1', "DATE '1969-12-31'"],
  ['date', '0001-01-01', '-719162', "DATE '0001-01-01'"],
  ['date', '+5881580-07-11', '2147483647', "DATE '+5881580-07-11'"],
  ['time', '09:30:00.250', '34200250000', "TIME '09:30:00.25'"],
  ['timestamp(ms)', '1970-01-01 00:59:59.999+01:00', '-1', "TIMESTAMP '1969-12-31T23:59:59.999Z'"],
  ['timestamp(ns,local)', preciseDate, '123', "TIMESTAMP '1970-01-01T00:00:00.000000123'"],
])('stores and shows %s (%#)', (name, value, scalar, text) => {
  const type = parseType(name);
  expect(toScalar(toLiteral(value), type)).toBe(scalar);
  expect(formatScalar(toScalar(toLiteral(value), type), type)).toBe(text);
});

it.each<[string, unknown, string]>([
  ['int8', 128, 'out of range'],
  ['int32', 1.5, 'rounded'],
  ['int32', '1', 'another kind of value'],
  ['float32', 0.1, 'rounded'],
  ['float64', 2n ** 53n + 1n, 'rounded'],
  ['decimal(38,20)', 0.1 + 0.2, 'over 15 significant digits'],
  ['decimal(12,2)', '1e999999999', 'not a number'],
  ['date', '2026-02-29', 'not a valid date'],
  ['date', '2026-13-01', 'not a valid date'],
  ['timestamp', '2026-01-01T24:00', 'not a valid date'],
  ['timestamp', new Date(Number.NaN), 'invalid Date'],
  ['time', '9:30', 'not a valid time'],
  ['uuid', 'abc', 'not a UUID'],
  ['string', '\ud800', 'surrogate'],
  ['string', undefined, 'Cannot use undefined'],
])('refuses what %s cannot hold (%#)', (name, value, reason) => {
  expect(() => toScalar(toLiteral(value), parseType(name))).toThrow(failure(reason));
});

it("reads every Date's ISO text, and its own, as the same instant", () => {
  const type = parseType('timestamp(ms)');
  const sameInstant = fc.property(fc.date({ noInvalidDate: true }), (date) => {
    const scalar = String(date.getTime());
    expect(toScalar(toLiteral(date.toISOString()), type)).toBe(scalar);
    expect(toScalar(toLiteral(formatScalar(scalar, type).split("'")[1]), type)).toBe(scalar);
  });
  fc.assert(sameInstant, { seed: 1, numRuns: 500 });
});
