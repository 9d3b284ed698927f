import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { col, count, fromRows, scanCsv } from '../../../src/index.js';
import { expectFailure, inChunks } from '../../support/text-files.js';

async function read(input, options?) {
  const onProgress = vi.fn();
  const rows = await scanCsv(input, options).toArray({ onProgress });
  return [rows.map(({ a }) => a), onProgress.mock.lastCall![0].emptyRowsSkipped];
}

it.each<[string, unknown[], number, object?]>([
  ['a\n1\n\n3\n', [1, null, 3], 0],
  ['a\r\n\r\n\r\nx\r\n\r\ny', [null, null, 'x', null, 'y'], 0],
  ['a\r1\r\r3\r', [1, null, 3], 0],
  ['a\r\r\n1\r\r\n3\r\r\n', [1, 3], 0],
  ['\n\na\n1\n\n\n', [1], 2],
  ['a\n\n', [], 1],
  ['\n1\n', [null, 1], 0, { header: false, schema: { a: 'int8' } }],
  ['a\n1\n\n#\n3\n\n#\n', [1, null, 3], 1, { comment: '#' }],
  ['a\n1\n\n(1 row)\n', [1], 1, { skipFooter: 1 }],
  ['a\n1\n\n3\n', [1, 3], 1, { skipEmptyRows: true }],
  ['a\n1\n\n3\n\n', [1, null, 3, null], 0, { skipEmptyRows: false }],
  ['a,b\n1,2\n,\n\n3,4\n,\n', [1, 3], 3],
  ['a,b\n1,2\n,\n', [1, null], 0, { skipEmptyRows: false }],
])('%j gives %j and counts %i empty rows', async (text, values, skipped, options) => {
  expect(await read(Buffer.from(text), options)).toEqual([values, skipped]);
  expect(await read(inChunks(text, 1), options)).toEqual([values, skipped]);
});

it('keeps runs of nulls that are longer than a row may be, in flat memory', async () => {
  const blank = '\n'.repeat(1_500_000);
  const totals = scanCsv(Buffer.from(`a\n1\n${blank}2\n${blank}`), { maxRowSize: '64KiB' });
  const onProgress = vi.fn();
  const rows = await totals.agg({ rows: count(), sum: col('a').sum() }).toArray({ memory: '1MiB', onProgress });
  expect(rows).toEqual([{ rows: blank.length + 2, sum: 3 }]);
  expect(onProgress.mock.lastCall![0]).toMatchObject({ emptyRowsSkipped: blank.length });
});

it('reads back the nulls of a lone column, wherever batches end', async () => {
  const runs = fc.array(fc.nat(3000), { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(runs, async (runs) => {
    const values = runs.flatMap((nulls, index) => [...new Array(nulls).fill(null), index]);
    const csv = fromRows(
      values.map((a) => ({ a })),
      { schema: { a: 'int32' } },
    ).toReadable('csv');
    expect((await scanCsv(csv).toArray({ memory: '1MiB' })).map(({ a }) => a)).toEqual(values);
  });
  await fc.assert(property, { seed: 3, numRuns: 15 });
});

it.each([
  ['a\n\n1\n', /line 2: .*declared not null/],
  ['a\n1\n\n2\n', /line 3: .*declared not null/],
])('refuses the blank line of %j where the column cannot be null', (text, message) =>
  expectFailure(read(Buffer.from(text), { schema: { a: 'int8!' } }), 'SCHEMA_MISMATCH', message),
);
