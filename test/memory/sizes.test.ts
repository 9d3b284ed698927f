import { expect, it } from 'vitest';
import { formatSize, parseSize } from '../../src/memory/sizes.js';

it.each([
  [0, 0],
  [10.9, 10],
  ['512', 512],
  ['2kB', 2000],
  ['256MiB', 2 ** 28],
  [' 1.5 gib ', 1.5 * 2 ** 30],
  ['1GB', 1e9],
  ['64Mi', 2 ** 26],
])('reads %j as %d bytes', (size, bytes) => {
  expect(parseSize(size, 'memory')).toBe(bytes);
});

it.each([-1, Number.NaN, '', 'MiB', '-1MB', '1e6', '12 bytes', null, 5n])('rejects %s, naming the option', (size) => {
  expect(() => parseSize(size as string, 'spill.maxBytes')).toThrow(
    expect.objectContaining({ code: 'INVALID_PLAN', message: expect.stringContaining('spill.maxBytes') }),
  );
});

it('prints sizes in binary units', () => {
  expect([0, 1023, 1536, 2 ** 20, 3.5 * 2 ** 30].map(formatSize)).toEqual([
    '0 B',
    '1023 B',
    '1.5 KiB',
    '1 MiB',
    '3.5 GiB',
  ]);
});
