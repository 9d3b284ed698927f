import { transformSync } from 'esbuild';
import { describe, expect, it } from 'vitest';
import { coalesce, col, count, fromRows, lit, or, when } from '../../../src/index.js';
import { filter } from '../../../src/pipeline/transforms/ops.js';

const rows = fromRows([
  { a: 1, b: 5, s: 'x', on: true },
  { a: 2, b: 6, s: 'y', on: false },
]);

const OUTSIDE = {
  ...{ rows, col, count, coalesce, lit, or, when, filter },
  ...{ nothing: undefined, flag: false, name: 'b', outer: col('a'), limits: [{ a: 0, b: 2 }] },
  big: { eq: () => false, gt: () => false },
  params: new Map([['s', 'abc']]),
  optional: () => undefined,
};

/** Runs some code as it is written, and with every name changed as a bundler's minifier changes them. */
function variantsOf(code: string): (() => { count(): Promise<number> })[] {
  const source = `return (${Object.keys(OUTSIDE)}) => ${code}`;
  const minified = transformSync(`function run() { ${source} }`, { minify: true }).code;
  return [source, `${minified}; return run()`].map((text) => () => new Function(text)()(...Object.values(OUTSIDE)));
}

function expectRefusal(code: string, operator = '||'): void {
  const error = { code: 'INVALID_PLAN', message: expect.stringContaining(`JavaScript's ${operator} on an expression`) };
  for (const run of variantsOf(code)) expect(run).toThrow(expect.objectContaining(error));
}

describe('an expression to the left of || is refused', () => {
  it.each([
    '(c) => c.a.eq(1) || c.a.eq(2)',
    "c => (c['a'].eq(1)) || c.a.eq(2)",
    '(c) => c[name].eq(1) || c[name].eq(2)',
    '(c) => c.a?.eq(1) || c.a?.eq(2)',
    '(c) => c.on || c.a.eq(2)',
    "(c) => c.s.lower().startsWith('x') || flag",
    '(c) => c.b.gt(0).and(c.a.eq(1) || c.a.eq(2))',
    '(c) => nothing || c.a.eq(1) || c.a.eq(2)',
    '(c) => (flag ? c.a.eq(1) : c.b.eq(1)) || c.a.eq(2)',
    '(c) => (flag ? c.a.eq(1) : c.b.eq(1) || c.a.eq(2))',
    '({ a, b: other }) => other.eq(1) || a.eq(2)',
    "() => col('a').eq(1) || col('a').eq(2)",
    "(c) => col('a').eq(1) || c.b.eq(2)",
    '() => col(name).eq(1) || col(name).eq(2)',
    '() => outer.eq(1) || outer.eq(2)',
    '() => (String(0), outer.eq(1)) || (String(0), outer.eq(2))',
    '(c) => or(...[c.a, c.b].map((column) => column.eq(1) || column.eq(2)))',
    '(c) => { const isSmall = (column) => column.eq(1) || column.eq(2); return isSmall(c.a); }',
    '(c) => coalesce(c.a, 0).gt(1) || c.on',
    '(c) => or(c.a.eq(1), c.a.eq(3)) || c.on',
    'function named(c) { return c.a.isNull() || c.a.eq(2); }',
    '({ test(c) { return c.a.eq(1) || c.a.eq(2); } }).test',
    '(c) => { const one = c.a.eq(1), { b } = c; return one.and(b.gt(0)) || one; }',
    '(c) => { const one = c.a.eq(1)\n return one || c.a.eq(2) }',
    '(c) => { let any = c.a.eq(1); for (const { b } of limits) any = any || c.a.eq(b); return any; }',
    '(c) => { let any = c.a.eq(1); any ||= c.a.eq(2); return any; }',
    '(c) => or(...limits.map((limit) => c.a.eq(limit.a) || c.a.eq(limit.b)))',
    `(c) => c.s.matches(/[)'/]/) /* ) */ || // (\n c.s.eq(\`)\${4 / 2}\`)`,
  ])('in filter(%s)', (callback) => expectRefusal(`rows.filter(${callback})`));

  it.each([
    'rows.derive((c) => ({ x: c.a.eq(1) || c.a.eq(2) }))',
    "rows.select({ x: (c) => c.s || 'unknown' })",
    'rows.derive((c) => ({ x: when(c.a.eq(1) || c.a.eq(2), 1) }))',
    'rows.agg((c) => ({ n: count().where(c.a.eq(1) || c.a.eq(2)) }))',
    'rows.agg((c) => ({ odd: count().gt(1) || c.a.sum().lt(2) }))',
    'rows.sort((c) => [c.a.eq(1) || c.a.eq(2)])',
    'rows.join(rows, { where: (left, right) => right.a.eq(left.a) || flag })',
    "rows.merge(rows, { on: 'a', matched: [{ when: (_, { b }) => b.eq(1) || b.eq(2), delete: true }] })",
    "rows.merge(rows, { on: 'a', matched: [{ update: (old, fresh) => ({ b: fresh.b || old.b }) }] })",
    'filter((c) => c.a.eq(1) || c.a.eq(2))',
  ])('in %s', (code) => expectRefusal(code));
});

it.each([
  ['&&', 'c.on && c.a.eq(1)'],
  ['??', 'c.a ?? 0'],
  ['?:', 'c.on ? 1 : 0'],
  ['?:', 'c.a ? c.b.div(c.a) : 0'],
  ['!', 'c.a.gt(0).and(!c.on)'],
])('so is one that %s tests', (operator, value) => expectRefusal(`rows.derive((c) => ({ x: ${value} }))`, operator));

it('so is one that if tests', () =>
  expect(variantsOf('rows.filter((c) => { if (c.on) return c.a.eq(1); return c.a.eq(2); })')[0]).toThrow(
    /when\(a, x\)/,
  ));

it.each([
  '(c) => c.a.gte(nothing || 2)',
  '(c) => c.a.gte(nothing ?? 2)',
  '(c) => nothing || c.a.eq(1)',
  '(c) => optional(c) || c.a.eq(1)',
  '(c) => optional(c.a) || c.a.eq(1)',
  '(c) => (flag && c.a.eq(0)) || c.a.eq(1)',
  '(c) => (flag ? c.a.eq(0) : nothing) || c.a.eq(1)',
  "(c) => (name.startsWith('x') || flag ? c.on : c.s.startsWith('x'))",
  "(c) => name.startsWith('x') || c.s.startsWith('x')",
  "(c) => (params.get('s').startsWith('x') || flag ? c.on : c.s.startsWith('x'))",
  "(c) => (params.get('s').startsWith('x') || flag ? c.on : col('s').startsWith('x'))",
  '(c) => big.eq(1) || c.a.eq(1)',
  '() => (big.eq(1) || big.eq(2) ? lit(true) : outer.eq(1))',
  '(c) => c.a.isIn(limits.map((c) => c.a || c.b))',
  '({ a }) => a.isIn(limits.map(function ({ a, b }) { return a || b; }))',
  '(c) => { const values = []; for (const c of limits) values.push(c.a || c.b); return c.a.isIn(values); }',
  '(c) => { let least; { const c = limits[0]; least = c.a || c.b; } return c.a.gte(least); }',
  '(c) => { let test = c.on; if (!flag) test = nothing; return test || c.a.eq(1); }',
  '(c) => { let all; for (const { b } of limits) all = all ? all.and(c.a.eq(b)) : c.a.eq(b); return all; }',
  '(c, options = {}) => c.a.eq(options.a || 1)',
  '(c) => c.a.eq(c.a.node.missing || 1)',
  '(c) => { const column = c[name]; if (!column) throw new Error(); return (column ?? c.a).eq(5); }',
  '(c) => { if (!c.a) throw new Error(); return c.a && c.a.eq(1); }',
  '(c) => { if (!c.a || !c.b) throw new Error(); return c.a.add(c.b).eq(6); }',
  '(c) => { if (!c.a) return lit(false); return c.a.eq(1); }',
  "(c) => { if (c['a']) return c['a'].eq(1); return lit(false); }",
  '({ a, b }) => (a && b ? a.add(b).eq(6) : lit(false))',
  '(c) => { const isListed = (value) => value.eq(1) || value.eq(2); return c.a.eq(isListed(big) ? 0 : 1); }',
  '(c) => c.a?.eq(1) ?? lit(false)',
  '(c) => nothing?.or(c.a.eq(2), c.a.eq(3)) ?? c.a.eq(1)',
  '(c) => optional(c.a)?.eq(2) || c.a.eq(1)',
  `(c) => c.s.isIn(['x', 'c.a.eq(1) || c', \`c.a || \${nothing || 1}\`]) // c.a.eq(1) || c.a.eq(2)\n`,
  '(c) => c.s.matches(/^x$|c.a||z/).and(c.a.eq(2 / 2)) /* c.on || c.on */',
])('filter(%s) tests only plain values, and runs', async (callback) => {
  for (const run of variantsOf(`rows.filter(${callback})`)) expect(await run().count()).toBe(1);
});
