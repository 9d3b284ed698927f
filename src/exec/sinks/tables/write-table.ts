// A write to a table has three parts: load the table, write data files that nothing refers to yet, and commit them. Until
// the commit, a failure or a kill leaves the table as it was.

import type { SpillwayError } from '../../../errors/spillway-error.js';
import { checkReadOptions } from '../../../io/fetch/read-options.js';
import { IcebergTable } from '../../../io/iceberg/catalog/options.js';
import { isRemote } from '../../../io/lakehouse/paths.js';
import type { TableVersion } from '../../../io/lakehouse/snapshot.js';
import { withVended } from '../../../io/lakehouse/table-store.js';
import { checkComplete } from '../../../io/lakehouse/write/columns.js';
import { Commit, commitBaseOf, isDue } from '../../../io/lakehouse/write/commit.js';
import { NewDataFiles } from '../../../io/lakehouse/write/data-files.js';
import { overwrites } from '../../../io/lakehouse/write/options.js';
import type { SharedCommit, TableState, WriteTarget } from '../../../io/lakehouse/write/target.js';
import { ListMemory } from '../../../io/store/file-list.js';
import type { Folder } from '../../../io/store/folder.js';
import { withLeftBehind } from '../../../io/store/left-behind.js';
import { openFolder } from '../../../io/store/open/open-folder.js';
import { FileSet } from '../../../io/write/file-set.js';
import type { FileStart } from '../../../io/write/folder-write.js';
import { plansIn } from '../../../plan/binder/step-definitions.js';
import type { InsertStep } from '../../../plan/logical/plan.js';
import { onAbort } from '../../../streams/on-abort.js';
import type { Schema } from '../../../types/data-type.js';
import type { OutputEncoding } from '../../execute.js';
import type { WrittenFile } from '../../metrics/stats.js';
import type { OutputContext, TableWriteRequest } from '../output.js';
import { encodeDataFiles } from './encode-data-files.js';
import { inMetadataRun, type MetadataAccess, NO_ROWS } from './metadata-run.js';

/** A write's table, and what its requests for metadata go by. They end with `signal`. */
export async function openTarget(
  { destination, settings, options }: TableWriteRequest,
  signal: AbortSignal,
  shared?: SharedCommit,
): Promise<{ target: WriteTarget } & Pick<MetadataAccess, 'access' | 'counters'>> {
  const { s3, anonymous, write: { timeout, retries, objectOptions } = {} } = options;
  const read = { ...checkReadOptions({ timeout, retries }), objectOptions: objectOptions ?? {} };
  const counters = { requests: 0, retries: 0, bytesRead: 0 };
  const catalog = { signal, counters, s3, settings: read };
  const target =
    destination instanceof IcebergTable
      ? new (await import('../../../io/iceberg/write/target.js')).IcebergTarget(destination, settings, catalog, shared)
      : new (await import('../../../io/delta/write/target.js')).DeltaTarget(destination, settings, shared);
  return { target, access: { s3, anonymous, read }, counters };
}

export async function writeTable(request: TableWriteRequest, context: OutputContext): Promise<WrittenFile[]> {
  const { uploader, signal, options } = context;
  // An abort ends the requests for metadata only until the commit begins, since its outcome must then be learned.
  const lifetime = new AbortController();
  const { target, access, counters } = await openTarget(request, lifetime.signal);
  const stopListening = onAbort(signal, () => lifetime.abort(signal.reason));
  try {
    const lent = { options, access, uploader, counters };
    return await new TableWrite(request, context, target, lent).run(lifetime.signal, stopListening);
  } finally {
    stopListening();
    uploader.counters.requests += counters.requests;
    uploader.counters.retries += counters.retries;
  }
}

class TableWrite {
  readonly #request: TableWriteRequest;
  readonly #context: OutputContext;
  readonly #target: WriteTarget;
  readonly #lent: MetadataAccess;
  readonly #files = new NewDataFiles(new ListMemory());
  /** The table that the files are written for. A new one is known once the rows' columns are. */
  #base: TableState | undefined;
  #reads: readonly TableVersion[] = [];
  #written: { readonly folder: Folder; readonly set: FileSet } | undefined;

  constructor(request: TableWriteRequest, context: OutputContext, target: WriteTarget, lent: MetadataAccess) {
    this.#request = request;
    this.#context = context;
    this.#target = target;
    this.#lent = lent;
  }

  async run(lifetime: AbortSignal, ignoreAborts: () => void): Promise<WrittenFile[]> {
    const { signal, fail, itemsOf, whenReady } = this.#context;
    const { mode, transaction } = this.#request.settings;
    let commit: Commit | undefined;
    try {
      const due = await this.#load(lifetime);
      // A write that is skipped still has a run, for its stats and for the other outputs.
      if (due) await this.#writeFiles();
      else for await (const _ of itemsOf({ plans: [NO_ROWS], async *encode() {} }));
      await whenReady?.();
      signal.throwIfAborted();
      const base = this.#base!;
      const changesNothing = base.exists && this.#files.length === 0 && mode !== 'overwrite' && !transaction;
      if (!due || changesNothing) return [];

      ignoreAborts();
      commit = new Commit(this.#target, commitBaseOf(base), { mode, transaction, files: this.#files }, this.#reads);
      if (await inMetadataRun(this.#lent, lifetime, (context) => commit!.run(context, signal)))
        return Array.from(this.#files, ({ name, size, details }) => ({
          path: `${base.layout.folder}/${name}`,
          bytes: size,
          rows: details.rows,
        }));
    } catch (error) {
      const reason = commit || !signal.aborted ? error : signal.reason;
      fail(reason);
      throw commit?.mayBeApplied ? reason : withLeftBehind(reason, await this.#discard(reason));
    }
    if (!commit.mayBeApplied) await this.#discard(undefined);
    return [];
  }

  /** Gives whether the write is due. */
  async #load(lifetime: AbortSignal): Promise<boolean> {
    const { destination, settings } = this.#request;
    const target = this.#target;
    const due = await inMetadataRun(this.#lent, lifetime, async (context) => {
      this.#base = await target.load(context.store);
      if (!this.#base) await target.checkVacant?.(context);
      return !this.#base || isDue(context.store, target.label, this.#base, settings);
    });
    // The run sets memory aside for uploads as it starts, before a catalog has said where a new table is.
    const mayUpload = this.#base ? isRemote(this.#base.layout.folder) : destination instanceof IcebergTable;
    if (due && mayUpload) this.#context.uploader.expectUploads();
    return due;
  }

  #encoding(partitionOf: () => FileStart['values'], sizeOf: () => number): OutputEncoding<FileStart | Uint8Array> {
    const { plan, parquet, settings, options } = this.#request;
    let given: Schema = [];
    const describe: InsertStep['describe'] = async (schema) => {
      given = schema;
      this.#base ??= await this.#target.create(schema);
      const { insertion, storage } = this.#base.layout;
      if (storage) this.#context.uploader.useClient(withVended(options, storage));
      return insertion;
    };
    const { plans, encode } = encodeDataFiles(
      { op: 'insert', input: plan, describe },
      () => this.#base!.layout,
      { parquet, fileBytes: settings.fileBytes },
      (file) =>
        this.#files.add({
          name: this.#written!.set.begun.at(-1)!,
          size: sizeOf(),
          details: { ...file, partition: partitionOf() },
        }),
    );
    return {
      plans,
      encode: (run, chains, count) => {
        this.#reads = plansIn(plan).flatMap(
          (step) => (step.op === 'source' && run.versionsRead.get(step.source)) || [],
        );
        const { tableId, layout } = this.#base!;
        if (overwrites(settings.mode) && this.#reads.some((read) => read.tableId === tableId))
          checkComplete(given, layout.insertion.columns);
        return encode(run, chains, count);
      },
    };
  }

  async #writeFiles(): Promise<void> {
    const { uploader, signal, fail, itemsOf } = this.#context;
    const subfolders = new Set<string>();
    let file: { readonly start: FileStart; size: number } | undefined;
    const take = async (item: FileStart | Uint8Array): Promise<void> => {
      if (item instanceof Uint8Array) {
        file!.size += item.length;
        return this.#written!.set.write(item);
      }
      if (!this.#written) {
        const { folder: location, extension } = this.#base!.layout;
        const folder = await openFolder(location, uploader, signal, 'ignore');
        this.#written = { folder, set: new FileSet(folder, extension, { signal, fail }) };
      }
      file = { start: item, size: 0 };
      subfolders.add(item.folder);
      await this.#written.set.next(item.folder);
    };
    for await (const item of itemsOf(
      this.#encoding(
        () => file!.start.values,
        () => file!.size,
      ),
    )) {
      // A failure stops the run before the loop closes it, or that would wait for work in flight.
      await take(item).catch((error: unknown) => {
        fail(error);
        throw error;
      });
    }
    await this.#written?.set.commit();
    // Or a crash could keep the commit and lose the names of its files.
    await this.#written?.folder.sync([...subfolders]);
  }

  /** Removes the data files, and gives the failures that name any which remain. */
  async #discard(reason: unknown): Promise<SpillwayError[]> {
    const set = this.#written?.set;
    const failure = await set?.discard(reason).catch((error: SpillwayError) => error);
    return [...(failure ? [failure] : []), ...(set?.undiscarded ?? [])];
  }
}
