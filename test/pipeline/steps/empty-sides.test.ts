import { describe, expect, it } from 'vitest';
import { col, from, fromRows, range, scanCsv, scanNdjson } from '../../../src/index.js';

const ids = fromRows([{ id: 1 }]);
const none = range(0, 0);
const PADDED = [{ id: 1, name: null }];
const REFUSAL = { code: 'INVALID_PLAN', message: expect.stringContaining('has no rows to show its columns') };

describe.each([
  ['an array', fromRows([])],
  ['a stream of batches', from([])],
  ['a file', scanNdjson(new Uint8Array())],
  ['mapRows', none.mapRows(({ id }) => ({ id, name: 'x' }))],
  ['deriveRows', none.deriveRows(() => ({ name: 'x' }))],
  [
    'steps over an array',
    fromRows([])
      .derive({ id: col('key').cast('int32') })
      .drop('key'),
  ],
  ['an inner join with an array', ids.join(fromRows([]), { on: 'id' })],
])('%s without rows or a schema', (_, empty) => {
  it('is refused where an outer join would lose its columns', async () => {
    await expect(ids.join(empty, { on: 'id', type: 'left' }).toArray()).rejects.toMatchObject(REFUSAL);
    await expect(empty.join(ids, { on: 'id', type: 'right' }).toArray()).rejects.toMatchObject(REFUSAL);
    await expect(ids.join(empty, { on: 'id', type: 'full' }).toArray()).rejects.toMatchObject(REFUSAL);
    await expect(ids.joinAsOf(empty, { on: 'id' }).toArray()).rejects.toMatchObject(REFUSAL);
  });

  it('gives nulls for the columns that select names, before or after the join', async () => {
    const options = { on: 'id', type: 'left' } as const;
    expect(await ids.join(empty.select('id', 'name'), options).toArray()).toEqual(PADDED);
    expect(await ids.join(empty, options).select('id', 'name').toArray()).toEqual(PADDED);
  });

  it('is accepted where no row would lack its columns', async () => {
    expect(await ids.join(empty, { on: 'id', type: 'left' }).count()).toBe(1);
    expect(await ids.join(empty, { on: 'id', type: 'anti' }).toArray()).toEqual([{ id: 1 }]);
    expect(await ids.join(empty, { on: 'id' }).toArray()).toEqual([]);
    expect(await empty.join(ids, { on: 'id', type: 'left' }).toArray()).toEqual([]);
    expect(await empty.join(from([]), { on: 'id', type: 'full' }).toArray()).toEqual([]);
  });
});

it.each([
  ['an array with a schema', fromRows([], { schema: { id: 'int32', name: 'string' } })],
  ['a callback with a schema', none.deriveRows(() => ({ name: 'x' }), { schema: { name: 'string' } })],
  ['a CSV header', scanCsv(new TextEncoder().encode('id,name\n'))],
])('%s keeps its columns without rows', async (_, empty) => {
  expect(await ids.join(empty, { on: 'id', type: 'left' }).toArray()).toEqual(PADDED);
  expect(await ids.union(empty).toArray()).toEqual(PADDED);
});

it('lets steps name the columns that the schema of an empty array leaves out', async () => {
  const empty = fromRows([], { schema: { id: 'int32' } });
  expect(await empty.filter(col('name').eq('x')).toArray()).toEqual([]);
  expect(await ids.union(empty).select('id', 'name').toArray()).toEqual(PADDED);
});

it("does not give an empty target the source's columns that a merge reads", async () => {
  const merged = fromRows([], { schema: { id: 'int32', qty: 'int32' } }).merge(fromRows([{ id: 1, delta: 2 }]), {
    on: 'id',
    matched: [{ update: { qty: col('qty').add(col('delta')) } }],
    notMatched: [{ insert: { id: col('id'), qty: col('delta') } }],
  });
  expect(await merged.toArray()).toEqual([{ id: 1, qty: 2 }]);
});
