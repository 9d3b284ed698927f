import { AsyncLocalStorage } from 'node:async_hooks';
import { tracingChannel } from 'node:diagnostics_channel';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { range, writeAll } from '../../../src/index.js';
import { temporaryFolder } from '../../support/temporary-folder.js';

const folder = temporaryFolder();
const channel = tracingChannel('spillway:run');
const SUCCESS = ['start', 'end', 'asyncStart', 'asyncEnd'];
const FAILURE = ['start', 'end', 'error', 'asyncStart', 'asyncEnd'];

/** The events of some work, and the one object that they share. */
async function traceOf(work) {
  const [events, traces] = [[], new Set()];
  const listener = (event) => (trace) => {
    events.push(event);
    traces.add(trace);
  };
  const handlers = Object.fromEntries(FAILURE.map((event) => [event, listener(event)]));
  channel.subscribe(handlers);
  const error = await work().then(
    () => undefined,
    (reason) => reason,
  );
  channel.unsubscribe(handlers);
  expect(traces.size).toBe(1);
  const [trace] = traces;
  expect(trace.error).toBe(error);
  return { events, ...trace };
}

describe('the channel spillway:run', () => {
  const rows = range(0, 10);
  const label = 'nightly';
  const runs = {
    toArray: (pipeline) => pipeline.toArray({ label }),
    writeCsv: (pipeline) => pipeline.writeCsv(join(folder, 'a.csv'), { label }),
    writeAll: (pipeline) =>
      writeAll(
        ['b', 'c'].map((name) => pipeline.limit(5).output('csv', join(folder, name))),
        { label },
      ),
  };

  it.each(Object.entries(runs))('tells of %s once, with its label and stats', async (name, run) => {
    const files = { toArray: 0, writeCsv: 1, writeAll: 2 }[name];
    const good = await traceOf(() => run(rows));
    expect(good).toMatchObject({ events: SUCCESS, label, stats: { done: true, rows: 10 } });
    expect(good.stats.files).toHaveLength(files);
    const bad = await traceOf(() => run(rows.select('missing')));
    expect(bad).toMatchObject({ events: FAILURE, label, stats: { done: false }, error: { code: 'INVALID_PLAN' } });
  });

  it('takes an abort for a failure, but not a consumer that leaves', async () => {
    const left = await traceOf(async () => {
      for await (const _ of range(0, 1e9).rows()) break;
    });
    expect(left).toMatchObject({ events: SUCCESS, stats: { done: false } });
    const controller = new AbortController();
    const aborted = await traceOf(async () => {
      for await (const _ of range(0, 1e9).rows({ signal: controller.signal })) controller.abort(new Error('Enough.'));
    });
    expect(aborted).toMatchObject({ events: FAILURE, error: { message: 'Enough.' } });
  });

  it("does a run's work inside the stores that are bound to its start", async () => {
    const spans = new AsyncLocalStorage();
    channel.start.bindStore(spans, (trace) => trace.label);
    onTestFinished(() => void channel.start.unbindStore(spans));
    const seen = new Set();
    const watched = range(0, 5000).filterRows(() => seen.add(spans.getStore()));
    for await (const _ of watched.rows({ label: 'rows' })) expect(spans.getStore()).toBeUndefined();
    await watched.writeCsv(join(folder, 'a.csv'), { label: 'write' });
    expect([...seen]).toEqual(['rows', 'write']);
    spans.disable();
  });
});
