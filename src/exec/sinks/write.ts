// Runs a plan into its destination: one file, or a folder of them.

import { invalidPlan } from '../../errors/messages.js';
import { type Destination, extensionOf, writeTo } from '../../io/store/open/destination.js';
import { openFolder } from '../../io/store/open/open-folder.js';
import { UPLOAD_OPTIONS, Uploader, type UploadOptions } from '../../io/store/s3/upload/uploader.js';
import { checkFolderOptions, FOLDER_OPTIONS, type FolderOptions } from '../../io/write/folder-layout.js';
import { type FolderOutput, writeFolder } from '../../io/write/folder-write.js';
import { onAbort } from '../../streams/on-abort.js';
import type { Hooks, Plan } from '../execute.js';
import type { RunStats } from '../metrics/stats.js';
import type { RunOptions } from '../run/options.js';
import { closeUnread } from '../sources/stream-inputs.js';
import { encodeFile } from './encode-file.js';
import { encodeFolder } from './encode-folder.js';
import { checkEncoding, type EncodeOptions, type OutputFormat } from './formats.js';

/** What every writer takes, besides the options of its format. `Name` is the name of a column. */
export type OutputOptions<Name extends string = string> = FolderOptions<Name> & UploadOptions & RunOptions;

/** Writes a plan's rows in a format. The destination and the run each stop the other when they fail. */
export async function write<Format extends OutputFormat>(
  name: Format,
  plan: Plan,
  destination: Destination,
  options?: EncodeOptions[Format] & OutputOptions,
): Promise<RunStats> {
  const others = [...UPLOAD_OPTIONS, ...FOLDER_OPTIONS];
  const { format, checked } = checkEncoding(name, options, others, extensionOf(destination));
  const layout = checkFolderOptions(options);
  const closed = new AbortController();
  const { signal } = closed;
  const interrupt = (reason: unknown): void => closed.abort(reason);
  const started = performance.now();
  const uploader = new Uploader(options, format.extension);
  let stats!: RunStats;
  let counted = { ...uploader.counters };
  const finish = (final: RunStats): void => {
    stats = final;
    counted = { ...uploader.counters };
  };
  // The run ends before its output is complete, so the last report is made here.
  const report = checked.onProgress;
  const running = { ...checked, signal, onProgress: report && ((latest: RunStats) => latest.done || report(latest)) };
  const isLocation = typeof destination === 'string' || destination instanceof URL;
  const hooks: Hooks = {
    isDrained: isLocation,
    needs: () => uploader.needs,
    begin: (run) => uploader.attach({ budget: run.budget, counters: run.metrics.output }),
    restart: () => uploader.detach(),
    finish,
    interrupt,
  };
  // On Node 20, `AbortSignal.any` would leave something behind on the caller's signal for every write.
  const stopListening = onAbort(checked.signal, () => interrupt(checked.signal?.reason));
  try {
    if (!layout) {
      await writeTo(destination, encodeFile(plan, running, hooks, format), uploader, interrupt, signal);
    } else if (isLocation) {
      const folder = await openFolder(destination, uploader, signal, options?.tableLog);
      const output: FolderOutput = (checkAhead) => encodeFolder(plan, running, hooks, format, layout, checkAhead);
      await writeFolder(folder, layout, format.extension, output, { signal, fail: interrupt });
    } else throw invalidPlan('partitionBy and maxFileSize write a folder, so they need a path or an s3:// URL.');
  } finally {
    stopListening();
    uploader.close();
    closeUnread(plan);
  }
  const total = (count: 'requests' | 'retries'): number => stats[count] + uploader.counters[count] - counted[count];
  const elapsedMs = performance.now() - started;
  const final = { ...stats, requests: total('requests'), retries: total('retries'), elapsedMs };
  await report?.(final);
  return final;
}
