import { expectTypeOf } from 'vitest';
import type { ColumnDescription, Decimal } from '../../../src/index.js';
import * as ops from '../../../src/pipeline/transforms/ops.js';
import { rowOf, sales } from './sales.js';

// flatMapRows
expectTypeOf(rowOf(sales.flatMapRows(({ id }) => [{ id }]))).toEqualTypeOf<{ id: bigint }>();
expectTypeOf(rowOf(sales.flatMapRows(async ({ id, paid }) => (paid ? [{ id }] : [])))).toEqualTypeOf<{ id: bigint }>();
const generated = sales.flatMapRows(function* ({ region }) {
  yield { region, unit: 1 };
});
expectTypeOf(rowOf(generated)).toEqualTypeOf<{ region: string | null; unit: number }>();
const streamed = sales.flatMapRows(
  async function* (sale, { signal }) {
    expectTypeOf(sale).toEqualTypeOf<{ qty: number }>();
    if (!signal.aborted) yield { part: sale.qty };
  },
  { columns: ['qty'], concurrency: 4, schema: { part: 'decimal(9,2)!' } },
);
expectTypeOf(rowOf(streamed)).toEqualTypeOf<{ part: Decimal }>();
// @ts-expect-error A single row is not an iterable.
sales.flatMapRows(({ id }) => ({ id }));
// @ts-expect-error The items are not rows.
sales.flatMapRows(({ qty }) => [qty]);
// @ts-expect-error The function is not given this column.
sales.flatMapRows(({ id }) => [{ id }], { columns: ['qty'] });
ops.flatMapRows<{ tags: string[] }>(({ tags }) => tags.map((tag) => ({ tag })));

// describe
expectTypeOf(rowOf(sales.describe())).toEqualTypeOf<ColumnDescription>();
const sparse = sales.describe({ distinct: 'exact' }).filter((c) => c.nulls.gt(c.count));
expectTypeOf(rowOf(sparse.select('column', 'min'))).toEqualTypeOf<{ column: string; min: string | null }>();
// @ts-expect-error The input's columns are gone.
sales.describe().select('region');
// @ts-expect-error There is no such choice.
sales.describe({ distinct: 'roughly' });
ops.describe({ distinct: 'exact' });
