import { deepStrictEqual } from 'node:assert';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, it } from 'vitest';
import { openDuckDB } from '../../../bench/duckdb.js';
import { Engine } from '../../../src/exec/run/engine.js';
import { col, SpillwayError, scanParquet } from '../../../src/index.js';
import { Arena } from '../../../src/memory/arena.js';
import { buildParquet } from '../../support/parquet-builder.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { randomFile, randomShape, seeded } from './random-files.js';

const FILES = Number(process.env.SPILLWAY_TEST_SEEDS ?? 14);
const MUTANTS = 24;
const EXTREMES = [-1, 0, 1, 255, 70_000, 2 ** 24, 2 ** 30 - 1, 2 ** 31 - 1, -(2 ** 31), 2 ** 32, 2 ** 53];
/** The files are a few kilobytes, so only a size that one merely claims could exhaust this. */
const OPTIONS = { threads: 1, memory: '8MiB' };

const folder = temporaryFolder();

const PADDING = 64;
const GUARD = Buffer.alloc(1024, 0x5a);
const allocateInArena = Arena.prototype.allocate;
let allocator;
let poison;
let overruns;

// Each block gets a guard after the padding that kernels may overrun, and is filled with a byte that the test chooses.
beforeEach(() => {
  allocator = Engine.current().allocator;
  overruns = 0;
  const { heap } = allocator;
  const real = Object.getPrototypeOf(allocator);
  const starts = new Set();
  const guardOf = (start) => heap.bytes(start + allocator.capacityOf(start) + PADDING, GUARD.length);
  Object.assign(allocator, {
    capacityOf: (address) => real.capacityOf.call(allocator, address) - GUARD.length,
    tryAllocate(account, bytes) {
      const start = real.tryAllocate.call(allocator, account, bytes + GUARD.length);
      if (start === 0) return 0;
      heap.kernels.fill(start, poison, allocator.capacityOf(start) + PADDING);
      guardOf(start).set(GUARD);
      starts.add(start);
      return start;
    },
    release(address) {
      if (starts.has(address) && !guardOf(address).equals(GUARD)) overruns++;
      if (allocator.isSole(address)) starts.delete(address);
      real.release.call(allocator, address);
    },
  });
  // An arena's kernels would go past the methods above.
  Arena.prototype.allocate = function (bytes) {
    const address = this.account.allocate(bytes);
    this.hold(address);
    allocator.release(address);
    return address;
  };
});

afterEach(() => {
  Arena.prototype.allocate = allocateInArena;
  for (const name of ['capacityOf', 'tryAllocate', 'release']) delete allocator[name];
});

function damage(random, bytes, start = 0, end = bytes.length) {
  const copy = Buffer.from(bytes);
  for (let left = random.pick([1, 1, 2, 5]); left > 0 && start < end; left--) {
    const at = start + random.below(Math.min(end - start, random.pick([8, 40, Infinity, Infinity])));
    const byte = random.pick([0, 0xff, copy[at] ^ (1 << random.below(8)), copy[at] + 1, random.below(256)]);
    copy.fill(byte & 255, at, Math.min(end, at + random.pick([1, 1, 1, 4])));
  }
  return copy;
}

/** Each changes a copy of one chunk or one of its pages, or else gives the damaged file. */
const MUTATIONS = {
  footer: ({ random, file }) =>
    damage(
      random,
      file,
      Math.max(4, file.length - 8 - random.below(file.readUInt32LE(file.length - 8) + 1)),
      file.length - 8,
    ),
  anywhere: ({ random, file }) => damage(random, file, random.below(file.length)),
  values({ random, page }) {
    page.body =
      random.below(4) === 0 ? page.body.subarray(0, random.below(page.body.length + 1)) : damage(random, page.body);
  },
  levels({ random, page }) {
    const name = random.pick(['definitions', 'repetitions']);
    page[name] &&= page[name].map((level) => (random.below(page.count) === 0 ? random.below(4) : level));
  },
  'bytes before compression'({ random, chunk, compress }) {
    chunk.compress = (bytes) => compress(random.below(chunk.pages.length) === 0 ? damage(random, bytes) : bytes);
  },
  'compressed bytes'({ random, chunk, compress }) {
    chunk.compress = (bytes) =>
      random.below(chunk.pages.length) === 0 ? damage(random, compress(bytes)) : compress(bytes);
  },
  encoding({ random, page }) {
    page.encoding = random.below(11);
  },
  'sizes of a page'({ random, page, chunk }) {
    page.header = { [random.pick([2, 2, 3])]: random.pick(EXTREMES) };
    if (random.below(2) === 0) page.count = random.pick(EXTREMES);
    chunk.details = { 6: 2n ** 40n };
  },
  'count of a page'({ random, page }) {
    page.count = random.pick([...EXTREMES, page.count - 1, page.count + 1]);
  },
  'details of a chunk'({ random, chunk }) {
    chunk.details = { [random.pick([4, 5, 6, 7, 9, 11])]: BigInt(random.pick([...EXTREMES, random.below(8)])) };
  },
};

function mutant(random, plan, file, mutate) {
  const [{ rows, chunks }] = plan.rowGroups;
  const copies = chunks.map((chunk) => ({ ...chunk, pages: chunk.pages.map((page) => ({ ...page })) }));
  const chunk = random.pick(copies.slice(1));
  const parts = { random, file, chunk, page: random.pick(chunk.pages), compress: chunk.compress ?? ((bytes) => bytes) };
  return mutate(parts) ?? buildParquet({ ...plan, rowGroups: [{ rows, chunks: copies }] });
}

async function outcomeOf(pipeline, byte) {
  poison = byte;
  try {
    return await pipeline.toArray(OPTIONS);
  } catch (error) {
    if (error instanceof SpillwayError && error.code !== 'OUT_OF_MEMORY') return error.code;
    throw error;
  }
}

it('gives rows or a clear error for damaged files, and stays within its blocks', {
  timeout: FILES * 2000,
}, async () => {
  const seen = { rows: 0, errors: 0 };
  for (let seed = 0; seed < FILES; seed++) {
    const random = seeded(seed);
    const { plan } = randomFile(random, randomShape(random, 'x', seed % 3), 1 + random.below(30));
    const file = buildParquet(plan);
    for (let round = 0; round < MUTANTS; round++) {
      const [name, mutate] = random.pick(Object.entries(MUTATIONS));
      const scan = scanParquet(mutant(random, plan, file, mutate));
      const pipeline = round % 3 === 0 ? scan.filter(col('id').mod(16).gt(9)) : scan;
      try {
        const outcome = await outcomeOf(pipeline, 0xdb);
        seen[Array.isArray(outcome) ? 'rows' : 'errors']++;
        // Rows that changed with what the heap held before would have come from outside the file.
        if (Array.isArray(outcome)) deepStrictEqual(await outcomeOf(pipeline, 0x01), outcome);
        expect({ overruns, held: allocator.charged }).toEqual({ overruns: 0, held: 0 });
      } catch (cause) {
        throw new Error(`Seed ${seed} failed in round ${round}, with damage to: ${name}.`, { cause });
      }
    }
  }
  expect(Math.min(seen.rows, seen.errors)).toBeGreaterThan((FILES * MUTANTS) / 10);
});

it("does the same for zstd's compressed blocks, which the builder cannot make", { timeout: FILES * 2000 }, async () => {
  const path = join(folder, 'zstd.parquet');
  const duck = await openDuckDB({ threads: '1' });
  await duck.connection.run(`COPY (SELECT (i * i)::VARCHAR AS x FROM range(200) t(i)) TO '${path}' (COMPRESSION zstd)`);
  duck.close();
  const [file, random] = [readFileSync(path), seeded(0)];
  const outcomes = [];
  for (let round = 0; round < 4 * FILES; round++)
    outcomes.push(await outcomeOf(scanParquet(damage(random, file, 20 + random.below(500))), 0xdb));
  expect(outcomes).toContain('CORRUPT_DATA');
  expect(overruns).toBe(0);
});
