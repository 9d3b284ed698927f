import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, vi } from 'vitest';
import { col, count, SpillwayError, scanCsv, scanLines, scanNdjson } from '../../../src/index.js';
import { SETTINGS, tuned } from '../../support/settings.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { expectFailure } from '../../support/text-files.js';

const schema = { id: 'int32!', note: 'string' } as const;
const latin1 = (text: string) => Buffer.from(text, 'latin1');

async function rejected(scan, input, options = {}, run = {}) {
  const rows: unknown[] = [];
  const onInvalid = ({ line, text, error }) => void rows.push([line, text, error.code]);
  const kept = await scan(input, { schema, onInvalid, ...options }).toArray(run);
  return { ids: kept.map(({ id }) => id), rows };
}

describe('a row of CSV is left out', () => {
  it.each([
    ['x,a', 'SCHEMA_MISMATCH'],
    [',a', 'SCHEMA_MISMATCH'],
    ['x,"a\nb"', 'SCHEMA_MISMATCH'],
    ['7', 'CORRUPT_DATA'],
    ['7,a,b', 'CORRUPT_DATA'],
    ['7,"torn', 'CORRUPT_DATA'],
    ['7,"a"b', 'CORRUPT_DATA'],
  ])('if it is %j', async (bad, code) => {
    for (const after of ['3,"c"\r\n4,d', '3,c\r\n4,d\r\n']) {
      const found = await rejected(scanCsv, Buffer.from(`id,note\r\n1,a\r\n2,b\r\n${bad}\r\n${after}`));
      expect(found).toEqual({ ids: [1, 2, 3, 4], rows: [[4, bad, code]] });
    }
  });

  it('if it is not UTF-8', async () =>
    expect(await rejected(scanCsv, latin1('id,note\n1,a\n2,"\ncaf\xe9"\n3,c\n'))).toEqual({
      ids: [1, 3],
      rows: [[3, '2,"\ncaf\ufffd"', 'CORRUPT_DATA']],
    }));

  it('if its quote is not closed within maxRowSize', async () => {
    const text = `id,note\n1,a\n2,b\n3,c\n0,"torn\n${'4,d\n'.repeat(100_000)}`;
    const { ids, rows } = await rejected(scanCsv, Buffer.from(text), { maxRowSize: '64KiB' });
    expect([ids.length, rows]).toEqual([100_003, [[5, '0,"torn', 'CORRUPT_DATA']]]);
  });

  it('without the rows that its open quote has taken in', async () => {
    const rows = Array.from({ length: 1000 }, (_, id) => (id === 100 ? '100,"ab' : id === 900 ? '900,"' : `${id},n,1`));
    const found = await rejected(scanCsv, Buffer.from(`id,note,n\n${rows.join('\n')}\n`));
    expect([found.ids.length, found.rows.map(([line]) => line)]).toEqual([998, [102, 902]]);
  });

  it('in a file of one column, whose empty rows stay nulls', async () =>
    expect(await rejected(scanCsv, Buffer.from('id\n1\n2\n\n"3\n4\nx\n\n'), { schema: { id: 'int32' } })).toEqual({
      ids: [1, 2, null, 4],
      rows: [
        [5, '"3', 'CORRUPT_DATA'],
        [7, 'x', 'SCHEMA_MISMATCH'],
      ],
    }));

  it('of the sample too, so that it decides no type', async () => {
    const rows = scanCsv(Buffer.from('id,note\n1,a\n2,b\nx,y,z\n3,c\n'), { onInvalid: 'skip' });
    expect((await rows.toArray()).map(({ id }) => id)).toEqual([1, 2, 3]);
  });

  it('only for the values that the run reads', async () => {
    const rows = scanCsv(Buffer.from('id,note\n1,a\nx,b\n'), { schema, onInvalid: 'skip' });
    expect(await rows.select('note').toArray()).toEqual([{ note: 'a' }, { note: 'b' }]);
  });
});

describe.each([
  ['CSV', scanCsv, 'id,note\n', (id) => `${id},"n\n${id}"\n`, 'x,"a"\n', 2],
  ['NDJSON', scanNdjson, '\n', (id) => `{"id":${id},"note":"${'n'.repeat(id % 9)}"}\n`, '{"id":1,"no\n', 1],
])('invalid rows of %s', (name, scan: typeof scanNdjson, head, good, bad, lines) => {
  const ids = Array.from({ length: 6000 }, (_, id) => id);
  const isAfterBad = (id: number) => id % 997 === 500 || id === 501;
  const text = head + ids.map((id) => (isAfterBad(id) ? bad : '') + good(id)).join('');
  const badLines = ids.filter(isAfterBad).map((id, earlier) => 2 + lines * id + earlier);
  const folder = join(temporaryFolder(), name);
  mkdirSync(folder);
  writeFileSync(join(folder, 'a'), text);
  writeFileSync(join(folder, 'b'), gzipSync(text));
  const runs = Object.entries({
    'one thread': SETTINGS['one thread'],
    'small chunks on workers': tuned({ threads: 3, memory: '2MiB' }, { forceWorkers: true }),
  });

  it.each(runs)('are reported in order, one at a time, with %s', async (_, run) => {
    const seen: unknown[] = [];
    const onInvalid = async ({ file, line, error }) => {
      await setTimeout(line % 3);
      seen.push([file, line, error instanceof SpillwayError && error.message.includes(`line ${line}`)]);
    };
    const onProgress = vi.fn();
    const totals = scan(folder, { schema, onInvalid }).agg({ rows: count(), sum: col('id').sum() });
    expect(await totals.toArray({ ...run, onProgress })).toEqual([{ rows: 12_000, sum: 6000 * 5999 }]);
    expect(seen).toEqual(['a', 'b'].flatMap((file) => badLines.map((line) => [join(folder, file), line, true])));
    expect(onProgress.mock.lastCall![0].rowsRejected).toBe(seen.length);
  });

  it.each(runs)('end the run at the first, or at the first too many, with %s', async (_, run) => {
    const first = new RegExp(`a", line ${badLines[0]}\\b`);
    await expect(scan(folder, { schema, sampleSize: 1 }).toArray(run)).rejects.toThrow(first);
    const fourth = new RegExp(`a", line ${badLines[3]}\\b.* number 4, and maxInvalid allows 3`);
    await expectFailure(scan(folder, { schema, maxInvalid: 3 }).toArray(run), 'LIMIT_EXCEEDED', fourth);
    const enough = scan(folder, { schema, maxInvalid: 2 * badLines.length });
    expect((await enough.toArray(run)).map(({ id }) => id)).toEqual([...ids, ...ids]);
  });

  it.each(runs)('are not reported past a limit, with %s', async (_, run) => {
    const onInvalid = vi.fn();
    await scan(folder, { schema, onInvalid }).limit(600).toArray(run);
    expect(onInvalid.mock.calls.map(([{ line }]) => line)).toEqual(badLines.slice(0, 2));
  });

  it("let the function's own error through", async () => {
    const error = new Error('mine');
    await expect(scan(folder, { schema, onInvalid: () => Promise.reject(error) }).toArray()).rejects.toBe(error);
  });
});

it('does not leave out sound rows that the sample did not foresee', async () => {
  const csv = Buffer.from(`id,late\n${'1,\n'.repeat(50_000)}2,5\n`);
  await expectFailure(
    scanCsv(csv, { sampleSize: 1, onInvalid: 'skip' }).toArray(),
    'SCHEMA_MISMATCH',
    /"late".*schema/,
  );
});

it.each(['{"id":2,"late":5}', '{"id":2,"empty":5}'])(
  'does not leave out %s, which the sample did not foresee',
  async (row) => {
    const json = Buffer.from(`${'{"id":1,"empty":null}\n'.repeat(10_000)}${row}\n`);
    const rows = scanNdjson<{ id: number }>(json, { sampleSize: 1, onInvalid: 'skip' });
    await expectFailure(rows.toArray(), 'SCHEMA_MISMATCH', /line 10001.*schema/);
    expect(await rows.select('id').toArray()).toHaveLength(10_001);
  },
);

it('leaves out a line that is not UTF-8', async () =>
  expect(await scanLines(latin1('a\n\xe9\nb'), { onInvalid: 'skip' }).toArray()).toEqual([
    { line: 'a' },
    { line: 'b' },
  ]));

it.each([{ onInvalid: 'ignore' }, { maxInvalid: -1 }, { onInvalid: 'fail', maxInvalid: 1 }])('refuses %j', (options) =>
  expect(() => scanCsv('a.csv', options as never)).toThrow(/onInvalid|maxInvalid/),
);

it.each([
  ['indented and back to back', (id) => `{\n  "id": ${id}\n}`, '', ''],
  ['spaced and back to back', (id) => `{ "id": ${id} }`, '', ''],
  ['in an array that starts with null', (id) => (Number.isNaN(id) ? 'null' : `{"id":${id}}`), ',', '[]'],
])('loses one object only, of those that are %s', async (_, spell, comma, [open = '', close = '']) => {
  const { ids, rows } = await rejected(
    scanNdjson,
    Buffer.from(open + [Number.NaN, 1, 2, 3].map(spell).join(comma) + close),
  );
  expect([ids, rows.length]).toEqual([[1, 2, 3], 1]);
});

it('is aborted while the function is stuck', async () => {
  const controller = new AbortController();
  const onInvalid = () => new Promise(() => controller.abort(new Error('enough')));
  const rows = scanCsv(Buffer.from('id,note\n1,a\nx,b\n'), { schema, onInvalid });
  await expect(rows.toArray({ signal: controller.signal })).rejects.toThrow('enough');
});
