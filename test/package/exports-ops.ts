// As exports.ts, for a module that imports nothing but `spillway/ops`.
import * as ops from 'spillway/ops';

type Sale = { day: Date; region: string; qty: number };

export const transforms = [
  ops.filter<Sale>((c) => c.qty.gt(0)),
  ops.aggregate<Sale>('region', (c) => ({ sold: c.qty.sum() })),
  ops.pivot<Sale>([(c) => ({ month: c.day.month() })], 'region', (c) => c.qty.sum()),
  ops.unpivot<Sale>(['qty'], { name: 'measure' }),
  ops.transform<Sale>((sales) => sales.sort('day')),
  ops.fromRows({ schema: { day: 'date' } }),
  ops.toRows<Sale>(),
  ops.encode('csv'),
  ops.decode('csv'),
] as const;
export const output = ops.limit(1)([]);
export const steps = [ops.select, ops.derive<Sale>, ops.join, ops.merge, ops.union, ops.explode, ops.rollup] as const;
export const shaping = [ops.intersect, ops.except, ops.pivot, ops.unpivot] as const;
export const reshape = (sales: ops.Pipeline<Sale>) => {
  const grouped = sales.groupBy((c) => ({ month: c.day.month() }));
  return [
    grouped,
    grouped.pivot('region', (c) => ({ sold: c.qty.sum() })),
    sales.unpivot(['qty']),
    sales.select('qty').scalar(),
  ] as const;
};
export const build = (sales: Parameters<Parameters<typeof ops.transform<Sale>>[0]>[0]) =>
  sales.groupBy('region').agg((c) => ({ sold: c.qty.sum() }));
