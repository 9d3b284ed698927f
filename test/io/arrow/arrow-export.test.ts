import * as arrow from 'apache-arrow';
import fc from 'fast-check';
import { afterEach, expect, test } from 'vitest';
import type { Batch } from '../../../src/compute/column/column.js';
import { sliceBatch } from '../../../src/compute/column/take.js';
import { recordBatchExporter } from '../../../src/io/arrow/export.js';
import { importBatch } from '../../../src/io/arrow/import.js';
import { normalize } from '../../../src/io/arrow/normalize.js';
import { fromArrowSchema } from '../../../src/io/arrow/schema.js';
import type { Schema } from '../../../src/types/data-type.js';
import { parseSchema, parseType } from '../../../src/types/type-names.js';
import { testArena } from '../../support/arena.js';
import { anyScalar, dictionaryColumn, scalarsOf, TYPE_NAMES, tableOf } from '../../support/typed-values.js';

const arena = testArena();
afterEach(() => arena.free());

function exported({ schema, batch }: { schema: Schema; batch: Batch }): arrow.RecordBatch {
  const recordBatch = recordBatchExporter(schema)(arena, normalize(arena, batch, schema));
  // This poisons the heap, so that a record batch which still viewed it would show.
  arena.free();
  return recordBatch;
}

test.each([...TYPE_NAMES, 'null'])('%s survives export, IPC, slicing and import', (name) => {
  const type = parseType(name);
  const values = fc.array(name === 'null' ? fc.constant(null) : anyScalar(type), { minLength: 30, maxLength: 100 });
  const property = fc.property(values, fc.nat(9), fc.nat(9), fc.nat(9), (scalars, ourSlice, theirSlice, start) => {
    const { schema, batch } = tableOf(arena, ['x', name, scalars]);
    const ours = exported({ schema, batch: sliceBatch(arena, batch, ourSlice, batch.length - ourSlice) });
    const theirs = arrow.tableFromIPC(arrow.tableToIPC(new arrow.Table(ours))).batches[0]!.slice(theirSlice);
    expect(fromArrowSchema(theirs.schema)).toEqual(schema);
    const [column] = importBatch(arena, theirs, schema, start, theirs.numRows - start).columns;
    expect(scalarsOf(arena, column!, type)).toEqual(scalars.slice(ourSlice + theirSlice + start));
  });
  fc.assert(property, { seed: 3, numRuns: 15 });
});

test('Arrow reads the values that were put in', () => {
  const batch = exported(
    tableOf(
      arena,
      ['small', 'int8', ['-3', null]],
      ['large', 'uint64', ['18446744073709551615', null]],
      ['half', 'float16', ['1.5', null]],
      ['text', 'string', ['né', null]],
      ['day', 'date', ['1', null]],
      ['clock', 'time(ms)', ['1500', null]],
      ['price', 'decimal(5,2)', ['-12345', null]],
    ),
  );
  expect(batch.get(0)!.toArray().map(String)).toEqual([
    '-3',
    '18446744073709551615',
    '1.5',
    'né',
    '86400000',
    '1500',
    '-12345',
  ]);
  expect(batch.get(1)!.toArray()).toEqual(new Array(7).fill(null));
});

test.each(TYPE_NAMES)('null rows and padding of %s hold nothing', (name) => {
  const { schema, batch } = tableOf(arena, ['x', name, [null, null, null]]);
  arena.heap.bytes(batch.columns[0]!.validity, 1)[0] = 0b1111_1000;
  const { values, valueOffsets, nullBitmap, nullCount } = exported({ schema, batch }).data.children[0]!;
  const bytes = [values, valueOffsets, nullBitmap].flatMap((view) => (view ? [...new Uint8Array(view.buffer)] : []));
  expect([nullCount, new Set(bytes)]).toEqual([3, new Set([0])]);
});

test('dictionaries come out as plain text', () => {
  const batch = { length: 4, columns: [dictionaryColumn(arena, ['a', 'bc'], [1, null, 0, 1])] };
  const vector = exported({ schema: parseSchema({ x: 'string' }), batch }).getChild('x')!;
  expect([String(vector.type), ...vector]).toEqual(['Utf8', 'bc', null, 'a', 'bc']);
  expect(Buffer.from(vector.data[0]!.values.buffer).toString()).toBe('bcabc');
});

test('the batches of a run share one schema', () => {
  const { schema, batch } = tableOf(arena, ['x', 'int32', ['1']]);
  const exporter = recordBatchExporter(schema);
  const batches = [exporter(arena, batch), exporter(arena, batch)];
  expect(batches[0]!.schema).toBe(batches[1]!.schema);
  expect([...new arrow.Table(batches).getChild('x')!]).toEqual([1, 1]);
});

test('a batch without columns keeps its rows', () => {
  const batch = exported({ schema: [], batch: { length: 5, columns: [] } });
  expect([batch.numRows, batch.numCols, batch.slice(2).numRows]).toEqual([5, 0, 3]);
});
