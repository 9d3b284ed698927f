// Runs plans into their destinations. The destinations and the run each stop the other when they fail.

import { IcebergTable } from '../../io/iceberg/catalog/options.js';
import { type Destination, isLocation } from '../../io/store/open/destination.js';
import { Uploader } from '../../io/store/s3/upload/uploader.js';
import { onAbort } from '../../streams/on-abort.js';
import { executeInto, type Hooks, type Plan, withResults } from '../execute.js';
import type { RunStats, WrittenFile } from '../metrics/stats.js';
import { traced } from '../metrics/tracing.js';
import type { CheckedOptions } from '../run/options.js';
import { holdCaches } from '../sources/held-caches.js';
import { closeUnread } from '../sources/stream-inputs.js';
import type { EncodeOptions, OutputFormat } from './formats.js';
import { type OutputOptions, type PlannedOutput, planOutput } from './output.js';
import { writeTogether } from './write-together.js';

/** Writes a plan's rows in a format. */
export async function write<Format extends OutputFormat>(
  name: Format,
  plan: Plan,
  destination: Destination,
  options?: EncodeOptions[Format] & OutputOptions,
): Promise<RunStats> {
  const { output, checked } = planOutput(name, plan, destination, options);
  return writeOutputs([output], checked);
}

/** Writes one or more outputs in one run. */
export function writeOutputs(outputs: readonly PlannedOutput[], checked: CheckedOptions): Promise<RunStats> {
  return traced(checked, async (onStats) => {
    const closed = new AbortController();
    const { signal } = closed;
    const interrupt = (reason: unknown): void => closed.abort(reason);
    const started = performance.now();
    const uploaders = outputs.map(({ options, extension }) => new Uploader(options, extension));
    // Once the run has begun, they all count in its counters.
    const [uploader] = uploaders as [Uploader];
    let stats!: RunStats;
    let counted = { ...uploader.counters };
    const finish = (final: RunStats): void => {
      stats = final;
      counted = { ...uploader.counters };
    };
    // The run ends before its output is complete, so the last report is made here.
    const report = checked.onProgress;
    const running = { ...checked, signal, onProgress: report && ((latest: RunStats) => latest.done || report(latest)) };
    const hooks: Hooks = {
      isDrained: outputs.every(({ destination }) => isLocation(destination) || destination instanceof IcebergTable),
      finish,
      interrupt,
      outer: onStats,
    };

    function writeAlone(output: PlannedOutput): Promise<WrittenFile[]> {
      const own: Hooks = {
        ...hooks,
        needs: () => uploader.needs,
        begin: (run) => uploader.attach({ budget: run.budget, counters: run.metrics.output }),
        restart: () => uploader.detach(),
      };
      return output.write({
        uploader,
        options: checked,
        signal,
        fail: interrupt,
        itemsOf: (encoding) => executeInto(encoding, running, own),
      });
    }

    // On Node 20, `AbortSignal.any` would leave something behind on the caller's signal for every write.
    const stopListening = onAbort(checked.signal, () => interrupt(checked.signal?.reason));
    const plan = withResults(outputs.flatMap(({ plans }) => plans));
    let files: WrittenFile[];
    try {
      await using _ = holdCaches(plan);
      files = await (outputs.length === 1
        ? writeAlone(outputs[0]!)
        : writeTogether(outputs, uploaders, running, hooks, closed));
    } finally {
      stopListening();
      for (const each of uploaders) each.close();
      closeUnread(plan);
    }
    const total = (count: 'requests' | 'retries'): number => stats[count] + uploader.counters[count] - counted[count];
    const elapsedMs = performance.now() - started;
    const final = { ...stats, requests: total('requests'), retries: total('retries'), elapsedMs, files };
    onStats(final);
    await report?.(final);
    return final;
  });
}
