const STEPS = 100;

/** Each kind of step, as the text of a call that keeps `id`, `qty`, `price` and `user`. `n` makes its names new. */
const CALLS: Record<string, (n: number) => string> = {
  derive: (n) => `derive((c) => ({ d${n}: c.qty.add(${n}), qty: c.qty.mul(2) }))`,
  join: (n) => `join(fromRows([{ id: 1, j${n}: 'a' }]), { on: 'id', type: 'left' })`,
  joinAsOf: (n) => `joinAsOf(fromRows([{ id: 1, a${n}: 'a' }]), { on: 'id' })`,
  union: (n) => `union(fromRows([{ id: 1, u${n}: true }]))`,
  merge: () => `merge(start, { on: 'id', matched: [{ update: (_, s) => ({ qty: s.qty }) }] })`,
  rename: (n) => `derive({ old: 1, gone: 1 }).rename({ old: 'r${n}' }).drop('gone')`,
  explode: (n) => `derive({ e${n}: lit('a').split(',') }).explode('e${n}')`,
  deriveRows: (n) => `deriveRows(({ qty }) => ({ c${n}: qty }))`,
  mapRows: () => 'mapRows((row) => row)',
  select: () => `select('id', 'qty', 'price', 'user')`,
  agg: () => `groupBy('id', 'user').agg((c) => ({ qty: c.qty.sum(), price: c.price.max() }))`,
};

/** A module that exports a chain of 100 of each kind of step, and one of all kinds in turn. */
export function longChains(): string {
  const kinds = Object.values(CALLS);
  const chains = { ...CALLS, mixed: (n: number) => kinds[n % kinds.length]!(n) };
  return [
    `import { type Decimal, fromRows, lit, scanParquet } from 'spillway';`,
    `const schema = { id: 'int32', qty: 'int32', price: 'decimal(12,2)', user: { tags: ['string'] } } as const;`,
    `const start = scanParquet('sales.parquet', { schema });`,
    ...Object.entries(chains).flatMap(([name, call]) => [
      `export const ${name} = start${Array.from({ length: STEPS }, (_, n) => `\n  .${call(n)}`).join('')};`,
      `${name}.toArray().then(([row]): Decimal | null => row!.price);`,
      '// @ts-expect-error The row type has not become `any`.',
      `${name}.toArray().then(([row]): number => row!.price);`,
    ]),
  ].join('\n');
}
