// Functions that take a pipeline with more columns than they need.
import { expectTypeOf } from 'vitest';
import {
  coalesce,
  count,
  type Decimal,
  desc,
  type Extended,
  fromRows,
  type Pipeline,
  rank,
  scanParquet,
  when,
} from '../../../src/index.js';
import { rowOf, sales } from './sales.js';

// A plain parameter takes more columns, and narrower ones.
declare function onlyQty(rows: Pipeline<{ qty: number | null }>): void;
onlyQty(sales);
sales.cache().then(onlyQty);
sales satisfies Pipeline;
scanParquet<Line>('lines.parquet') satisfies Pipeline<object>;
// @ts-expect-error It has no such column.
sales satisfies Pipeline<{ discount: number }>;
// @ts-expect-error Its regions may be null.
sales satisfies Pipeline<{ region: string }>;
// @ts-expect-error The column is gone.
onlyQty(sales.drop('qty'));

interface Line {
  price: Decimal;
  qty: number;
  region: string | null;
  day: Date | null;
}
const regions = fromRows([{ region: 'north', manager: 'Ann' }]);

// A generic step keeps its caller's other columns.
const withTotal = <Row extends Line>(rows: Pipeline<Row>) => rows.derive((c) => ({ total: c.price.mul(c.qty) }));
const recent = <Row extends Line>(rows: Pipeline<Row>, since: Date) =>
  rows.filter((c) => c.day.gte(since).and(c.qty.gt(0), c.region.upper().neq('TEST')));

const chained = sales.transform(withTotal).transform((rows) => recent(rows, new Date()));
expectTypeOf(rowOf(chained)).toEqualTypeOf(rowOf(sales.derive((c) => ({ total: c.price.mul(c.qty) }))));
// @ts-expect-error It lacks a column that the step needs.
sales.drop('price').transform(withTotal);
// @ts-expect-error The function must give a pipeline.
sales.transform((rows) => rows.count());

// A column that it replaces has the new type.
expectTypeOf(rowOf(withTotal(sales.derive({ total: true }))).total).toEqualTypeOf<Decimal | number>();

function annotated<Row extends Line>(rows: Pipeline<Row>): Pipeline<Extended<Row, { more: number }>> {
  return rows.derive((c) => ({ more: c.qty.add(1) }));
}
expectTypeOf(rowOf(annotated(sales).select('id', 'more'))).toEqualTypeOf<{ id: bigint; more: number }>();

// The columns stay known inside it, after each kind of step.
function everyStep<Row extends Line & { tags: string[] }>(rows: Pipeline<Row>) {
  onlyQty(withTotal(rows));
  return withTotal(rows)
    .sort(desc('total'), 'qty')
    .explode('tags')
    .rename({ tags: 'tag' })
    .join(regions, { on: 'region', type: 'left', where: (line) => line.qty.gt(1) })
    .merge(regions, { on: 'region', matched: [{ update: (line) => ({ qty: line.qty.add(1) }) }] })
    .deriveRows(({ qty }) => ({ spare: qty + 1 }))
    .derive((c) => ({
      place: rank().over({ orderBy: 'day' }),
      size: when(c.spare.gt(c.qty), c.tag).otherwise('none'),
      manager: coalesce(c.manager, 'nobody'),
    }))
    .drop('day')
    .filter((c) => c.place.lte(3).and(c.total.gt(c.price), c.size.neq(c.manager)));
}
declare const lines: Pipeline<Line & { tags: string[]; note: string }>;
expectTypeOf(rowOf(everyStep(lines).select('note', 'tag', 'manager'))).toEqualTypeOf<{
  note: string;
  tag: string;
  manager: string;
}>();

function summaries<Row extends Line>(rows: Pipeline<Row>) {
  regions.join(rows, { on: 'region' }).filter((c) => c.qty.gt(1).and(c.manager.eq('Ann')));
  rows.join(regions, { on: { region: 'manager' } }).select('qty');
  rows.union(rows).filter((c) => c.qty.gt(1));
  rows.joinAsOf(rows.select('day', 'qty'), { on: 'day' }).filter((c) => c.qty_right.isIn(rows.select('qty')));
  rows
    .rollup('region')
    .agg({ n: count() })
    .filter((c) => c.region.eq('north'));
  return rows
    .groupBy('region', (c) => ({ year: c.day.year() }))
    .agg((c) => ({ sold: c.qty.mul(2).sum() }))
    .filter((c) => c.sold.gt(c.year).and(c.region.neq('test')));
}
expectTypeOf(rowOf(summaries(sales))).toEqualTypeOf<{ region: string | null; year: number | null; sold: number }>();

const doubled = <Name extends string, Row extends Record<Name, number>>(rows: Pipeline<Row>, name: Name) =>
  rows.filter((c) => c[name].gt(0)).derive((c) => ({ double: c[name].mul(2) }));
expectTypeOf(rowOf(doubled(sales, 'qty')).double).toEqualTypeOf<number>();

export function mistakes<Row extends Line>(rows: Pipeline<Row>) {
  // @ts-expect-error It did not ask for this column.
  rows.filter((c) => c.paid);
  // @ts-expect-error A number is not a boolean.
  rows.filter((c) => c.qty.eq(true));
  // @ts-expect-error An aggregate has no value in a row.
  rows.derive((c) => ({ sold: c.qty.sum() }));
}
