import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setImmediate as turn } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { col, count, fromRows, scanParquet } from 'spillway';
import type { Answer } from '../harness/answer.js';
import { checkOf, madeRows } from './made-rows.js';
import { COLUMNS, Digest } from './row-digest.js';

interface Scan {
  readonly path: string;
  readonly threads: number;
}

setFlagsFromString('--expose-gc');
const collectGarbage: () => void = runInNewContext('gc');

/** The JavaScript heap and the buffers that are still reachable. */
async function liveBytes(): Promise<number> {
  // Weak references are cleared, and finalizers run, only between turns of the event loop.
  for (let round = 0; round < 3; round++) {
    await turn();
    collectGarbage();
  }
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

function rowsOf({ path, threads }: Scan) {
  return scanParquet(path)
    .select(...COLUMNS)
    .rows({ threads });
}

/** Takes every row as an object. */
export async function read(scan: Scan): Promise<Answer> {
  const digest = new Digest();
  for await (const row of rowsOf(scan)) digest.add(row);
  return digest.answer;
}

/** Keeps one row in `every`, and gives the bytes that each of those holds on to. */
export async function keep({ every, ...scan }: Scan & { readonly every: number }) {
  const kept: object[] = [];
  let seen = 0;
  for await (const row of rowsOf(scan)) if (seen++ % every === 0) kept.push(row);
  const [rows, holding] = [kept.length, await liveBytes()];
  kept.length = 0;
  return { rows, bytesPerRow: (holding - (await liveBytes())) / rows };
}

/** Turns objects into a table. */
export async function build({ length }: { readonly length: number }): Promise<Answer> {
  return checkOf(await fromRows(madeRows(length)).toTable());
}

/** Sorts under a budget, and gives how late the event loop's timers were, in milliseconds. */
export async function sortAndWatch({ path, threads, memory }: Scan & { readonly memory: number }) {
  const delays = monitorEventLoopDelay({ resolution: 1 });
  const totals = { rows: 0, spilledBytes: 0 };
  const onProgress = ({ spilledBytes }: typeof totals) => Object.assign(totals, { spilledBytes });
  delays.enable();
  for await (const batch of scanParquet(path)
    .sort('l_shipdate', 'l_comment')
    .batches({ threads, memory, onProgress })) {
    totals.rows += batch.numRows;
  }
  delays.disable();
  return { ...totals, median: delays.percentile(50) / 1e6, p99: delays.percentile(99) / 1e6, most: delays.max / 1e6 };
}

/** Runs small pipelines one after another, and looks at the process after each fifth of them. */
export async function runMany({ pipelines, length }: { readonly pipelines: number; readonly length: number }) {
  const rows = madeRows(length);
  const looks = [];
  let workers = 0;
  process.on('worker', () => workers++);
  const start = performance.now();
  for (let done = 1; done <= pipelines; done++) {
    const groups = await fromRows(rows as Record<string, unknown>[])
      .filter(col('id').gte(0))
      .groupBy('mode')
      .agg({ items: count() })
      .sort('mode')
      .toArray();
    if (groups.reduce((sum, { items }) => sum + items, 0) !== length) throw new Error('A pipeline lost rows.');
    if (done % (pipelines / 5) === 0) {
      looks.push({
        done,
        each: (performance.now() - start) / done,
        live: await liveBytes(),
        rss: process.memoryUsage.rss(),
      });
    }
  }
  return { looks, workers };
}

/** Streams small results, every other one only to its first row, and looks at the process after each fifth of them. */
export async function streamMany({ runs }: { readonly runs: number }) {
  const { signal } = new AbortController();
  const looks = [];
  for (let done = 1; done <= runs; done++) {
    const source = fromRows(Array.from({ length: 50 }, (_, id) => ({ id, run: done })));
    const brokenOff = done % 2 === 0;
    let seen = 0;
    for await (const _ of done % 4 < 2 ? source.rows({ signal }) : source.toReadable('rows', { signal })) {
      seen++;
      if (brokenOff) break;
    }
    if (seen !== (brokenOff ? 1 : 50)) throw new Error('A stream lost rows.');
    if (done % (runs / 5) === 0) looks.push({ done, live: await liveBytes() });
  }
  return looks;
}
