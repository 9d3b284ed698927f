import { expectTypeOf } from 'vitest';
import { scanParquet, type UnknownRow } from '../../../src/index.js';
import { rowOf } from './sales.js';

const schema = { id: 'int32!' } as const;

const placed = scanParquet('sales/', {
  schema,
  partitions: { year: 'int32!', day: 'date' },
  fileColumn: 'file',
  rowIndexColumn: 'row',
  defaults: { id: 0 },
  fieldIds: { id: 1 },
});
expectTypeOf(rowOf(placed)).toEqualTypeOf<{ id: number; year: number; day: Date | null; file: string; row: number }>();

expectTypeOf(rowOf(scanParquet('sales/', { schema, partitions: false }))).toEqualTypeOf<{ id: number }>();

declare const name: string;
expectTypeOf(rowOf(scanParquet('sales/', { schema, fileColumn: name }))).toEqualTypeOf<{ id: number }>();

const declared = scanParquet('sales/', { schema: { row: 'int64' }, rowIndexColumn: 'row' });
expectTypeOf(rowOf(declared)).toEqualTypeOf<{ row: bigint | null }>();

expectTypeOf(rowOf(scanParquet('sales/', { partitions: { year: 'int32' } }))).toEqualTypeOf<UnknownRow>();

// @ts-expect-error: not a type
scanParquet('sales/', { schema, partitions: { year: 'int' } });
