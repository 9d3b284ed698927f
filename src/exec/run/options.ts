import { availableParallelism, tmpdir } from 'node:os';
import { type CallStack, captureCallStack, GIVEN_AT } from '../../errors/call-stacks.js';
import { checkGroup, type OptionRules, oneOf, PARSED, wholeNumber } from '../../errors/options.js';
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
  /** Names the run for subscribers of the tracing channel `spillway:run`. */
  readonly label?: string | undefined;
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

/**
 * Kernels run as fast on far fewer rows. But the TypeScript around them then runs more often, and V8 compiles more of it,
 * on the very cores that the run is using.
 */
const BATCH_ROWS = 131_072;

const DEFAULT_TUNING: Tuning = {
  batchRows: BATCH_ROWS,
  constantHash: false,
  optimize: true,
  forceWorkers: false,
  allowance: Infinity,
  throughJson: false,
};

export interface CheckedOptions extends Pick<RunOptions, 'signal' | 'onProgress' | 'label' | 'int64' | 'decimal'> {
  readonly budget: MemoryBudget;
  readonly threads: number;
  readonly spill: Omit<SpillSettings, 'state'>;
  readonly tuning: Tuning;
  /** The call that gave the options, which answers for a mistake that is in no step. */
  readonly call: CallStack;
}

const RULES: OptionRules<RunOptions> = {
  memory: PARSED,
  threads: wholeNumber(1),
  signal: ['an AbortSignal', (value) => typeof (value as AbortSignal | null)?.addEventListener === 'function'],
  spill: PARSED,
  onProgress: ['a function', (value) => typeof value === 'function'],
  label: ['text', (value) => typeof value === 'string'],
  int64: oneOf('bigint', 'number'),
  decimal: oneOf('string', 'number'),
};
export const RUN_OPTIONS: readonly string[] = Object.keys(RULES);
const SPILL_RULES: OptionRules<SpillOptions> = {
  directory: ['a path', (value) => typeof value === 'string'],
  maxBytes: PARSED,
  compression: oneOf('none', 'lz4'),
};
/** More threads than this only wait for the allocator's lock. */
const MOST_THREADS = 256;

/** `others` names the options that the call takes besides. */
export function checkRunOptions(options: RunOptions = {}, others: readonly string[] = []): CheckedOptions {
  checkGroup('', options, RULES, others);
  const { memory, threads = availableParallelism(), signal, spill = {}, onProgress, label, int64, decimal } = options;
  checkGroup('spill', spill, SPILL_RULES);
  const maxBytes = parseSize(spill.maxBytes ?? Infinity, 'spill.maxBytes');
  const budget =
    memory instanceof MemoryBudget ? memory : memory === undefined ? defaultBudget() : new MemoryBudget(memory);
  const tuning = (options as { [TUNING]?: Partial<Tuning> })[TUNING] ?? {};
  checkGroup('the tuning', tuning, {}, Object.keys(DEFAULT_TUNING));
  return {
    budget,
    threads: Math.min(threads, MOST_THREADS),
    spill: { directory: spill.directory ?? tmpdir(), maxBytes, compress: spill.compression === 'lz4' },
    signal,
    onProgress,
    label,
    int64,
    decimal,
    tuning: { ...DEFAULT_TUNING, ...tuning },
    call: Reflect.get(options, GIVEN_AT) ?? captureCallStack(checkRunOptions),
  };
}
