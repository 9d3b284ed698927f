import { TUNING } from '../../src/exec/run/options.js';

/** Run options with the engine's internal settings changed. */
export function tuned(options, tuning) {
  return { ...options, [TUNING]: tuning };
}

/** Every result must be the same under each of these. */
export const SETTINGS = {
  default: {},
  'one thread': { threads: 1 },
  'workers only': tuned({ threads: 3 }, { forceWorkers: true, throughJson: true }),
  'tiny batches and a constant hash': tuned({ threads: 2 }, { batchRows: 7, constantHash: true, forceWorkers: true }),
  'spilling everything': tuned(
    { threads: 2, spill: { compression: 'lz4' } },
    { batchRows: 50, allowance: 4096, forceWorkers: true, throughJson: true },
  ),
  'a tiny budget, unoptimised': tuned({ threads: 1, memory: '4MiB' }, { batchRows: 100, optimize: false }),
};
