// Ends a run in one way, prints the outcome, and then must exit by itself. The end of its input says that reads hang.
import { text } from 'node:stream/consumers';
import { col, MemoryBudget, scanParquet } from '../../dist/index.js';

const { ending, location, s3, schema, limit } = JSON.parse(process.argv[2]);
const numbers = scanParquet(location, { s3, schema });
const memory = new MemoryBudget('256MiB');
const options = { memory, threads: 2, [Symbol.for('spillway.tuning')]: { forceWorkers: true } };
const stalled = text(process.stdin);
const fail = () => stalled.then(() => Promise.reject(new Error('thrown')));

const endings = {
  async break() {
    for await (const _ of numbers.batches(options)) {
      await stalled;
      break;
    }
  },
  async limit() {
    let rows = 0;
    for await (const batch of numbers.filter(col('id').gt(0)).limit(limit).batches(options)) {
      rows += batch.numRows;
      if (rows === limit) await stalled;
    }
  },
  async abort() {
    const controller = new AbortController();
    stalled.then(() => controller.abort(new Error('aborted')));
    await numbers.toTable({ ...options, signal: controller.signal });
  },
  async 'idle abort'() {
    const controller = new AbortController();
    await numbers
      .batches({ ...options, signal: controller.signal })
      [Symbol.asyncIterator]()
      .next();
    await stalled;
    controller.abort();
  },
  async consumer() {
    for await (const _ of numbers.batches(options)) await fail();
  },
  onProgress: () => numbers.toTable({ ...options, onProgress: fail }),
  read: () => numbers.toTable(options),
  // Not forced, so that the workers are hired only after the consumer has gone. Held, so that no collection helps.
  async dropped() {
    globalThis.held = numbers.batches({ threads: 2, onProgress() {} })[Symbol.asyncIterator]();
    await globalThis.held.next();
  },
};

const outcome = await endings[ending]().then(
  () => 'ended',
  (error) => error.code ?? error.message,
);
process.on('exit', () => console.log(outcome, memory.used));
