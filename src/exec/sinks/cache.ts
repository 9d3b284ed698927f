import { type Plan, resultOf } from '../execute.js';
import { NO_NODE } from '../metrics/run-metrics.js';
import { planRun } from '../planning.js';
import { checkRunOptions, type RunOptions } from '../run/options.js';
import { CachedRows } from '../sources/cached-rows.js';
import type { Source } from '../sources/source.js';

/** Frees the rows of a source that no pipeline refers to any more. */
const dropped = new FinalizationRegistry<CachedRows>((rows) => void rows.dispose().catch(() => {}));

/** Runs a plan, and gives one that replays its rows until `dispose` is called. */
export async function cache(plan: Plan, options?: RunOptions): Promise<{ plan: Plan; dispose(): Promise<void> }> {
  let rows: CachedRows | undefined;
  try {
    const filled = await resultOf(plan, 'consumed', checkRunOptions(options), async (run) => {
      // A run that has run out of memory may start again.
      await rows?.dispose();
      const { schema, chain } = await planRun(run, plan, false);
      const context = run.context(run.metrics.add(NO_NODE, 'cache'));
      rows = new CachedRows(run, schema);
      run.metrics.countRows(await rows.fill(chain().start(), context));
      return rows;
    });
    return replaying(filled);
  } catch (error) {
    await rows?.dispose();
    throw error;
  }
}

/** Apart from `cache`, so that the result does not keep the first plan and its sources alive. */
function replaying(rows: CachedRows): { plan: Plan; dispose(): Promise<void> } {
  const source: Source = { format: 'cache', rows };
  dropped.register(source, rows, rows);
  function dispose(): Promise<void> {
    dropped.unregister(rows);
    return rows.dispose();
  }
  return { plan: { op: 'source', source, repeatable: true }, dispose };
}
