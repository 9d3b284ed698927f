import { Readable } from 'node:stream';
import { type RecordBatch, tableFromArrays } from 'apache-arrow';
import { describe, expect, it, vi } from 'vitest';
import { type ArrowInput, from } from '../../../src/index.js';
import { deferred, settle } from '../../streams/tracked-source.js';

const batchOf = (...ids: number[]): RecordBatch => tableFromArrays({ id: Int32Array.from(ids) }).batches[0]!;
const BATCHES = [batchOf(1, 2), batchOf(3)];
const ROWS = [{ id: 1 }, { id: 2 }, { id: 3 }];
const reason = new Error('enough');
const usedUp = { code: 'INVALID_PLAN', message: expect.stringContaining('earlier run') };

async function* generate() {
  yield* BATCHES;
}

describe.each<[string, () => ArrowInput]>([
  ['an iterator', () => BATCHES.values()],
  ['an async generator', generate],
  ['a Node stream', () => Readable.from(BATCHES)],
  ['a web stream', () => Readable.toWeb(Readable.from(BATCHES))],
])('%s', (_, make) => {
  it('serves one run, whichever pipeline asks', async () => {
    const input = make();
    expect(await from(input).toArray()).toEqual(ROWS);
    await expect(from(input).toArray()).rejects.toMatchObject(usedUp);
  });

  it('serves the first of two runs that start together', async () => {
    const pipeline = from(make());
    const outcomes = await Promise.all([pipeline.toArray(), pipeline.toArray().catch((error: unknown) => error)]);
    expect(outcomes).toMatchObject([ROWS, usedUp]);
  });

  it('is not used up by schema() or explain(), even at the same time', async () => {
    const pipeline = from(make());
    const [schema, plan] = await Promise.all([pipeline.schema(), pipeline.explain()]);
    expect([schema.names, plan]).toEqual([['id'], expect.stringContaining('id')]);
    expect(await pipeline.toArray()).toEqual(ROWS);
  });
});

it('an array, or an iterable that starts afresh, serves any number of runs', async () => {
  for (const pipeline of [from(BATCHES), from({ [Symbol.asyncIterator]: generate }), from(from(BATCHES))]) {
    await pipeline.schema();
    expect([await pipeline.toArray(), await pipeline.toArray()]).toEqual([ROWS, ROWS]);
  }
});

it('an iterable that hides a one-shot iterator gives an error, not an empty result', async () => {
  const iterator = generate();
  const pipeline = from({ [Symbol.asyncIterator]: () => iterator });
  expect(await pipeline.toArray()).toEqual(ROWS);
  await expect(pipeline.toArray()).rejects.toMatchObject(usedUp);
});

it('an aborted schema() leaves the stream for a run', async () => {
  const gate = deferred();
  async function* slow() {
    await gate.promise;
    yield* BATCHES;
  }
  const pipeline = from(slow());
  const controller = new AbortController();
  const schema = pipeline.schema({ signal: controller.signal });
  await settle();
  controller.abort(reason);
  await expect(schema).rejects.toBe(reason);
  gate.resolve();
  expect(await pipeline.toArray()).toEqual(ROWS);
});

it.each([0, 1])('a limit of %d closes the stream', async (count) => {
  const stream = Readable.from(generate());
  expect(await from(stream).limit(count).toArray()).toEqual(ROWS.slice(0, count));
  expect(stream.destroyed).toBe(true);
});

describe.each([0, 1])('an abort ends a stream that has stalled after %d batches', (count) => {
  async function abort(input: ArrowInput, stalled: Promise<void>): Promise<void> {
    const controller = new AbortController();
    const rows = from(input).toArray({ signal: controller.signal });
    await stalled;
    for (let turn = 0; turn < 10; turn++) await settle();
    controller.abort(reason);
    await expect(rows).rejects.toBe(reason);
  }

  it('from Node', async () => {
    const stalled = deferred();
    const stream = new Readable({ objectMode: true, read: () => stalled.resolve() });
    for (const batch of BATCHES.slice(0, count)) stream.push(batch);
    await abort(stream, stalled.promise);
    expect(stream.destroyed).toBe(true);
  });

  it('from the web', async () => {
    const stalled = deferred();
    const cancel = vi.fn();
    const stream = new ReadableStream<RecordBatch>({
      start(controller) {
        for (const batch of BATCHES.slice(0, count)) controller.enqueue(batch);
      },
      pull: () => stalled.resolve(),
      cancel,
    });
    await abort(stream as unknown as ArrowInput, stalled.promise);
    expect(cancel).toHaveBeenCalledOnce();
  });
});

it('an abort gets into an endless source of empty batches', async () => {
  const controller = new AbortController();
  const empty = BATCHES[0]!.slice(0, 0);
  function* endless() {
    yield empty;
    setImmediate(() => controller.abort(reason));
    for (;;) yield empty;
  }
  await expect(from(endless()).count({ signal: controller.signal })).rejects.toBe(reason);
});

it("a stream's own error comes through unchanged", async () => {
  async function* failing() {
    yield* BATCHES;
    throw reason;
  }
  await expect(from(failing()).sort('id').toArray()).rejects.toBe(reason);
});

it('what is not a source of batches is refused', async () => {
  await expect(from({} as ArrowInput).toArray()).rejects.toMatchObject({ code: 'INVALID_PLAN' });
  await expect(from([BATCHES[0], ROWS[0]] as ArrowInput).toArray()).rejects.toMatchObject({ code: 'INVALID_VALUE' });
});
