import assert from 'node:assert';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import * as arrow from 'apache-arrow';
import { describe, expect, test } from 'vitest';
import { count, desc, from } from '../../../src/index.js';
import { fromArrowSchema } from '../../../src/io/arrow/schema.js';
import { typeName } from '../../../src/types/data-type.js';
import { batchOf, Sampler } from '../../support/nested-samples.js';
import { SETTINGS } from '../../support/settings.js';

const CASES_PER_SETTING = 25;

/** A random nested column `x` beside each row's `id`. */
function caseOf(seed: number) {
  const sampler = new Sampler(seed);
  const x = sampler.column(1 + sampler.below(40), 1 + sampler.below(3));
  const id = arrow.makeVector(Int32Array.from(x.cells.keys())).data[0];
  return { input: from(batchOf({ id: { data: id }, x })), cells: x.cells.map((cell, id) => ({ ...cell, id })) };
}

const rowsOf = (cells) => cells.map(({ id, value }) => ({ id, x: value }));

function csvCell(cell: string | null): string {
  return cell !== null && /[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : (cell ?? '');
}

/** Checks that exported data holds its rows and nothing else, at every depth. */
function checkCompact(data: arrow.Data, { nullable }: arrow.Field): void {
  const { length, valueOffsets, children, type } = data;
  const nulls = Array.from({ length }, (_, row) => row).filter((row) => !data.getValid(row));
  if (!nullable) assert.equal(data.nullCount, 0);
  if (valueOffsets) {
    assert.deepEqual([valueOffsets[0], valueOffsets[length]], [0, (children[0] ?? data.values).length]);
    for (const row of nulls) assert.equal(valueOffsets[row], valueOffsets[row + 1]);
  }
  for (const [index, child] of children.entries()) {
    checkCompact(child, type.children[index]);
    if (valueOffsets) continue;
    assert.equal(child.length, length);
    for (const row of nulls) assert(isBlank(child, row));
  }
}

function isBlank({ valueOffsets, values, children, stride, type }: arrow.Data, row: number): boolean {
  if (valueOffsets) return valueOffsets[row] === valueOffsets[row + 1];
  if (!values) return children.every((child) => isBlank(child, row));
  if (arrow.DataType.isBool(type)) return ((values[row >> 3] >> (row & 7)) & 1) === 0;
  return values.subarray(row * stride, (row + 1) * stride).every((part) => Number(part) === 0);
}

describe.each(Object.entries(SETTINGS).map(([name, options], index) => [name, options, index]))(
  'random nested values with %s',
  (_, options, index) => {
    const cases = Array.from({ length: CASES_PER_SETTING }, (_, run) =>
      caseOf(7919 * (CASES_PER_SETTING * index + run)),
    );

    test('come out of filter, sort and limit as rows, Arrow and CSV', async () => {
      for (const { input, cells } of cases) {
        const pipeline = input
          .filter((c) => c.id.mod(5).neq(1))
          .sort(desc('id'))
          .limit(20, { offset: 1 });
        const kept = cells
          .filter(({ id }) => id % 5 !== 1)
          .reverse()
          .slice(1, 21);
        assert.deepStrictEqual(await pipeline.toArray(options), rowsOf(kept));

        const table = await pipeline.toTable(options);
        for (const { data } of table.batches) checkCompact(data.children[1], table.schema.fields[1]);
        assert.deepStrictEqual(await from(arrow.tableFromIPC(arrow.tableToIPC(table))).toArray(), rowsOf(kept));

        const sink = new PassThrough();
        const [csv] = await Promise.all([text(sink), pipeline.writeCsv(sink, { ...options, header: false })]);
        expect(csv).toBe(kept.map((cell) => `${cell.id},${csvCell(cell.text)}\n`).join(''));
      }
    });

    test('come out of a slice as they went in', async () => {
      for (const { input, cells } of cases) {
        assert.deepStrictEqual(await input.limit(30, { offset: 3 }).toArray(options), rowsOf(cells.slice(3, 33)));
      }
    });

    test('come out of groupBy as its keys, unless they hold variants', async () => {
      for (const { input, cells } of cases) {
        const grouped = input.groupBy('id', 'x').agg({ rows: count() }).sort('id').drop('rows');
        const { type } = fromArrowSchema(await input.schema())[1];
        if (typeName(type).includes('variant')) await expect(grouped.toArray(options)).rejects.toThrow(/variants/);
        else assert.deepStrictEqual(await grouped.toArray(options), rowsOf(cells));
      }
    });
  },
);
