// Plain values are read where they lie, by kernels of their own. One value in another form sends its whole batch the
// general way, and both ways must agree.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { scanCsv } from '../../../src/index.js';

const two = (most: number) => fc.nat(most).map((value) => String(value).padStart(2, '0'));
const digits = fc.stringMatching(/^[0-9]{1,19}$/);
const sign = fc.constantFrom('', '', '-');
const joined = (...parts: fc.Arbitrary<string>[]) => fc.tuple(...parts).map((texts) => texts.join(''));
const one = (...texts: string[]) => fc.constantFrom(...texts);
const date = one('2026-02-28', '2026-02-28', '2026-02-28', '2024-02-29', '2026-02-29', '1969-12-31', '0001-01-01');
const clock = joined(
  two(25),
  one(':', ':', ':', ':', ';'),
  two(61),
  one(':'),
  two(61),
  one('', '', '', '.5', '.1234567', 'Z', '+01:30'),
);

it.each([
  ['int64', joined(sign, digits), '+1'],
  ['integer', joined(sign, digits, one('', '', '', '.0', 'x')), '+1'],
  ['float64', joined(sign, digits, one('', '.', '.', '.', 'e-'), fc.stringMatching(/^[0-9]{0,9}$/)), '+1'],
  ['date', joined(date, one('', '', '', ' 00:00:00', 'T01:00')), '2026/1/1'],
  ['timestamp', joined(date, one('T', ' ', ' '), clock), '2026/1/1'],
  ['timestamp(ms,local)', joined(date, one('T', ' ', ' '), clock), '2026/1/1'],
  ['bool', one('true', 'FALSE', 'True', 'truer', 'fals', 't', ''), 'yes'],
])('reads %s alike in both ways', async (type, text, unusual) => {
  let valid = 0;
  const read = async (rows: string[]) => {
    const csv = Buffer.from(rows.map((row) => `${row},x\n`).join(''));
    const options = { header: false, schema: { value: type as 'string' }, onInvalid: 'skip' } as const;
    return (await scanCsv(csv, options).toArray()).map(({ value }) => value);
  };
  const property = fc.asyncProperty(fc.array(text, { minLength: 20, maxLength: 40 }), async (texts) => {
    // An invalid row ends a batch, so these are read in pairs.
    const plain = await read(texts.flatMap((text, index) => (index % 2 ? [text, '?'] : [text])));
    const general = await read(texts.flatMap((text) => [unusual, text, unusual]));
    const [filler] = await read([unusual]);
    const others = (values: unknown[]) => values.filter((value) => String(value) !== String(filler));
    expect(others(plain)).toEqual(others(general));
    valid += plain.length;
  });
  await fc.assert(property, { seed: 1, numRuns: 12 });
  expect(valid).toBeGreaterThan(50);
});
