import { describe, expect, it } from 'vitest';
import { col } from '../../../src/index.js';
import { bind } from '../../../src/plan/binder/bind.js';
import { columnsIn, failure } from '../plans.js';
import { boundPlan, linesOf, optimizedPlan, table } from '../tables.js';

const a = table('a', { id: 'int32!', name: 'string!', x: 'int32' }, { rows: 100 });
const b = table('b', { id: 'int64!', name: 'string!', y: 'int32!' }, { rows: 10 });
const stream = table('stream', { id: 'int32!', p: 'int32', q: 'int32', r: 'int32' });
const joinsOf = async (pipeline) => linesOf(await boundPlan(pipeline), /^(Join|where)/);

describe('join', () => {
  it.each([
    ['inner', 'id int32!, name string!, x int32, name_right string!, y int32!'],
    ['left', 'id int32!, name string!, x int32, name_right string, y int32'],
    ['right', 'id int64!, name string, x int32, name_right string!, y int32!'],
    ['full', 'id int64!, name string, x int32, name_right string, y int32'],
    ['semi', 'id int32!, name string!, x int32'],
    ['anti', 'id int32!, name string!, x int32'],
  ] as const)('gives the columns of type %s, before and after the rules', async (type, columns) => {
    const joined = a.join(b, { on: 'id', type });
    expect(columnsIn(await boundPlan(joined)).join(', ')).toBe(columns);
    expect(columnsIn(await optimizedPlan(joined.filter(col('x').gt(0)))).join(', ')).toBe(columns);
  });

  it('keeps both keys when their names differ, and takes a suffix', async () => {
    const { schema } = await boundPlan(a.join(b, { on: { x: 'y' }, suffix: '2' }));
    expect(schema.map(({ name }) => name)).toEqual(['id', 'name', 'x', 'id2', 'name2', 'y']);
  });

  it('makes keys of the equalities in where', async () => {
    expect(await joinsOf(a.join(b, { where: (l, r) => r.name.eq(l.name).and(l.x.lt(r.y)) }))).toEqual([
      'Join inner on name = name_right',
      'where: x < y',
    ]);
  });

  it('makes a key that can fail only when there is no other', async () => {
    const where = (l, r) => l.name.cast('int32').eq(r.y);
    expect(await joinsOf(a.join(b, { where }))).toEqual(['Join inner on CAST(name AS int32) = y']);
    expect(await joinsOf(a.join(b, { on: 'name', where }))).toContain('where: CAST(name AS int32) = y');
  });

  it.each([
    [() => a.join(b, { on: 'y' }), 'On the left side of join(): No column "y"'],
    [() => a.join(b, { where: (l, r) => l.x.eq(r.x) }), 'On the right side of join(): No column "x"'],
    [() => a.join(b, { on: { name: 'y' } }), 'join() cannot compare name (string) with y (int32)'],
    [() => a.derive({ name_right: 1 }).join(b, { on: 'id' }), '"name_right" is taken too'],
    [() => a.join(b, { where: (l) => l.x }), 'join() needs a condition'],
    [() => a.join(b, {}), "use type: 'cross'"],
    [() => a.join(b, { on: 'id', type: 'cross' }), 'A cross join has no keys'],
    [() => a.join(b, { on: 'id', type: 'outer' as never }), 'a type among'],
    [() => a.join([] as never, { on: 'id' }), 'join() needs a pipeline'],
    [() => a.join(b, { where: (l, r) => l.x.gt(1) && r.y.gt(1) }), 'left it out of its result'],
    [() => a.join(b, { where: (l) => l.x.isIn(a.filter(l.x.gt(0)).select('x')) }), 'has no meaning outside it'],
    [() => a.union(b.derive({ x: 'text' })), 'union() cannot mix int32 and string in column "x"'],
    [() => a.filter(col('x').isIn(b)), 'this one has 3'],
    [() => a.agg({ n: col('x').sum().isIn(b.select('y')) }), 'only inside an aggregate'],
  ])('rejects mistake %#', async (build, words) => {
    await expect(async () => boundPlan(build())).rejects.toThrow(failure(words));
  });
});

it('unites columns by name, in their common types', async () => {
  expect(columnsIn(await boundPlan(a.union(b)))).toEqual(['id int64!', 'name string!', 'x int32', 'y int32']);
});

describe('isIn of a pipeline', () => {
  const ys = b.select('y');
  it.each([
    [a.filter(col('x').isIn(ys).and(col('id').gt(0))), 'Join semi on x = y'],
    [a.filter(col('id').isIn(ys).not()), 'Join anti on id = y'],
    [a.filter(col('x').isIn(ys).not()), 'Join mark on x = y AS found'],
    [a.filter(col('x').isIn(ys).or(col('id').gt(0))), 'Join mark on x = y AS found'],
    [a.sort(col('x').isIn(ys)), 'Join mark on x = y AS found'],
  ])('becomes a join that adds no column (%#)', async (pipeline, join) => {
    expect(await joinsOf(pipeline)).toEqual([join]);
    expect(columnsIn(await boundPlan(pipeline))).toEqual(columnsIn(await boundPlan(a)));
  });

  it('may be built inside the callback, conditions and all', async () => {
    const filtered = a.filter((c) => c.x.isIn(ys.filter(col('y').gt(0))));
    expect(await joinsOf(filtered)).toEqual(['Join semi on x = y']);
  });

  it('is null only if a side can be', async () => {
    const plan = await boundPlan(a.select({ found: col('x').isIn(ys), sure: col('id').isIn(ys) }));
    expect(columnsIn(plan)).toEqual(['found bool', 'sure bool!']);
  });
});

describe('a pipeline with several uses', () => {
  it('runs once, with the columns and the rows that any use needs', async () => {
    const [first, second] = [stream.filter(col('p').gt(1)), stream.filter(col('q').lt(2))];
    const plan = await optimizedPlan(first.select('id').union(second.select('id')));
    expect(linesOf(plan, /^(Shared|Scan|columns|filter)/i)).toEqual([
      'Filter p > 1',
      'Shared 1',
      'Scan "stream"',
      'columns: id, p, q',
      'filter: p > 1 OR q < 2',
      'Filter q < 2',
      'Shared 1, again',
    ]);
    expect(linesOf(await optimizedPlan(first.union(stream)), /^filter/)).toEqual([]);
  });

  it('is read again if it only filters and projects a repeatable source', async () => {
    const positive = a.filter(col('x').gt(0));
    expect(linesOf(await boundPlan(positive.union(positive)), /^S/)).toEqual(['Scan "a"', 'Scan "a"']);
    const some = a.limit(5);
    expect(linesOf(await boundPlan(some.union(some)), /^S/)).toEqual(['Shared 1', 'Scan "a"', 'Shared 1, again']);
  });

  it.each([
    [{ f: '2' }, '"f" changed'],
    [{ f: '1', g: '1' }, '"g" appeared'],
    [{}, '"f" disappeared'],
  ])('fails if its files differ the second time (%#)', async (second, words) => {
    const listings = [{ f: '1' }, second].map((files) => () => new Map(Object.entries(files)));
    const open = async () => ({ id: 0, label: 'a', schema: [], listing: listings.shift() });
    await expect(bind(a.union(a).plan, open)).rejects.toThrow(failure(words, 'OBJECT_CHANGED'));
  });

  it('is planned once however many paths lead to it', async () => {
    let doubled = stream;
    for (let level = 0; level < 40; level++) {
      const other = doubled.filter(col('q').lt(level));
      doubled = doubled.filter(col('p').gt(level)).join(other, { on: 'id', type: 'semi' });
    }
    expect(linesOf(await optimizedPlan(doubled), /^Join/)).toHaveLength(40);
  });
});
