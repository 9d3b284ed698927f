import { availableParallelism, tmpdir } from 'node:os';
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import { defaultBudget, MemoryBudget } from '../../memory/budget.js';
import { parseSize, type Size } from '../../memory/sizes.js';
import type { SpillSettings } from '../../memory/spill-file.js';
import type { RunStats } from '../metrics/stats.js';

/** What every call that runs a pipeline takes. */
export interface RunOptions {
  /** The most memory that the run may hold, or a budget that several runs share. The default is one for the process. */
  readonly memory?: Size | MemoryBudget | undefined;
  /** How many threads compute, the calling one included. The default is the cores available; 1 starts no worker. */
  readonly threads?: number | undefined;
  /** Cancels the run, which rejects with the signal's reason. */
  readonly signal?: AbortSignal | undefined;
  /** Where and how much steps may spill to disk. */
  readonly spill?: SpillOptions | undefined;
  /** Gets the stats a few times a second, and once at the end with `done: true`. */
  readonly onProgress?: ((stats: RunStats) => void) | undefined;
  /** What int64 and uint64 values are in rows. With `'number'`, one past 2^53 is `INVALID_VALUE`. */
  readonly int64?: 'bigint' | 'number' | undefined;
  /** What decimals are in rows. */
  readonly decimal?: 'string' | 'number' | undefined;
}

/** Where and how much steps may spill to disk. */
export interface SpillOptions {
  /** The default is the system's folder for temporary files. */
  readonly directory?: string | undefined;
  /** The most that one run may have on disk at once. There is no limit by default. */
  readonly maxBytes?: Size | undefined;
  /** `'lz4'` trades time for disk space. The default is `'none'`. */
  readonly compression?: 'none' | 'lz4' | undefined;
}

/** Settings that only the tests change, to reach with small data the paths that large data takes. */
export interface Tuning {
  readonly batchRows: number;
  readonly constantHash: boolean;
  readonly optimize: boolean;
  /** Makes the calling thread leave every split to the workers, however small the job. */
  readonly forceWorkers: boolean;
  /** The most bytes that a blocking operator may hold before it spills. */
  readonly allowance: number;
  /** Runs the physical plan as it comes back from `JSON.stringify` and `JSON.parse`. */
  readonly throughJson: boolean;
}

/** The key of a partial `Tuning` among the run options. */
export const TUNING = Symbol.for('spillway.tuning');

/** Kernels run as fast on a quarter as many rows, but the TypeScript around them then takes longer to warm up. */
const BATCH_ROWS = 32_768;

const DEFAULT_TUNING: Tuning = {
  batchRows: BATCH_ROWS,
  constantHash: false,
  optimize: true,
  forceWorkers: false,
  allowance: Infinity,
  throughJson: false,
};

export interface CheckedOptions extends Pick<RunOptions, 'signal' | 'onProgress' | 'int64' | 'decimal'> {
  readonly budget: MemoryBudget;
  readonly threads: number;
  readonly spill: Omit<SpillSettings, 'state'>;
  readonly tuning: Tuning;
}

const NAMES: readonly (keyof RunOptions)[] = ['memory', 'threads', 'signal', 'spill', 'onProgress', 'int64', 'decimal'];
const SPILL_NAMES: readonly string[] = ['directory', 'maxBytes', 'compression'] satisfies (keyof SpillOptions)[];
/** More threads than this only wait for the allocator's lock. */
const MOST_THREADS = 256;

function expect(holds: boolean, name: string, wanted: string, value: unknown): void {
  if (value === undefined || holds) return;
  throw new SpillwayError('INVALID_PLAN', `${name} must be ${wanted}, not ${quote(String(value))}.`);
}

/** `others` names the options that the call takes besides. */
export function checkRunOptions(options: RunOptions = {}, others: readonly string[] = []): CheckedOptions {
  expect(typeof options === 'object' && options !== null, 'The options', 'an object', options);
  const names = [...NAMES, ...others];
  for (const name of Object.keys(options))
    expect(names.includes(name), 'An option', `one of ${names.join(', ')}`, name);
  const { memory, threads = availableParallelism(), signal, spill, onProgress, int64, decimal } = options;
  expect(Number.isInteger(threads) && threads >= 1, 'threads', 'a whole number from 1 up', threads);
  expect(typeof signal?.addEventListener === 'function', 'signal', 'an AbortSignal', signal);
  expect(typeof onProgress === 'function', 'onProgress', 'a function', onProgress);
  expect(int64 === 'bigint' || int64 === 'number', 'int64', '"bigint" or "number"', int64);
  expect(decimal === 'string' || decimal === 'number', 'decimal', '"string" or "number"', decimal);
  expect(typeof spill === 'object' && spill !== null, 'spill', 'an object', spill);
  for (const name of Object.keys(spill ?? {}))
    expect(SPILL_NAMES.includes(name), 'An option of spill', `one of ${SPILL_NAMES.join(', ')}`, name);
  expect(typeof spill?.directory === 'string', 'spill.directory', 'a path', spill?.directory);
  expect(
    ['none', 'lz4'].includes(spill?.compression ?? ''),
    'spill.compression',
    '"none" or "lz4"',
    spill?.compression,
  );
  const maxBytes = parseSize(spill?.maxBytes ?? Infinity, 'spill.maxBytes');
  const budget =
    memory instanceof MemoryBudget ? memory : memory === undefined ? defaultBudget() : new MemoryBudget(memory);
  const tuning = (options as { [TUNING]?: Partial<Tuning> })[TUNING] ?? {};
  for (const name of Object.keys(tuning))
    expect(name in DEFAULT_TUNING, 'An option of the tuning', `one of ${Object.keys(DEFAULT_TUNING).join(', ')}`, name);
  return {
    budget,
    threads: Math.min(threads, MOST_THREADS),
    spill: { directory: spill?.directory ?? tmpdir(), maxBytes, compress: spill?.compression === 'lz4' },
    signal,
    onProgress,
    int64,
    decimal,
    tuning: { ...DEFAULT_TUNING, ...tuning },
  };
}
