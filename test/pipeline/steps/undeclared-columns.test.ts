import { Field, Int32, Schema, tableFromArrays, tableToIPC } from 'apache-arrow';
import { describe, expect, it } from 'vitest';
import { col, fromRows, range, scanArrow, scanCsv, scanNdjson } from '../../../src/index.js';

const bytes = (text: string) => new TextEncoder().encode(text);
const schema = { id: 'int32' } as const;
const csv = (text = 'id,name\n1,order\n') => scanCsv(bytes(text), { schema });
const typed = fromRows([{ id: 1, name: 42 }]);
const JOINED = [{ id: 1, name_undeclared: 'order', name: 42 }];

describe.each([
  ['CSV', csv()],
  ['NDJSON', scanNdjson(bytes('{"id":1,"name":"order"}\n'), { schema })],
  ['Arrow', scanArrow(tableToIPC(tableFromArrays({ id: Int32Array.of(1), name: ['order'] })), { schema })],
])('an undeclared column of %s', (_, partial) => {
  it.each(['inner', 'left', 'right', 'full'] as const)('gives up its name in a %s join', async (type) => {
    expect(await partial.join(typed, { on: 'id', type }).toArray()).toEqual(JOINED);
  });

  it('gives up its name in cross and as-of joins', async () => {
    expect(await partial.join(typed.drop('id'), { type: 'cross' }).toArray()).toEqual(JOINED);
    expect(await partial.joinAsOf(typed, { on: 'id' }).toArray()).toEqual(JOINED);
  });

  it('keeps its name where nothing else needs it', async () => {
    expect(await partial.join(typed, { on: 'id', type: 'semi' }).toArray()).toEqual([{ id: 1, name: 'order' }]);
    expect(await partial.join(partial, { on: 'id' }).toArray()).toEqual([
      { id: 1, name: 'order', name_right: 'order' },
    ]);
    expect(await typed.join(partial, { on: 'id' }).toArray()).toEqual([{ id: 1, name: 42, name_right: 'order' }]);
  });
});

it.each([
  ['filter, sort, limit and sample', csv().filter(col('name').neq('')).sort('id').limit(5).sample(1)],
  ['derive, rename and drop', csv().derive({ a: 1 }).rename({ a: 'b' }).drop('b')],
  ['distinct', csv().distinct('id')],
  ['isIn', csv().filter((c) => c.id.isIn(range(0, 5)))],
  ['a join, from the left', csv().join(range(0, 5), { on: 'id' })],
  ['a join, from the right', range(0, 5).join(csv(), { on: 'id' })],
  ['a semi join', csv().join(typed, { on: 'id', type: 'semi' })],
  ['a union', csv().union(range(5, 6))],
  ['a merge', csv().merge(range(5, 6), { on: 'id', matched: [{ delete: true }] })],
  ['filterRows', csv().filterRows(() => true)],
  ['deriveRows', csv().deriveRows(({ id }) => ({ id }), { columns: ['id'] })],
  ['mapRows', csv().mapRows((row) => ({ ...row }))],
])('stays undeclared through %s', async (_, left) => {
  const joined = left.join(typed, { on: 'id' });
  expect(await joined.toArray()).toEqual(JOINED);
  expect(await joined.select('name_undeclared').toArray()).toEqual([{ name_undeclared: 'order' }]);
});

it.each([
  ['derive', csv().derive({ name: 'new' })],
  ['select', csv().select({ id: col('id'), name: 'new' })],
  ['deriveRows', csv().deriveRows(() => ({ name: 'new' }))],
  ['mapRows', csv().mapRows(({ id }) => ({ id, name: 'new' }))],
  ['an Arrow schema', scanCsv(bytes('id,name\n1,new\n'), { schema: new Schema([new Field('id', new Int32(), true)]) })],
])('is like any other column after %s', async (_, left) => {
  expect(await left.join(typed, { on: 'id' }).toArray()).toEqual([{ id: 1, name: 'new', name_right: 42 }]);
});

it('counts as declared where the program shows that it knows of it', async () => {
  const both = [{ id: 1, name: 'order', name_right: 42 }];
  expect(await csv().join(typed, { on: 'id' }).select('id', 'name', 'name_right').toArray()).toEqual(both);
  const where = (left) => left.name.eq('order');
  expect(await csv().join(typed, { on: 'id', where }).toArray()).toEqual(both);
});

it("leaves the suffixed name to a later join's column", async () => {
  const twice = csv()
    .join(typed, { on: 'id' })
    .join(fromRows([{ id: 1, name: true }]), { on: 'id' });
  expect(await twice.select('name', 'name_right').toArray()).toEqual([{ name: 42, name_right: true }]);
});

it('gives up a suffixed name, on either side', async () => {
  const suffixed = csv('id,name_right\n1,order\n').derive({ name: true });
  const expected = { id: 1, name_right_undeclared: 'order' };
  expect(await suffixed.join(typed, { on: 'id' }).toArray()).toEqual([{ ...expected, name: true, name_right: 42 }]);
  expect(await typed.join(suffixed, { on: 'id' }).toArray()).toEqual([{ ...expected, name: 42, name_right: true }]);
  expect(await typed.derive({ name_right: true }).join(csv(), { on: 'id' }).toArray()).toEqual([
    { id: 1, name: 42, name_right: true, name_undeclared: 'order' },
  ]);
});

it('gives up its name to rename, explode and pivot', async () => {
  expect(await csv().rename({ id: 'name' }).toArray()).toEqual([{ name: 1, name_undeclared: 'order' }]);
  const lists = scanNdjson(bytes('{"tags":["a"],"at":"noon"}\n'), { schema: { tags: ['string'] } });
  expect(await lists.explode('tags', { position: 'at' }).toArray()).toEqual([
    { tags: 'a', at_undeclared: 'noon', at: 0 },
  ]);
  const cells = csv().derive({ kind: 'name' }).groupBy('id');
  expect(await cells.pivot('kind', ['name'], (c) => c.id.max()).toArray()).toEqual([{ id: 1, name: 1 }]);
});

it("does not stand in for the source's column in a merge", async () => {
  const merged = csv()
    .derive({ total: 0 })
    .merge(typed, { on: 'id', matched: [{ update: { total: col('name') } }] });
  expect(await merged.toArray()).toEqual([{ id: 1, name: 'order', total: 42 }]);
});

it('joins a declared column in a union, unless that would change its values in rows', async () => {
  const prices = fromRows([{ id: 2, price: '2.50' }], { schema: { price: 'decimal(5,2)' } });
  const valuesOf = async (left) => (await left.union(prices).toArray()).map(({ price }) => price);
  expect(await valuesOf(csv('id,price\n1,3\n'))).toEqual(['3.00', '2.50']);
  const floats = 'id,price\n1,1.5\n';
  await expect(valuesOf(csv(floats))).rejects.toMatchObject({
    code: 'INVALID_PLAN',
    message: expect.stringContaining('"price" is decimal(5,2), but one input has it as float64 without declaring it'),
  });
  expect(await valuesOf(scanCsv(bytes(floats), { schema: { price: 'decimal(5,2)' } }))).toEqual(['1.50', '2.50']);
  expect(await valuesOf(csv(floats).select('id'))).toEqual([null, '2.50']);
});

it("does not lend its type to a callback's result of another kind", async () => {
  const left = csv('id,big,day\n1,9007199254740993,2026-01-01\n');
  expect(await left.deriveRows(() => ({ big: 1, day: '2026-01-02' })).toArray()).toEqual([
    { id: 1, big: 1, day: '2026-01-02' },
  ]);
});
