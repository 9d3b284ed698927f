// The output files of one attempt at a task. They are staged, and appear only if the commit is given this attempt's report.

import type { OutputEncoding } from '../../exec/execute.js';
import type { OperatorChain } from '../../exec/executor/operator-chain.js';
import type { Run } from '../../exec/run/run.js';
import { encodeFiles, hiveDivision } from '../../exec/sinks/encode-folder.js';
import { encodeDataFiles } from '../../exec/sinks/tables/encode-data-files.js';
import { isRemote } from '../../io/lakehouse/paths.js';
import type { DataFileDetails } from '../../io/lakehouse/write/data-files.js';
import type { StagedFile, Staging } from '../../io/store/folder.js';
import type { FolderSink, SinkControl } from '../../io/store/sinks/sink.js';
import type { FileNaming } from '../../io/write/file-set.js';
import { FileSet } from '../../io/write/file-set.js';
import type { FileStart } from '../../io/write/folder-write.js';
import type { TaskAttempt } from '../run/files.js';
import type { OperationScope } from '../run/scope.js';
import type { PinnedTarget } from '../run/state.js';
import type { OutputPlace } from './places.js';
import { currentState, isTable, openTargetTable, placeOfFolder, placeOfTable } from './places.js';

/** A staged file, with what its commit needs to know of it. */
export interface OutputFile extends StagedFile {
  readonly size: number;
  readonly rows: number;
  readonly start: FileStart;
  /** Of a table's file. */
  readonly metrics?: DataFileDetails['metrics'] | undefined;
}

type Encoding = OutputEncoding<FileStart | Uint8Array>;
type OnEnd = (details: Omit<DataFileDetails, 'partition'>) => void;

export class TaskFiles {
  readonly #run: Run;
  readonly #staging: Staging;
  readonly #encoding: (onEnd: OnEnd) => Encoding;
  readonly #set: FileSet;
  readonly #tickets = new Map<string, unknown>();

  /** `target` is set if the job's output at this place is a table. */
  static async open(
    scope: OperationScope,
    place: number,
    target: PinnedTarget | undefined,
    attempt: TaskAttempt,
  ): Promise<TaskFiles> {
    const output = scope.job.outputs[place]!;
    if (!isTable(output)) {
      // An empty result has one file, to carry its schema.
      const division = { ...hiveDivision(output.layout), needsFile: attempt.task === 0 };
      const encoding = (): Encoding => encodeFiles(output.plan, output.format, division);
      return new TaskFiles(scope, await placeOfFolder(scope, output), output.format.extension, attempt, encoding);
    }
    const table = await openTargetTable(scope, output);
    const state = await currentState(table, target!);
    const settings = { parquet: output.parquet, fileBytes: output.settings.fileBytes };
    const encoding = (onEnd: OnEnd): Encoding => encodeDataFiles(output.plan, () => state.layout, settings, onEnd);
    return new TaskFiles(
      scope,
      await placeOfTable(scope, output, table, target!, state),
      state.layout.extension,
      attempt,
      encoding,
    );
  }

  private constructor(
    { run, job }: OperationScope,
    { folder, staging, uploader }: OutputPlace,
    extension: string,
    { task, attempt }: TaskAttempt,
    encoding: (onEnd: OnEnd) => Encoding,
  ) {
    this.#run = run;
    this.#staging = staging;
    this.#encoding = encoding;
    if (isRemote(folder.name)) uploader.reserveParts();
    const digits = (number: number, count: number): string => String(number).padStart(count, '0');
    const naming: FileNaming = {
      id: job.request.run,
      numberOf: (count) => digits(task, 5) + digits(count, 6) + digits(attempt, 10),
    };
    const control: SinkControl = { signal: run.signal, fail: (reason) => void run.interrupt(reason) };
    this.#set = new FileSet(
      { open: this.#open.bind(this), delete: this.#abandon.bind(this) },
      extension,
      control,
      naming,
    );
  }

  async write(rows: OperatorChain): Promise<OutputFile[]> {
    const [run, set] = [this.#run, this.#set];
    const files: { start: FileStart; size: number; rows: number; metrics?: OutputFile['metrics'] }[] = [];
    const { encode } = this.#encoding(({ metrics }) => {
      files.at(-1)!.metrics = metrics;
    });
    const count = (length: number): void => {
      files.at(-1)!.rows += length;
      run.metrics.countRows(length);
    };
    for await (const item of encode(run, [rows], count)) {
      if (item instanceof Uint8Array) files.at(-1)!.size += item.length;
      else files.push({ start: { folder: item.folder, keys: item.keys, values: item.values }, size: 0, rows: 0 });
      // A failure stops the run before the loop closes it, or that would wait for work in flight.
      await (item instanceof Uint8Array ? set.write(item) : set.next(item.folder)).catch((error: unknown) => {
        throw run.interrupt(error);
      });
    }
    await set.commit();
    return set.begun.map((path, place) => ({ ...files[place]!, path, ticket: this.#tickets.get(path) }));
  }

  /** Removes its files. It does what it can, and never rejects. */
  async undo(reason: unknown): Promise<void> {
    await this.#set.discard(reason).catch(() => {});
  }

  async #open(path: string, control: SinkControl): Promise<FolderSink> {
    const { write, discard, finish } = await this.#staging.open(path, control);
    return { write, discard, commit: async () => void this.#tickets.set(path, await finish()) };
  }

  #abandon(): Promise<void> {
    return this.#staging.abandon(Array.from(this.#tickets, ([path, ticket]) => ({ path, ticket })));
  }
}
