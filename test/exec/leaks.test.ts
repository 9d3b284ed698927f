import { getEventListeners, once } from 'node:events';
import { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { expect, it } from 'vitest';
import { fromRows, type Pipeline, type RunOptions, range } from '../../src/index.js';
import { limit, toRows } from '../../src/pipeline/transforms/ops.js';
import { survivors } from '../support/garbage.js';

const sink = (objectMode = false) => new Writable({ objectMode, write: (_chunk, _encoding, done) => done() });

const USES: Record<string, (rows: Pipeline, options: RunOptions) => Promise<unknown>> = {
  toArray: (rows, options) => rows.toArray(options),
  writeCsv: (rows, options) => rows.writeCsv(sink(), options),
  async 'rows, to the end'(rows, options) {
    for await (const _ of rows.rows(options));
  },
  async 'rows, broken off'(rows, options) {
    for await (const _ of rows.rows(options)) break;
  },
  async 'batches, broken off'(rows, options) {
    for await (const _ of rows.batches(options)) break;
  },
  'batches, dropped': (rows, options) => rows.batches(options)[Symbol.asyncIterator]().next(),
  'rows, failed': (rows, options) =>
    expect(
      rows
        .filterRows(() => Promise.reject(new Error('no')))
        .toReadable('rows', options)
        .toArray(),
    ).rejects.toThrow('no'),
  'toReadable, to the end': (rows, options) => pipeline(rows.toReadable('csv', options), sink()),
  'toReadable, destroyed'(rows, options) {
    const readable = rows.toReadable('csv', options);
    return once(
      readable.once('data', () => readable.destroy()),
      'close',
    );
  },
  transforms: (rows, options) => pipeline(rows.batches(), limit(10), toRows(options), sink(true)),
};

it.each(Object.entries(USES))('%s lets go of the source, under a signal that lives on', async (_, use) => {
  const { signal } = new AbortController();
  async function request() {
    const source = Array.from({ length: 2000 }, (_, id) => ({ id }));
    await use(fromRows(source) as unknown as Pipeline, { signal }).then(() => {});
    return new WeakRef(source);
  }
  const sources = [await request(), await request(), await request()];
  expect((await survivors(sources)).length).toBe(0);
  expect(getEventListeners(signal, 'abort')).toEqual([]);
});

it('many runs put one listener on the signal that they share, and all hear it', async () => {
  const controller = new AbortController();
  const { signal } = controller;
  const endless = range(0, 1e12);
  const iterators = Array.from({ length: 12 }, (_, index) => {
    const other = { signal: new AbortController().signal };
    const rows = index % 2 ? endless.batches({ signal }) : limit(1e12)(endless, other);
    return rows[Symbol.asyncIterator](signal);
  });
  for (const iterator of iterators) await iterator.next();
  expect(getEventListeners(signal, 'abort').length).toBe(1);
  controller.abort(new Error('stop'));
  for (const iterator of iterators) await expect(iterator.next()).rejects.toThrow('stop');
  await expect.poll(() => getEventListeners(signal, 'abort')).toEqual([]);
});
