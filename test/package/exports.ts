// Compiled with `declaration: true`, so every type that is inferred here must have a name that the package exports.
import {
  and,
  asc,
  type Columns,
  coalesce,
  col,
  concat,
  count,
  dateRange,
  desc,
  type Expression,
  from,
  fromRows,
  greatest,
  grouping,
  list,
  lit,
  ntile,
  or,
  type Pipeline,
  range,
  rank,
  scanArrow,
  scanCsv,
  scanNdjson,
  scanParquet,
  struct,
  when,
} from 'spillway';

const schema = {
  id: 'int64!',
  day: 'date',
  region: 'string',
  price: 'decimal(12,2)',
  qty: 'int32',
  paid: 'bool',
  tags: ['string'],
  user: { name: 'string' },
  stock: 'map<string, int32>',
  place: 'struct<x: float64>',
  event: 'variant',
} as const;

export const sales = scanParquet('sales/', { schema, partitions: { year: 'int32' }, fileColumn: 'file' });
export const texts = [scanCsv('a', { schema }), scanNdjson('a', { schema }), scanArrow('a', { schema })] as const;
export const others = [from([]), range(0, 1), fromRows([{ a: [{ b: 1 }] }], { schema: { day: 'date' } })] as const;
export const regions = fromRows([{ region: 'north', day: new Date(), qty: 1, manager: { name: 'Ann' } }]);

type Sale = typeof sales extends Pipeline<infer Row> ? Row : never;

export const perRow = (c: Columns<Sale>) => ({
  tests: and(c.qty.gt(1), or(c.qty.between(1, 2), c.region.isIn(['a']), c.id.isIn(range(0, 1))), c.paid.not()),
  compared: c.qty.eq(c.id),
  sum: c.price.add(1).sub(c.qty).mul(c.id),
  quotient: c.price.div(c.qty, { scale: 2 }),
  remainder: c.qty.mod(2),
  rounded: c.price.neg().abs().round(1),
  root: c.qty.pow(2).sqrt(),
  text: c.region.lower().slice(0, 1).replace('a', 'b').split(','),
  time: c.day.plus({ days: c.qty }).truncate('month').diff(c.day, 'day'),
  cast: c.qty.cast('list<int32>'),
  tried: c.region.tryCast('struct<a: int64>'),
  field: c.user.field('name'),
  item: c.stock.get('a'),
  size: c.tags.size(),
  variant: c.event.field('a'),
  chosen: when(c.paid, c.qty).when(c.paid, 1),
  otherwise: when(c.paid, 'a').otherwise(c.region),
  filled: coalesce(c.qty, 0),
  label: concat(c.region, lit(1)),
  literal: lit('a'),
  untyped: col('a').add(1),
  ranked: rank().over({ partitionBy: 'region', orderBy: desc('day') }),
  moving: c.price.sum().over({ orderBy: 'day', rows: [-1, 0] }),
  earlier: c.qty.lag(1, 0).over(),
});
export const perGroup = (c: Columns<Sale>) => ({
  total: c.price.mul(c.qty).sum().where(c.paid),
  mean: c.qty.avg(),
  least: c.day.min(),
  best: c.id.maxBy('qty'),
  middle: c.id.quantile(0.5),
  all: c.region.list(),
  orders: count(),
});
export const parts = [asc('day'), desc(col('a')), desc, ntile(2), col('a').nth(2), grouping('a')] as const;

export const derived = sales.derive(perRow);
export const selected = sales.select(perRow);
export const reshaped = sales.filter(col('a')).drop('id').rename({ qty: 'n' }).sort('n').distinct().limit(1).sample(1);
export const grouped = sales.groupBy('region');
export const report = grouped.agg(perGroup);
export const inline = grouped.agg((c) => ({ revenue: c.price.mul(c.qty).sum() }));
export const total = sales.agg(perGroup);
export const pivoted = grouped.pivot('qty', [1, null], (c) => c.price.sum());
export const subtotalled = [sales.rollup('day'), sales.cube('day'), sales.groupingSets(['day'], [])] as const;
export const subtotals = subtotalled[0].agg(perGroup);
export const joined = sales.join(regions, { on: 'region', type: 'full' });
export const nearest = sales.joinAsOf(regions, { on: 'day', by: 'region' });
export const merged = sales.merge(regions, { on: 'region', notMatched: [{ insert: (s) => ({ qty: s.qty }) }] });
export const united = sales.union(regions, derived);
export const exploded = sales.explode('stock', { outer: true, position: 'at' });
export const mapped = sales.mapRows((sale) => ({ ...sale, lines: [{ n: 1 }] }), { schema: { due: 'date' } });
export const enriched = sales.deriveRows(async ({ qty }) => ({ qty }), { columns: ['qty'] }).filterRows(() => true);
export const piped = sales.mapBatches((batch) => batch, { schema }).pipe<Sale>((batches) => batches);
export const results = [
  report.toArray({ decimal: 'number' }),
  sales.rows({ int64: 'number' }),
  sales.batches(),
  sales.toTable(),
  sales.schema(),
  sales.toReadable('csv'),
  sales.writeCsv('a'),
] as const;

// In a generic function, the types stay as they are written in the package.
export function stepsOver<Row extends { qty: number; day: Date }, Key extends keyof Row & string>(
  rows: Pipeline<Row>,
  key: Key,
) {
  return {
    selected: rows.select(key),
    computed: rows.select((c) => ({ qty: c.qty })),
    derived: rows.derive((c) => ({ twice: c.qty, one: 1 })),
    dropped: rows.drop(key),
    grouped: rows.groupBy(key),
    counted: rows.groupBy(key).agg((c) => ({ orders: count(), most: c.qty.max() })),
    pivoted: rows.groupBy('day').pivot('qty', [1], count()),
    subtotals: rows.groupingSets([key], []).agg({ orders: count() }),
    joined: rows.join(regions, { on: 'day' }),
    merged: rows.merge(regions, { on: 'day', matched: [{ delete: true }] }),
    united: rows.union(regions),
    mapped: rows.mapRows((row) => row),
    enriched: rows.deriveRows((row) => ({ row }), { columns: [key] }),
    all: rows.toArray({ int64: 'number' }),
  };
}
export function functionsOf<T extends number | null>(value: Expression<T>) {
  return [
    value.neg(),
    value.sqrt(),
    value.sum(),
    value.list(),
    value.median(),
    value.minBy('a'),
    value.cast('date'),
    value.lag().over(),
    value.sum().over(),
    coalesce(value),
    when(true, value),
  ] as const;
}
export const sourceOf = <Row extends object>(rows: Row[]) => fromRows(rows);

export const raw = (c: Columns<Sale>) => ({
  parsed: c.region.tryParseJson({ id: 'int32', tags: ['string'] }),
  any: c.region.parseJson().toJson(),
  found: c.region.extractAll(/a/),
  host: c.region.urlPart('host'),
  at: c.region.parseTimestamp('%Y').epoch('us'),
  built: struct({ most: greatest(c.qty, 1), all: list(c.qty, 2).slice(1), keys: c.stock.keys() }),
});
export const calendar = dateRange('2026-01-01', '2027-01-01', { months: 1 });
export const byMonth = sales.groupBy('region', (c) => ({ month: c.day.truncate('month') }));
export const shapes = [
  byMonth.agg((c) => ({ usual: c.qty.mode(), names: c.region.stringAgg(','), related: c.qty.corr(c.price) })),
  byMonth.pivot('paid', (c) => c.qty.sum()),
  sales.select('id', 'qty').unpivot(['qty']),
  sales.select('region').except(regions.select('region')),
  sales.flatMapRows(({ tags }) => (tags ?? []).map((tag) => ({ tag }))),
  sales.describe(),
] as const;
export const largest = sales.agg((c) => ({ qty: c.qty.max() })).scalar();
export const delivered = [sales.output('csv', 'a'), sales.cache(), sales.chunks(1), sales.toResponse('csv')] as const;
