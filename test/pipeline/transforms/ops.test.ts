import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { compose, Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { create, from as ixFrom, toArray } from 'ix/asynciterable';
import { map } from 'ix/asynciterable/operators/map';
import { withAbort } from 'ix/asynciterable/operators/withabort';
import { describe, expect, it, vi } from 'vitest';
import { col, count, desc, fromRows, MemoryBudget, Pipeline, range } from '../../../src/index.js';
import { defaultBudget } from '../../../src/memory/budget.js';
import * as ops from '../../../src/pipeline/transforms/ops.js';
import { temporaryFolder } from '../../support/temporary-folder.js';

const ROWS = [
  { region: 'north', qty: 1 },
  { region: 'south', qty: 5 },
  { region: 'north', qty: 3 },
];
const collect = (source) => toArray(source);
const stalled = (...rows) => {
  const source = new Readable({ objectMode: true, read() {} });
  for (const row of rows) source.push(row);
  return source;
};
const endless = (pulls = { count: 0 }) =>
  new Readable({
    objectMode: true,
    read() {
      this.push({ id: pulls.count++, text: 'x'.repeat(1000) });
    },
  });
const discard = () => new Writable({ objectMode: true, write: (_item, _encoding, done) => done() });
/** Node settles a pipeline as soon as one stage fails, without waiting for the others to clean up. */
const freed = () => vi.waitFor(() => expect(defaultBudget().used).toBe(0), { interval: 5 });

it('has a transform for every step', () => {
  const notSteps =
    /^(constructor|batches|rows|count|preview|schema|explain|scalar|cache|chunks|output|groupBy|rollup|cube|groupingSets|(to|write)[A-Z].*)$/;
  const steps = Object.getOwnPropertyNames(Pipeline.prototype).filter((name) => !notSteps.test(name));
  expect(Object.keys(ops)).toEqual(expect.arrayContaining(steps));
});

it('reports a mistake where it is made, and builds an expression once', async () => {
  expect(() => ops.limit(-1)).toThrow(/limit\(\) needs/);
  expect(() => ops.encode('cvs')).toThrow(/Did you mean "csv"/);
  expect(() => ops.decode('parquet', { shema: {} })).toThrow(/Did you mean "schema"/);
  expect(() => ops.toRows({ memroy: 1 })).toThrow(/memroy/);
  const build = vi.fn((c) => c.id.lt(2));
  const small = ops.filter(build);
  for (const length of [1, 5]) expect(await range(0, length).pipe(small).count()).toBe(Math.min(length, 2));
  expect(build).toHaveBeenCalledOnce();
});

const report = () => [
  ops.fromRows({ schema: { qty: 'int32' } }),
  ops.join(fromRows([{ region: 'north' }, { region: 'south' }]), { on: 'region' }),
  ops.aggregate(['region'], { total: col('qty').sum(), n: count() }),
  ops.transform((totals) => totals.sort(desc('total')), { memory: '16MiB' }),
  ops.drop('n'),
  ops.encode('csv'),
];

it.each([
  ['stream.pipeline()', (stages) => pipeline(Readable.from(ROWS), ...stages, text)],
  ['stream.compose()', (stages) => text(Readable.from(ROWS).pipe(compose(...stages)))],
  [
    "ix's pipe()",
    (stages) =>
      text(
        ixFrom(ROWS).pipe(
          ...stages,
          map((bytes) => bytes),
        ),
      ),
  ],
])('works in %s, and keeps the schema of an empty result', async (_, run) => {
  expect(await run(report())).toMatch(/^region,total\r?\nsouth,5\r?\nnorth,4\r?\n$/);
  expect(await run(report().toSpliced(1, 0, ops.filter(col('qty').gt(9))))).toMatch(/^region,total\r?\n$/);
});

it('runs neighbours as one plan, under the options of the last', async () => {
  const onProgress = vi.fn();
  const options = { memory: new MemoryBudget('8MiB'), onProgress };
  await pipeline(ROWS, ops.fromRows(), ops.sort('qty'), ops.toRows(options), collect);
  expect(onProgress.mock.lastCall[0].operators.map(({ name }) => name).join()).toMatch(/sort/);
  expect(
    await range(0, 9)
      .pipe(ops.sort(desc('id')))
      .explain(),
  ).toMatch(/^Sort/);
});

it.each(['csv', 'ndjson', 'arrow', 'parquet'])('decodes the %s that it encodes, and leaves no file', async (format) => {
  const directory = temporaryFolder();
  const schema = { region: 'string', qty: 'int32' };
  const stages = [ops.fromRows({ schema }), ops.encode(format), ops.decode(format, { schema })];
  expect(await pipeline(ROWS, ...stages, ops.toRows({ spill: { directory } }), collect)).toEqual(ROWS);
  expect(readdirSync(directory)).toEqual([]);
});

describe.each([
  ['stream.pipeline()', (stages) => stages],
  ['stream.compose()', (stages) => [compose(...stages)]],
])('in %s', (_, wrap) => {
  const error = new Error('mine');
  const through = (...steps) => wrap([ops.fromRows(), ...steps, ops.toRows()]);

  it("the source's error comes through, and the destination does not finish", async () => {
    const [source, destination] = [stalled({ id: 1 }), discard()];
    setTimeout(() => source.destroy(error), 5);
    await expect(pipeline(source, ...through(), destination)).rejects.toBe(error);
    expect(destination.writableFinished).toBe(false);
    await freed();
  });

  it("a callback's error comes through, and destroys the source", async () => {
    const source = endless();
    const failing = ops.filterRows(() => Promise.reject(error));
    await expect(pipeline(source, ...through(failing), discard())).rejects.toBe(error);
    expect(source.destroyed).toBe(true);
    await freed();
  });

  it("the destination's error comes through, and ends a run whose source has stalled", async () => {
    const source = stalled({ id: 1 });
    const destination = new Writable({ objectMode: true, write: (_row, _encoding, done) => done(error) });
    await expect(pipeline(source, ...through(), destination)).rejects.toBe(error);
    expect(source.destroyed).toBe(true);
    await freed();
  });

  it('an abort interrupts a stuck source', async () => {
    const source = stalled();
    const run = pipeline(source, ...through(), discard(), { signal: AbortSignal.timeout(5) });
    await expect(run).rejects.toMatchObject({ name: 'AbortError' });
    expect(source.destroyed).toBe(true);
    await freed();
  });
});

it('a limit ends a pipeline over an endless stream', async () => {
  const source = endless();
  expect(await pipeline(source, ops.fromRows(), ops.limit(2), ops.toRows(), collect)).toHaveLength(2);
  expect(source.destroyed).toBe(true);
});

it("ix's signal reaches a transform in the middle, and the source through it", async () => {
  const controller = new AbortController();
  let seen: AbortSignal;
  const source = create((signal) => {
    seen = signal;
    controller.abort(new Error('stop'));
    return { next: () => new Promise(() => {}) };
  });
  const rows = source.pipe(
    ops.fromRows(),
    ops.sort('id'),
    map((batch) => batch),
    ops.toRows(),
    withAbort(controller.signal),
  );
  await expect(toArray(rows)).rejects.toThrow('stop');
  expect(seen.aborted).toBe(true);
  await freed();
});

describe('toReadable', () => {
  it('gives rows, batches and bytes', async () => {
    expect(await fromRows(ROWS).toReadable('rows').toArray()).toEqual(ROWS);
    expect((await fromRows(ROWS).toReadable('batches').toArray())[0].numRows).toBe(3);
    expect(await text(range(0, 2).toReadable('csv', { header: false }))).toMatch(/^0\r?\n1\r?\n$/);
    expect(() => range(0, 1).toReadable('row')).toThrow(/Did you mean "rows"/);
  });

  it.each(['rows', 'batches', 'csv'])('of %s stops pulling when unread, and closes the source', async (format) => {
    const pulls = { count: 0 };
    const source = endless(pulls);
    const readable = fromRows(source).toReadable(format, { memory: '8MiB' });
    await once(readable, 'readable');
    await delay(50);
    expect(pulls.count).toBeLessThan(1000);
    await once(readable.destroy(), 'close');
    expect(source.destroyed).toBe(true);
  });

  it('can be destroyed while its source is stuck', async () => {
    const source = stalled();
    const readable = fromRows(source).toReadable('csv').resume();
    await delay(5);
    await once(readable.destroy(), 'close');
    expect(source.destroyed).toBe(true);
  });

  it('fails, and does not end', async () => {
    const readable = fromRows([{ a: 1 }, { a: 'x' }]).toReadable('parquet');
    await expect(readable.toArray()).rejects.toMatchObject({ code: 'SCHEMA_MISMATCH' });
    expect(readable.readableEnded).toBe(false);
  });
});

it('works where code cannot be made from strings', async () => {
  const child = fileURLToPath(new URL('ops-child.mjs', import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, ['--disallow-code-generation-from-strings', child]);
  expect(stdout).toBe([3, 2].map((id) => `${JSON.stringify({ id, '"); exit(1); ("': [{ id }] })}\n`).join(''));
});
