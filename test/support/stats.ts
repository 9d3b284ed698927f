import type { Pipeline, RunOptions, RunStats } from '../../src/index.js';

/** A run's rows and final stats. `total` adds a figure up over the operators of one name. */
export async function withStats(pipeline: Pipeline, options: RunOptions) {
  let stats: RunStats | undefined;
  const rows = await pipeline.toArray({ ...options, onProgress: (latest) => (stats = latest) });
  const total = (step: string, figure: 'spilledBytes' | 'extraPasses' | 'rows') =>
    stats!.operators.reduce((sum, operator) => sum + (operator.name === step ? operator[figure] : 0), 0);
  return { rows, stats: stats!, total };
}
