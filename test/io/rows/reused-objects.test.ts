import { describe, expect, it } from 'vitest';
import { fromRows, PreciseDate, range } from '../../../src/index.js';

/** More than a sample. */
const ROWS = 4200;
const ids = Array.from({ length: ROWS }, (_, id) => id);

class Point {
  x = 0;
}

const expected = (id: number) => ({
  point: { x: id },
  deep: { items: [{ at: new Date(id) }] },
  map: new Map([['k', [id]]]),
  at: new Date(id),
  precise: new PreciseDate(BigInt(id) * 1_000_000n + 1000n),
  bytes: Uint8Array.of(id % 256),
  buffer: Uint8Array.of(id % 251),
  any: { x: id },
});

/** Gives the same objects every time, with other values in them. */
function reuser() {
  const row = { ...expected(0), point: new Point(), buffer: Buffer.alloc(1) };
  return (id: number) => {
    row.point.x = row.any.x = row.map.get('k')![0] = id;
    for (const date of [row.at, row.precise, row.deep.items[0]!.at]) date.setTime(id);
    [row.bytes[0], row.buffer[0]] = [id % 256, id % 251];
    return row;
  };
}

const schema = { any: 'variant' } as const;
const asText = (rows: object[]) =>
  JSON.stringify(rows, (_, value) => (value instanceof Map || value instanceof Uint8Array ? [...value] : value));
const EXPECTED = asText(ids.map(expected));

describe('a source that reuses the objects in its rows', () => {
  function* rows() {
    const rowOf = reuser();
    for (const id of ids) yield rowOf(id);
  }

  it('may be synchronous', async () => expect(asText(await fromRows(rows(), { schema }).toArray())).toBe(EXPECTED));

  it('may be asynchronous, and have its schema asked for first', async () => {
    async function* later() {
      yield* rows();
    }
    const pipeline = fromRows(later(), { schema });
    await pipeline.schema();
    expect(asText(await pipeline.toArray())).toBe(EXPECTED);
  });

  it('has its types inferred from each value as it was', async () => {
    function* growing() {
      const tags: string[] = ['a'];
      yield { tags };
      tags.pop();
      yield { tags };
    }
    expect(await fromRows(growing()).toArray()).toEqual([{ tags: ['a'] }, { tags: [] }]);
  });

  it('keeps a key named __proto__', async () => {
    const text = '[{"a":{"__proto__":{"x":1}}}]';
    expect(JSON.stringify(await fromRows(new Set<object>(JSON.parse(text))).toArray())).toBe(text);
  });

  it('is still refused an object that contains itself, or that no column holds', async () => {
    const loop: Record<string, unknown> = {};
    loop.left = loop.right = loop;
    await expect(fromRows(new Set([{ loop }])).count()).rejects.toThrow(/contain itself/);
    await expect(fromRows(new Set([{ a: { b: new Set([1]) } }])).count()).rejects.toThrow(/an instance of Set/);
  });
});

it.each([1, 4])('a callback may reuse the objects in its results, with a concurrency of %i', async (concurrency) => {
  const rowOf = reuser();
  const mapped = range(0, ROWS).mapRows(({ id }) => rowOf(id), { schema, concurrency });
  expect(asText(await mapped.toArray())).toBe(EXPECTED);
});
