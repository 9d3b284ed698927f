import { describe, expect, it } from 'vitest';
import { fromRows, range } from '../../../src/index.js';
import { SETTINGS } from '../../support/settings.js';

async function collect(chunks) {
  const all = [];
  for await (const chunk of chunks) all.push(chunk);
  return all;
}

describe('chunks', () => {
  it.each(Object.entries(SETTINGS))('gives arrays of the size, and a shorter last one: %s', async (_, options) => {
    for (const [rows, size, lengths] of [
      [0, 5, []],
      [3, 1, [1, 1, 1]],
      [3000, 1500, [1500, 1500]],
      [2001, 1000, [1000, 1000, 1]],
      [10, 1e9, [10]],
    ]) {
      const chunks = range(0, rows).chunks(size, options);
      const all = await collect(chunks);
      expect(all.map((chunk) => chunk.length)).toEqual(lengths);
      expect(all.flat()).toEqual(await range(0, rows).toArray());
      expect(await collect(chunks)).toEqual(all);
    }
  });

  it('closes the source when the loop is left', async () => {
    let closed = false;
    function* endless() {
      try {
        for (let id = 0; ; id++) yield { id };
      } finally {
        closed = true;
      }
    }
    for await (const _ of fromRows(endless()).chunks(10)) break;
    expect(closed).toBe(true);
  });

  it.each([0, 1.5, '10', undefined])('refuses the size %s', (size) => {
    expect(() => range(0, 1).chunks(size)).toThrow(/chunks\(\) needs/);
  });
});
