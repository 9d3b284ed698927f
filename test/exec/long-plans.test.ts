import { PassThrough } from 'node:stream';
import { describe, expect, it } from 'vitest';
import { coalesce, col, desc, lit, MemoryBudget, range, when } from '../../src/index.js';
import { SETTINGS } from '../support/settings.js';

const [id, v] = [col('id'), col('v')];
const base = range(0, 3).derive({ v: id });
const upTo = (length: number) => Array.from({ length }, (_, index) => index);
const chain = (length: number, step) => upTo(length).reduce(step, base);
const valuesOf = async (pipeline, options?) => (await pipeline.sort('id').toArray(options)).map((row) => row.v);

describe('a long plan', () => {
  it('unites 2,000 inputs in order, from the left or from the right', async () => {
    const parts = upTo(2000).map((index) => range(index, index + 1));
    const rows = await parts.reduce((all, part) => all.union(part)).toArray();
    expect(rows.map((row) => row.id)).toEqual(upTo(2000));
    const text = await parts.reduceRight((all, part) => part.union(all)).explain();
    expect([text.match(/Union/g)?.length, text.match(/Scan/g)?.length]).toEqual([1, 2000]);
  });

  it('derives 2,000 columns, each from the last', async () => {
    const derived = chain(2000, (before, index) =>
      before.derive({ [`c${index + 1}`]: col(index ? `c${index}` : 'v').add(1) }),
    );
    const [, row] = await derived.toArray();
    expect(Object.values(row)).toEqual([1, ...upTo(2001).map((index) => index + 1)]);
  });

  it('takes many rows through 2,000 derives within a small budget', async () => {
    const derived = upTo(2000).reduce((before) => before.derive({ id: id.add(1) }), range(0, 20_000));
    expect(await derived.agg({ most: id.max() }).toArray({ memory: '16MiB' })).toEqual([{ most: 21_999 }]);
  });

  it('takes many rows through alternating filters and derives within a small budget', async () => {
    const step = (before, index) => (index % 2 ? before.filter(id.neq(index)) : before.derive({ id: id.add(1) }));
    const rows = upTo(500).reduce(step, range(0, 2000));
    // The filter after the nth derive drops the row that began as n - 1.
    expect(await rows.count({ memory: '16MiB' })).toBe(1750);
  });

  it('merges many filters, but shows one that can fail only the rows that passed those before it', async () => {
    const small = when(id.lt(100), id).lt(100);
    const filtered = upTo(100).reduce((before, index) => before.filter(id.neq(2 * index)), range(0, 200));
    const guarded = filtered.filter(small).filter(id.cast('int8').gt(50));
    expect(await guarded.count()).toBe(25);
    const { operators } = await guarded.writeCsv(new PassThrough().resume());
    expect(operators.length).toBeLessThan(10);
  });

  it('holds little for each small join', async () => {
    const memory = new MemoryBudget('1GiB');
    const joined = chain(50, (before) => before.join(range(0, 3), { on: 'id' }));
    expect(await valuesOf(joined, { memory })).toEqual([0, 1, 2]);
    expect(memory.peak).toBeLessThan(10 * 2 ** 20);
  });

  it('names the column that a long chain of derives lacks', async () => {
    const derived = chain(50, (before, index) => before.derive({ v: (index === 40 ? col('w') : v).add(1) }));
    await expect(derived.schema()).rejects.toMatchObject({
      code: 'INVALID_PLAN',
      message: expect.stringContaining('"w"'),
    });
  });

  it.each([
    ['limits', 1000, (before) => before.limit(3)],
    ['renames', 1000, (before, index) => before.rename(index % 2 ? { w: 'v' } : { v: 'w' })],
    ['sorts and groupings', 150, (before) => before.sort(desc('id')).groupBy('id').agg({ v: v.max() })],
    ['pipes', 220, (before) => before.pipe((batches) => batches)],
    ['pipelines that are used twice', 220, (before) => before.union(before).limit(3)],
  ])('runs %s', async (_, length, step) => {
    expect(await valuesOf(chain(length, step))).toEqual([0, 1, 2]);
  });

  it('runs many filters on workers', async () => {
    const filtered = chain(700, (before, index) => before.filter(v.neq(2 * index + 1)));
    expect(await valuesOf(filtered, SETTINGS['workers only'])).toEqual([0, 2]);
  });

  it('is explained in parts, with every step', async () => {
    const limits = chain(600, (before) => before.limit(3));
    const text = await limits.explain({ analyze: true });
    expect(text.match(/limit: 3 rows/g)?.length).toBe(text.match(/Limit 3/g)?.length);
    expect(text.match(/Limit 3/g)?.length).toBeGreaterThanOrEqual(600);
    expect(text).toContain('Part 2:');
    expect(Math.max(...text.split('\n').map(({ length }) => length))).toBeLessThan(400);
  });

  it('is refused past the limits', async () => {
    const refusal = (text: string) => ({ code: 'LIMIT_EXCEEDED', message: expect.stringContaining(text) });
    await expect(chain(10_000, (before) => before.limit(3)).schema()).rejects.toMatchObject(
      refusal('10000 steps in a row'),
    );
    const long = chain(1000, (before) => before.filter(lit(true)));
    await expect(long.union(...upTo(500).map(() => long)).schema()).rejects.toMatchObject(
      refusal('500000 steps in all'),
    );
  });
});

describe('a wide expression', () => {
  const rows = range(0, 2000);
  const small = { memory: '4MiB', threads: 1 };

  it('of conditions frees its memory as it goes', async () => {
    const either = upTo(1500).reduce((all, index) => all.or(id.add(index).eq(2 * index)), lit(null));
    expect(await rows.filter(either).count(small)).toBe(1500);
  });

  it('of equalities becomes a list', async () => {
    const either = upTo(100).reduce((all, index) => all.or(id.eq(3 * index)), id.gt(1990));
    expect(await rows.filter(either).explain()).toContain('IN (0, 3');
    expect(await rows.filter(either).count()).toBe(109);
  });

  it('of branches takes the first that applies, and computes no other', async () => {
    const fails = id.add(200).cast('int8').cast('string');
    const branches = upTo(100).reduce((all, index) => all.when(id.lte(index), `n${index}`), when(id.lt(0), fails));
    const firsts = coalesce(...upTo(100).map((index) => when(id.lte(index), `n${index}`)), fails);
    const chosen = await range(0, 100)
      .select({ a: branches.otherwise(fails), b: firsts })
      .toArray(small);
    expect(chosen).toEqual(upTo(100).map((index) => ({ a: `n${index}`, b: `n${index}` })));
  });
});
