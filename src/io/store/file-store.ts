import type { BigIntStats } from 'node:fs';
import { lstat, readdir, realpath, stat } from 'node:fs/promises';
import { dirname, isAbsolute, join, resolve, sep } from 'node:path';
import { quote, SpillwayError } from '../../errors.js';
import { yieldIfDue } from '../../streams/time-slice.js';
import { fileError, ignoreMissing } from './file-errors.js';
import { FileList, foldersIn, ListMemory } from './file-list.js';
import { readLocal, versionOf } from './local-file.js';
import { readLocalCommits, refuseLocalTable, tableAbove, tableAt } from './local-tables.js';
import { compareNames, dataFiles, findWildcard, isDataFolder, matching, type Selection } from './selection.js';
import { SizedFile } from './sized-file.js';
import type { FileRecord, LocalFile, StoreContext, StoredFile } from './store.js';
import { type Access, type LoggedTable, tableRefusal } from './table-formats.js';

/** Enough to keep Node's four I/O threads busy. */
const STATS_AT_ONCE = 64;

/** Finds the files that paths stand for. */
export class FileStore {
  readonly #context: StoreContext;
  readonly #memory: ListMemory;
  readonly #access: Access | undefined;
  /** Relative names go on meaning what they did, whatever becomes of the working directory. */
  #base: string | undefined;

  /** With `access`, the files of a table that keeps a log are refused, unless one is named by itself. */
  constructor(context: StoreContext, memory: ListMemory, access: Access | undefined) {
    this.#context = context;
    this.#memory = memory;
    this.#access = access;
  }

  /** The files at a path, in a folder or matching a glob, in byte order. What exists is never taken for a glob. */
  async find(path: string): Promise<FileList> {
    const stats = await statIfPresent(path);
    if (stats?.isFile()) return new FileList(this.#memory, [this.#open(path, 0, stats)]);
    if (stats?.isDirectory()) return this.walk(path, dataFiles);
    if (stats) {
      throw new SpillwayError('UNSUPPORTED', `${quote(path)} is a pipe or a device. Save its bytes to a file first.`);
    }

    const glob = path.replaceAll(sep, '/');
    let root = '';
    for (const name of glob.split('/').slice(0, -1)) {
      if (!(await statIfPresent(`${root}${name}/`))) break;
      root += `${name}/`;
    }
    const pattern = glob.slice(root.length);
    return findWildcard(pattern) === -1 ? new FileList(this.#memory) : this.walk(root || '.', matching(pattern));
  }

  /** The selected files below a folder, in byte order. */
  async walk(root: string, selection: Selection): Promise<FileList> {
    const files = new FileList(this.#memory);
    const access = this.#access;
    // Other writers may be removing files and folders of their own meanwhile.
    const mayVanish = access === 'write';

    const visit = async (folders: readonly string[], ancestors: readonly string[], outer?: LoggedTable) => {
      const folder = join(root, ...folders);
      const listing = await Promise.all([realpath(folder), readdir(folder)])
        .catch(mayVanish ? ignoreMissing : undefined)
        .catch((error: unknown) => {
          throw fileError(error, 'list', folder);
        });
      if (!listing) return;
      const [identity, names] = listing;
      if (ancestors.includes(identity)) return; // A link has led back up the tree.
      // The root, or a folder that a link leads to, may lie inside a table.
      const isEntry = dirname(identity) !== ancestors.at(-1);
      const table =
        access &&
        (outer ?? (await tableAt(folder, names)) ?? (isEntry ? await tableAbove(identity, access) : undefined));
      let checkCommitted: ((name: string) => void) | undefined;

      const entries = entriesIn(folder, names, (name) => [...folders, name], selection, this.#context.signal);
      for await (const { name, path, stats, isIncluded } of entries) {
        if (stats?.isDirectory()) {
          const steps = [...folders, name];
          if (selection.enters(steps))
            await visit(steps, [...ancestors, identity], isDataFolder(name) ? table : undefined);
        } else if (isIncluded && stats?.isFile()) {
          if (table) throw tableRefusal(table, access);
          checkCommitted ??= access && (await readLocalCommits(folder, names, access));
          checkCommitted?.(name);
          files.add(this.#open(path, folders.length, stats));
        } else if (isIncluded && !stats && !(mayVanish && !(await lstat(path).catch(ignoreMissing)))) {
          // Passing over it would give a short result without a word.
          throw new SpillwayError('NOT_FOUND', `${quote(path)} is a broken link, or has just been removed.`);
        }
      }
    };

    await visit([], []);
    return files;
  }

  #open(name: string, depth: number, stats: BigIntStats): StoredFile {
    return this.#reopen({ name, depth, size: Number(stats.size), version: versionOf(stats) });
  }

  readonly #reopen = (record: FileRecord): StoredFile => {
    if (!isAbsolute(record.name)) this.#base ??= process.cwd();
    return new DiskFile(record, this.#base ?? '', this.#context, this.#reopen);
  };
}

/**
 * The data files below a folder that is about to be written to. It need not exist, and its path is never a glob. A folder
 * that is a table with a log, lies in one or holds one's files is refused.
 */
export async function findDataFiles(folder: string, signal: AbortSignal): Promise<Iterable<StoredFile>> {
  const context = { signal, tailLength: 0, counters: { requests: 0, retries: 0, bytesRead: 0 } };
  await refuseLocalTable(folder);
  return new FileStore(context, new ListMemory(), 'write').walk(folder, dataFiles);
}

interface Entry {
  readonly name: string;
  readonly path: string;
  /** Whether it is selected, if it is a file. */
  readonly isIncluded: boolean;
  readonly stats: BigIntStats | undefined;
}

/** Those of a folder's entries that may matter, in the byte order of the paths in them: `a.csv` comes before `a/`. */
async function* entriesIn(
  folder: string,
  names: string[],
  stepsTo: (name: string) => string[],
  selection: Selection,
  signal: AbortSignal,
): AsyncGenerator<Entry> {
  names.sort(compareNames);
  /** Each starts with the name of the one before it, and so has its turn first. */
  const waiting: Entry[] = [];
  for (let start = 0; start < names.length; start += STATS_AT_ONCE) {
    signal.throwIfAborted();
    const candidates: Omit<Entry, 'stats'>[] = [];
    for (const name of names.slice(start, start + STATS_AT_ONCE)) {
      await yieldIfDue();
      const isIncluded = selection.includes(stepsTo(name));
      if (isIncluded || selection.enters(stepsTo(name)))
        candidates.push({ name, path: join(folder, name), isIncluded });
    }
    const stats = await Promise.all(candidates.map(({ path }) => statIfPresent(path)));
    for (const [index, { name, path, isIncluded }] of candidates.entries()) {
      while (waiting.length > 0 && compareNames(`${waiting.at(-1)!.name}/`, name) < 0) yield waiting.pop()!;
      const entry = { name, path, isIncluded, stats: stats[index] };
      if (entry.stats?.isDirectory()) waiting.push(entry);
      else yield entry;
    }
  }
  yield* waiting.reverse();
}

async function statIfPresent(path: string): Promise<BigIntStats | undefined> {
  try {
    return await stat(path, { bigint: true }).catch(ignoreMissing);
  } catch (error) {
    // A glob that lists many alternatives can be longer than any name.
    if ((error as NodeJS.ErrnoException).code === 'ENAMETOOLONG' && findWildcard(path) !== -1) return undefined;
    throw fileError(error, 'read', path);
  }
}

class DiskFile extends SizedFile {
  readonly remote = false;
  readonly version: string;
  readonly reopen: (record: FileRecord) => StoredFile;
  readonly #base: string;
  #local: LocalFile | undefined;

  constructor(record: FileRecord, base: string, context: StoreContext, reopen: (record: FileRecord) => StoredFile) {
    super({ name: record.name, folders: foldersIn(record, sep), size: record.size }, context);
    this.version = record.version!;
    this.reopen = reopen;
    this.#base = base;
  }

  get local(): LocalFile {
    this.#local ??= { path: resolve(this.#base, this.name), size: this.size, version: this.version };
    return this.#local;
  }

  protected async fill(start: number, target: Uint8Array): Promise<void> {
    await readLocal(this.local, start, target);
    this.context.counters.bytesRead += target.length;
  }
}
