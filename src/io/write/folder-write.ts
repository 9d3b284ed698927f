// One write to a folder. A folder has no transaction, and a lock would outlive a writer that is killed. So a write
// lists the folder before its first file and again after its last, and goes on to delete old files only if all its own
// are there and no other write has added any that conflict. Of two writes that overlap, at least one sees the other's
// files. A write deletes only files of writes that began before it, so two never delete each other's.
import { basename, posix } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { quote, SpillwayError, withSentence } from '../../errors/spillway-error.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import type { Field } from '../../types/data-type.js';
import type { Folder } from '../store/folder.js';
import { leaving, nameFiles, withLeftBehind } from '../store/left-behind.js';
import { failureOf } from '../store/remote/failure.js';
import type { SinkControl } from '../store/sinks/sink.js';
import { FileSet, writeIdOf } from './file-set.js';
import { checkExisting, conflictsAmong, type FolderLayout, partitionFinder } from './folder-layout.js';

/** Says that the bytes after it are a new file's. */
export interface FileStart {
  /** Relative to the destination, and empty without partitions. */
  readonly folder: string;
  readonly keys: readonly Field[];
  readonly values: readonly Scalar[];
}

/** Rejects if a partition of the result may not be written. */
export type PartitionCheck = (partition: FileStart) => Promise<void>;

/** Starts the run. With `checkAhead`, every partition has passed it before the first item comes. */
export type FolderOutput = (checkAhead?: PartitionCheck) => AsyncIterable<FileStart | Uint8Array>;

/** Two writes that end together see each other. The one with the lower id waits so long for the other to withdraw. */
const PAUSES_MS = [25, 50, 100, 200, 400, 800];

/**
 * A write that has checked this many partitions one by one, and this part of the old files, checks all the others at
 * once. Sooner, a small write to a large table would touch every partition.
 */
const CHECK_ALL_AFTER = { partitions: 16, part: 1 / 8 };

const ONE_AT_A_TIME = 'Run writes to the same partitions one after another.';

/**
 * Old files go only once all the new ones are complete and `whenReady` has resolved. A failure before that removes the new
 * ones. Gives their paths, in the order of writing.
 */
export async function writeFolder(
  folder: Folder,
  layout: FolderLayout,
  extension: string,
  output: FolderOutput,
  control: SinkControl,
  whenReady?: () => Promise<void>,
): Promise<readonly string[]> {
  control.signal.throwIfAborted();
  const existing = await existingFiles(folder, layout);
  const files = new FileSet(folder, extension, control);
  await new FolderWrite(folder, layout, existing, files, control).run(output, whenReady);
  return files.begun;
}

/** The files that a folder has as a write begins. It refuses a folder that may not be written to. */
export async function existingFiles(folder: Folder, layout: FolderLayout): Promise<string[]> {
  if (await folder.isFile()) {
    const name = quote(folder.name.replace(/\/$/, ''));
    throw new SpillwayError(
      'ALREADY_EXISTS',
      `${name} is a file, and this write makes a folder. Remove it, or choose another name.`,
    );
  }
  const existing = await folder.list();
  checkExisting(layout, folder.name, existing);
  await folder.removeAbandoned();
  return existing;
}

/** What a write needs of its new files. */
export type NewFiles = Pick<FileSet, 'id' | 'paths' | 'undiscarded' | 'next' | 'write' | 'commit' | 'discard'>;

/** A write to a folder that had the `existing` files as it began. */
export class FolderWrite {
  readonly #folder: Folder;
  readonly #layout: FolderLayout;
  readonly #existing: readonly string[];
  readonly #files: NewFiles;
  readonly #control: SinkControl;
  /** The subfolders that have new files. */
  readonly #written = new Set<string>();
  readonly #replaced = new Set<string>();
  #keys: readonly Field[] = [];
  #checksAhead = false;
  /** Whether every old file may be deleted, once that has been asked. */
  #mayDeleteAll: boolean | undefined;
  #oldFilesOf: ((subfolder: string) => readonly string[]) | undefined;
  /** Resolves once it is known that the old files of the current partition may be deleted. */
  #permitted: Promise<void> | undefined;

  constructor(
    folder: Folder,
    layout: FolderLayout,
    existing: readonly string[],
    files: NewFiles,
    control: SinkControl,
  ) {
    this.#folder = folder;
    this.#layout = layout;
    this.#existing = existing;
    this.#files = files;
    this.#control = control;
  }

  async run(output: FolderOutput, whenReady?: () => Promise<void>): Promise<void> {
    const fail = (error: unknown): never => {
      this.#control.fail(error);
      throw error;
    };
    try {
      if (this.#layout.mode === 'overwrite') await this.#replace(this.#existing);
      this.#checksAhead = await this.#mustCheckAhead();
      const checkAhead: PartitionCheck = (partition) => this.#replace(this.#oldFilesIn(partition));
      for await (const item of output(this.#checksAhead ? checkAhead : undefined)) {
        // A failure stops the run before the loop closes it, or that would wait for work in flight.
        await (item instanceof Uint8Array ? this.#files.write(item) : this.#startFile(item)).catch(fail);
      }
      await this.#files.commit();
      // Or a crash could keep the deletions and lose the new names.
      if (this.#replaced.size > 0) await this.#folder.sync([...this.#written]);
      await this.#checkOverlap();
      await whenReady?.();
    } catch (error) {
      this.#control.fail(error);
      await this.#withdraw(this.#control.signal.reason);
    }
    if (this.#replaced.size > 0) await this.#deleteReplaced();
  }

  /**
   * Learning all partitions before the first file takes another pass over the rows. That is needed only if this write
   * may not delete, and so could not withdraw the files of new partitions once it came to an old one.
   */
  async #mustCheckAhead(): Promise<boolean> {
    if (this.#layout.mode !== 'overwritePartitions' || this.#existing.length === 0) return false;
    return !(await this.#mayDelete([posix.basename(this.#existing[0]!)]));
  }

  async #mayDelete(paths: readonly string[]): Promise<boolean> {
    try {
      await this.#folder.checkDeletable(paths);
      return true;
    } catch (error) {
      if (error instanceof SpillwayError && error.leftBehind) throw error;
      return false;
    }
  }

  #oldFilesIn({ folder, keys }: FileStart): readonly string[] {
    this.#oldFilesOf ??= partitionFinder(keys, this.#existing);
    return this.#oldFilesOf(folder);
  }

  async #startFile(start: FileStart): Promise<void> {
    const { folder: subfolder, keys } = start;
    if (this.#layout.mode === 'overwritePartitions' && !this.#checksAhead && !this.#written.has(subfolder)) {
      const { partitions, part } = CHECK_ALL_AFTER;
      if (this.#written.size >= partitions && this.#replaced.size >= part * this.#existing.length) {
        this.#mayDeleteAll ??= await this.#mayDelete(this.#existing.filter((path) => !this.#replaced.has(path)));
      }
      const isFirst = this.#replaced.size === 0;
      this.#permitted = this.#replace(this.#oldFilesIn(start));
      // Later partitions are seldom refused, so their files are begun while the store is asked.
      if (isFirst) await this.#permitted;
      else this.#permitted.catch(this.#control.fail);
    }
    this.#written.add(subfolder);
    this.#keys = keys;
    await this.#files.next(subfolder, this.#permitted);
  }

  /** Marks old files for deletion, and finds out whether that will be allowed. */
  async #replace(paths: readonly string[]): Promise<void> {
    for (const path of paths) this.#replaced.add(path);
    if (this.#mayDeleteAll) return;
    await this.#folder.checkDeletable(paths).catch((error: unknown) => {
      throw withSentence(error, 'Replacing files takes the permission to delete them, so the old ones stay.');
    });
  }

  async #checkOverlap(): Promise<void> {
    const { id } = this.#files;
    const known = new Set(this.#existing);
    const { name } = this.#folder;
    for (let tries = 0; ; tries++) {
      const present = await this.#folder.list();
      this.#checkOwn(present, 'so this write was undone');
      const added = present.filter((path) => !known.has(path) && writeIdOf(path) !== id);
      const conflicts = conflictsAmong(this.#layout, this.#keys, added, this.#written);
      if (conflicts.length === 0) return;
      if (tries === PAUSES_MS.length || conflicts.some((path) => (writeIdOf(path) ?? '') < id)) {
        throw new SpillwayError(
          this.#layout.mode === 'error' ? 'ALREADY_EXISTS' : 'OBJECT_CHANGED',
          `Another write added ${quote(conflicts[0]!)} to ${quote(name)} meanwhile, so this write was undone. ${ONE_AT_A_TIME}`,
        );
      }
      await delay(PAUSES_MS[tries], undefined, { signal: this.#control.signal });
    }
  }

  #checkOwn(present: readonly string[], outcome: string): void {
    // Names are compared, since a disk may respell their folders.
    const names = new Set(present.filter((path) => path.includes(this.#files.id)).map((path) => posix.basename(path)));
    const lost = [...this.#files.paths].find((path) => !names.has(posix.basename(path)));
    if (lost === undefined) return;
    throw new SpillwayError(
      'OBJECT_CHANGED',
      `Another write or program removed the new file ${quote(lost)} from ${quote(this.#folder.name)}, ${outcome}. ${ONE_AT_A_TIME}`,
    );
  }

  /** Removes the new files, and rejects. */
  async #withdraw(reason: unknown): Promise<never> {
    const failure = await this.#files.discard(reason).catch((error: SpillwayError) => error);
    const failures = [...this.#files.undiscarded];
    if (failure) {
      // A role that may not delete may have been refused its files too.
      const present = (await this.#listAfter(failure))?.map((path) => basename(path));
      const names = present && new Set(present);
      const left = (failure.leftBehind ?? []).filter((location) => names?.has(basename(location)) ?? true);
      if (left.length > 0) failures.unshift(leaving(failure, left));
    }
    throw withLeftBehind(reason, failures);
  }

  async #deleteReplaced(): Promise<void> {
    await this.#folder.delete([...this.#replaced]).catch(async (error: SpillwayError) => {
      const present = (await this.#listAfter(error)) ?? [];
      const isIntact = present.filter((path) => this.#replaced.has(path)).length === this.#replaced.size;
      if (!isIntact) throw oldFilesRemain(error);
      const message = `${error.message} No old file could be deleted, so this write was undone.`;
      await this.#withdraw(new SpillwayError(error.code, message, { cause: error.cause }));
    });
    const present = await this.#listAfter();
    if (!present) return;
    // A write that was under way at the first listing may have ended just before its first files went. The rest follow.
    const earlier = new Set([...this.#replaced].flatMap((path) => writeIdOf(path) ?? []));
    const rest = present.filter((path) => earlier.has(writeIdOf(path) ?? ''));
    const isWhole = this.#layout.mode === 'overwrite';
    const stale = isWhole ? rest : [...this.#written].flatMap(partitionFinder(this.#keys, rest));
    await this.#folder.delete(stale).catch((error: SpillwayError) => {
      throw oldFilesRemain(error);
    });
    this.#checkOwn(present, 'just as this write had deleted the old files');
  }

  /** What a deletion has left, if that can be learned. It is too late for an abort. */
  async #listAfter(failure?: SpillwayError): Promise<string[] | undefined> {
    // A request that went unanswered may still take effect.
    if ((failureOf(failure)?.recovery ?? 'none') !== 'none') return undefined;
    return this.#folder.list(new AbortController().signal).catch(() => undefined);
  }
}

function oldFilesRemain(error: SpillwayError): unknown {
  const names = nameFiles(error.leftBehind ?? []);
  return withSentence(
    error,
    `The new files are complete. These old ones may remain, and must be removed by hand: ${names}.`,
  );
}
