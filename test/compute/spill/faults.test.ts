import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Engine } from '../../../src/exec/run/engine.js';
import { col, from, MemoryBudget, type RunOptions, type RunStats } from '../../../src/index.js';
import { deferred } from '../../streams/tracked-source.js';
import { withStats } from '../../support/stats.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { everything, HAS_PROC, inBatches, openFilesIn, ROWS, spilling, table } from './plans.js';

const directory = fs.realpathSync(temporaryFolder());
const [output, elsewhere] = [temporaryFolder(), temporaryFolder()];
const memory = new MemoryBudget('64MiB');
const expected = await everything().toArray();
const sorted = from(table).sort('text');

const optionsFor = (threads: number, spill: RunOptions['spill'] = {}) =>
  spilling({ threads, memory, spill: { directory, ...spill } });

/** The table as a stream, which calls `interrupt` when half of it has been taken. */
function interrupted(interrupt: () => unknown) {
  return from(
    (async function* () {
      for (const [index, batch] of inBatches(100).entries()) {
        if (index === ROWS / 200) await interrupt();
        yield batch;
      }
    })(),
  );
}

/** Calls `before` with the number of each read and write on this thread. */
function onTransfers(before: (number: number) => void): void {
  let count = 0;
  for (const name of ['readSync', 'writeSync'] as const) {
    const transfer = fs[name];
    vi.spyOn(fs, name).mockImplementation((...args) => {
      before(count++);
      return transfer(...args);
    });
  }
}

/** Evenly spread reads and writes of `everything` on one thread, which between them fall in all its phases. */
async function moments(count: number): Promise<number[]> {
  let last = 0;
  onTransfers((number) => (last = number));
  await everything().toTable(optionsFor(1));
  vi.restoreAllMocks();
  return Array.from({ length: count }, (_, index) => Math.floor((last * index) / count));
}

async function expectFailure(pipeline: typeof sorted, options: RunOptions, failure: object): Promise<void> {
  await expect(pipeline.writeCsv(join(output, 'result.csv'), options)).rejects.toMatchObject(failure);
  expect(fs.readdirSync(output)).toEqual([]);
}

afterEach(async () => {
  vi.restoreAllMocks();
  expect([fs.readdirSync(directory), openFilesIn(directory), memory.used]).toEqual([[], [], 0]);
  expect(await from(table).limit(400).sort('text').toArray(optionsFor(2))).toHaveLength(400);
});

describe.each([1, 3])('on %d threads', (threads) => {
  test('every step spills, and the answer is the same', async () => {
    const { rows, total } = await withStats(everything(), optionsFor(threads));
    const steps = ['materialize', 'join build', 'join', 'partial aggregate', 'sort', 'merge'];
    expect(steps.filter((step) => total(step, 'spilledBytes') === 0)).toEqual([]);
    expect(rows).toEqual(expected);
  });

  test.runIf(HAS_PROC)('the file is private and has no name', async () => {
    let seen: unknown;
    const look = () =>
      (seen = [openFilesIn(directory).map((path) => fs.statSync(path).mode & 0o777), fs.readdirSync(directory)]);
    await interrupted(look).sort('text').toTable(optionsFor(threads));
    expect(seen).toEqual([[0o600], []]);
  });

  test.each([0, '60KiB', '120KiB'])('spill.maxBytes of %s is SPILL_FULL', async (maxBytes) => {
    const failure = { code: 'SPILL_FULL', message: expect.stringContaining('spill.maxBytes') };
    await expectFailure(everything(), optionsFor(threads, { maxBytes }), failure);
  });

  test('space that has been read back is used again', async () => {
    const { stats } = await withStats(sorted, spilling({ threads, spill: { directory, maxBytes: '1.5MiB' } }, 16_000));
    expect(stats.spilledBytes).toBeGreaterThan(2 * 2 ** 20);
  });

  test.for([
    ['missing', 'ENOENT', () => {}],
    ['a file', 'ENOTDIR', (path: string) => fs.writeFileSync(path, '')],
    ['read-only', 'EACCES', (path: string) => fs.mkdirSync(path, 0o500)],
  ] as const)('a folder that is %s is IO, but only once it is needed', async ([name, code, make], { skip }) => {
    if (code === 'EACCES' && !process.getuid?.()) skip('Permissions do not bind this user.');
    const path = join(elsewhere, `${name} ${threads}`);
    make(path);
    const options = optionsFor(threads, { directory: path });
    await expectFailure(sorted, options, { code: 'IO', message: expect.stringMatching(`${code}.*spill.directory`) });
    expect(await from(table).limit(10).sort('text').toArray(options)).toHaveLength(10);
  });

  const damages = {
    overwritten: (path: string) => fs.writeFileSync(path, Buffer.alloc(fs.statSync(path).size, 0xa5), { flag: 'r+' }),
    'cut short': (path: string) => fs.truncateSync(path, 0),
    'changed by a bit in each sector': (path: string) =>
      fs.writeFileSync(
        path,
        fs.readFileSync(path).map((byte, at) => (at % 512 === 100 ? byte ^ 1 : byte)),
        { flag: 'r+' },
      ),
  };
  test.runIf(HAS_PROC).for(Object.entries(damages))('a file that is %s is CORRUPT_DATA', async ([, damage]) => {
    for (const compression of ['none', 'lz4'] as const) {
      const input = interrupted(() => openFilesIn(directory).forEach(damage));
      await expectFailure(input.sort('text'), optionsFor(threads, { compression }), { code: 'CORRUPT_DATA' });
    }
  });

  test('leaving the loop in any phase of a join gives everything back', async () => {
    const left = from(table).limit(1000);
    const joined = left.join(left.derive({ id: col('id').mul(2) }), { on: 'id', type: 'full' });
    for (const wanted of [1, 150, 1400]) {
      let rows = 0;
      for await (const batch of joined.batches(optionsFor(threads))) {
        rows += batch.numRows;
        if (rows >= wanted) break;
      }
      expect([rows >= wanted, memory.used, openFilesIn(directory)]).toEqual([true, 0, []]);
    }
  });

  test.each([
    ['a merge', sorted],
    ['the groups of a partition', from(table).distinct('text')],
    ['a replay', sorted.union(sorted)],
  ])('leaving the loop during %s gives everything back', async (_, pipeline) => {
    for await (const _ of pipeline.batches(optionsFor(threads))) {
      expect(memory.used).toBeGreaterThan(0);
      break;
    }
  });
});

test('an abort in any phase gives everything back', async () => {
  for (const moment of await moments(8)) {
    const controller = new AbortController();
    onTransfers((number) => number === moment && controller.abort(new Error('aborted')));
    await expectFailure(everything(), { ...optionsFor(1), signal: controller.signal }, { message: 'aborted' });
    vi.restoreAllMocks();
    expect([memory.used, openFilesIn(directory)]).toEqual([0, []]);
  }
});

test('an abort while workers are in any phase gives everything back', async () => {
  // Each fragment is sent to each worker, so counting those messages steps through the phases.
  await sorted.limit(1).toTable(optionsFor(2));
  const [worker] = Engine.current().workers;
  const send = worker!.postMessage.bind(worker);
  for (let moment = 0, aborted = true; aborted; moment++) {
    const controller = new AbortController();
    let sent = 0;
    vi.spyOn(worker!, 'postMessage').mockImplementation((...args) => {
      if (sent++ === moment) setTimeout(() => controller.abort(new Error('aborted')), 3);
      send(...args);
    });
    const outcome = await everything()
      .toArray({ ...optionsFor(2), signal: controller.signal })
      .catch(String);
    aborted = controller.signal.aborted && typeof outcome === 'string';
    expect(outcome).toEqual(aborted ? 'Error: aborted' : expected);
    expect([memory.used, openFilesIn(directory), aborted || moment > 4]).toEqual([0, [], true]);
  }
});

test.each([
  ['ENOSPC', 'SPILL_FULL'],
  ['EIO', 'IO'],
])('a disk that gives %s in any phase is %s', async (cause, code) => {
  for (const moment of await moments(4)) {
    onTransfers((number) => {
      if (number === moment) throw Object.assign(new Error(cause), { code: cause });
    });
    await expectFailure(everything(), optionsFor(1), { code, cause: { code: cause } });
    vi.restoreAllMocks();
    expect([memory.used, openFilesIn(directory)]).toEqual([0, []]);
  }
});

test('lz4 shrinks what is spilled', async () => {
  const plain = await withStats(everything(), optionsFor(1));
  const packed = await withStats(everything(), optionsFor(1, { compression: 'lz4' }));
  expect(packed.rows).toEqual(expected);
  expect(packed.stats.spilledBytes).toBeLessThan(plain.stats.spilledBytes / 2);
});

test('a process that is killed leaves no file', async () => {
  const script = fileURLToPath(new URL('stalled-child.mjs', import.meta.url));
  const child = spawn(process.execPath, [script, directory], { stdio: ['pipe', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill());
  await once(child.stdout, 'data');
  if (HAS_PROC) expect(fs.statSync(openFilesIn(directory, child.pid)[0]!).size).toBeGreaterThan(2 ** 20);
  child.kill('SIGKILL');
  await once(child, 'exit');
  expect(fs.readdirSync(directory)).toEqual([]);
});

test('a worker that dies between spills fails the run', async () => {
  // Once idle, a worker cannot die holding the allocator's lock.
  const idle = deferred();
  let before = 0;
  const onProgress = ({ spilledBytes }: RunStats) => {
    if (spilledBytes > 0 && spilledBytes === before) idle.resolve();
    before = spilledBytes;
  };
  const input = interrupted(() => idle.promise.then(() => Engine.current().workers[0]!.terminate()));
  const failure = { code: 'IO', message: expect.stringContaining('worker thread died') };
  await expectFailure(input.sort('text'), { ...optionsFor(3), onProgress }, failure);
});
