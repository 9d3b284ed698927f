import { expectTypeOf } from 'vitest';
import { scanCsv, scanNdjson, type UnknownRow } from '../../../src/index.js';
import { rowOf } from './sales.js';

const sales = scanCsv('sales/', { schema: { id: 'int64!', zip: 'string' }, fileColumn: 'file', decimal: ',' });
expectTypeOf(rowOf(sales)).toEqualTypeOf<{ id: bigint; zip: string | null; file: string }>();

const events = scanNdjson(process.stdin, { schema: { tags: ['string!'] }, partitions: { day: 'date!' } });
expectTypeOf(rowOf(events)).toEqualTypeOf<{ tags: string[] | null; day: Date }>();

expectTypeOf(rowOf(scanCsv(new Response('a').body!))).toEqualTypeOf<UnknownRow>();
expectTypeOf(rowOf(scanCsv<{ a: string; b: number }>('a.csv', { schema: { a: 'string' } }))).toEqualTypeOf<{
  a: string;
  b: number;
}>();

// @ts-expect-error: not a type
scanCsv('a.csv', { schema: { id: 'int' } });
// @ts-expect-error: only CSV has one
scanNdjson('a.ndjson', { delimiter: ';' });
