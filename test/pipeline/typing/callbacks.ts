import type { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { from as ixFrom } from 'ix/asynciterable';
import { expectTypeOf } from 'vitest';
import { col, count, type Decimal, desc, fromRows, range } from '../../../src/index.js';
import * as ops from '../../../src/pipeline/transforms/ops.js';
import { rowOf, sales } from './sales.js';

declare const readable: Readable;
declare const writable: Writable;
declare const people: { name: string; age?: number; tags: readonly (string | undefined)[] }[];

const small = sales.select('id', 'region');
type Small = { id: bigint; region: string | null };

// Sources
expectTypeOf(rowOf(range(0, 1))).toEqualTypeOf<{ id: number }>();
expectTypeOf(rowOf(fromRows(people))).toEqualTypeOf<{ name: string; age: number | null; tags: (string | null)[] }>();
expectTypeOf(rowOf(fromRows([{ a: 1, b: 1 }], { schema: { b: 'decimal(4,2)!' } }))).toEqualTypeOf<{
  a: number;
  b: Decimal;
}>();
expectTypeOf(rowOf(fromRows([{ a: 1 }, { b: 'x' }]))).toEqualTypeOf<{ a: number | null; b: string | null }>();
expectTypeOf(rowOf(fromRows(readable))).toEqualTypeOf<Record<string, unknown>>();
expectTypeOf(rowOf(fromRows(readable, { schema: { a: 'date' } })).a).toEqualTypeOf<Date | null>();
expectTypeOf(rowOf(fromRows<Small>(readable))).toEqualTypeOf<Small>();
declare const pages: AsyncIterable<{ id: string; day: Date }[]>;
declare const records: Record<string, unknown>[];
expectTypeOf(rowOf(fromRows(records))).toHaveProperty('anything');
declare const untypedPages: AsyncIterable<ReturnType<typeof JSON.parse>[]>;
expectTypeOf(rowOf(fromRows(pages, { schema: { id: 'int64!' } }))).toEqualTypeOf<{ id: bigint; day: Date }>();
expectTypeOf(rowOf(fromRows([[{ a: 1 }], []]))).toEqualTypeOf<{ a: number }>();
expectTypeOf(rowOf(fromRows(untypedPages))).toEqualTypeOf<Record<string, unknown>>();
expectTypeOf(rowOf(fromRows<{ id: string }>(pages))).toEqualTypeOf<{ id: string }>();
// @ts-expect-error There is no such type.
fromRows(people, { schema: { age: 'int' } });

// Callbacks
expectTypeOf(rowOf(small.mapRows((row) => row))).toEqualTypeOf<Small>();
expectTypeOf(rowOf(small.mapRows(async ({ id }) => ({ n: Number(id) })))).toEqualTypeOf<{ n: number }>();
expectTypeOf(rowOf(small.mapRows(() => ({ n: 1 }), { schema: { n: 'int64' } }))).toEqualTypeOf<{ n: bigint | null }>();
expectTypeOf(rowOf(small.deriveRows(() => ({ id: 'a', n: 1 })))).toEqualTypeOf<{
  region: string | null;
  id: string;
  n: number;
}>();
expectTypeOf(rowOf(small.deriveRows((row) => (row.region ? { id: 'a' } : {}))).id).toEqualTypeOf<
  string | bigint | null
>();
expectTypeOf(rowOf(small.filterRows(async (_, { signal }) => signal.aborted))).toEqualTypeOf<Small>();
expectTypeOf(rowOf(small.mapBatches<Small>((batch) => batch))).toEqualTypeOf<Small>();
expectTypeOf(rowOf(small.pipe(ops.limit(1)))).toEqualTypeOf<Record<string, unknown>>();
small.deriveRows((row) => ({ n: expectTypeOf(row).toEqualTypeOf<{ id: bigint }>() }), { columns: ['id'] });
// @ts-expect-error The function is not given that column.
small.filterRows((row) => row.region, { columns: ['id'] });
// @ts-expect-error There is no such column.
small.filterRows(() => true, { columns: ['di'] });
// @ts-expect-error A row is an object.
small.mapRows((row) => row.id);

// Transforms
void pipeline(readable, ops.fromRows(), ops.filter(col('id').gt(1)), ops.sort(desc('id')), ops.encode('csv'), writable);
void pipeline(readable, ops.decode('csv', { delimiter: ';' }), ops.toRows(), writable);
ixFrom(people)
  .pipe(ops.fromRows(), ops.limit(1), ops.toRows<Small>())
  .forEach((row) => void expectTypeOf(row).toEqualTypeOf<Small>());
ops.filter<Small>((c) => c.region.eq('north'));
ops.select('a', 'b');
ops.select({ a: col('b') });
ops.derive<Small>((c) => ({ next: c.id.add(1) }));
ops.rename({ a: 'b' });
ops.drop('a');
ops.join(small, { on: 'id', type: 'left' });
ops.join(small, { on: { a: 'id' }, suffix: '_2' });
ops.union(small);
ops.mapRows<Small>((row) => ({ n: row.id + 1n }), { concurrency: 2, schema: { n: 'int64' } });
ops.filterRows((row) => row.a === 1, { columns: ['a'] });
ops.aggregate(['a'], { n: count() });
ops.transform<Small>((rows) => rows.sort('id'), { memory: '1GB' });
// @ts-expect-error There is no such column.
ops.sort<Small>('di');
// @ts-expect-error That is an option of another format.
ops.encode('parquet', { delimiter: ';' });
// @ts-expect-error There is no such format.
small.toReadable('xml');
