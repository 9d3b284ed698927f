import type { BigIntStats } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { isAbsolute, resolve, sep } from 'node:path';
import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import { KIB } from '../../../memory/sizes.js';
import { yieldIfDue } from '../../../streams/time-slice.js';
import { FileList, foldersIn, type ListMemory } from '../file-list.js';
import { dataFiles, type FileSelection, findWildcard, matching } from '../selection.js';
import { SizedFile } from '../sized-file.js';
import type { FileRecord, FolderEntry, LocalFile, ObjectStore, StoreContext, StoredFile } from '../store.js';
import type { Access } from '../table-formats.js';
import { DiskCalls } from './disk-calls.js';
import { fileError, isMissing } from './file-errors.js';
import { statIfPresent, walkFiles } from './file-walk.js';
import { readLocal, readLocalSync, versionOf } from './local-file.js';

/** A longer read is worth leaving to the thread pool, while this thread does something else. */
const SHORT_READ = 256 * KIB;

/** Finds the files that paths stand for. */
export class FileStore implements ObjectStore {
  readonly #context: StoreContext;
  readonly #memory: ListMemory;
  readonly #access: Access | undefined;
  readonly #calls = new DiskCalls();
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
    const stats = await statIfPresent(path, this.#calls);
    if (stats?.isFile()) return new FileList(this.#memory, [this.#open(path, 0, stats)]);
    if (stats?.isDirectory()) return this.#walk(path, dataFiles);
    if (stats) {
      throw new SpillwayError('UNSUPPORTED', `${quote(path)} is a pipe or a device. Save its bytes to a file first.`);
    }

    const glob = path.replaceAll(sep, '/');
    let root = '';
    for (const name of glob.split('/').slice(0, -1)) {
      if (!(await statIfPresent(`${root}${name}/`, this.#calls))) break;
      root += `${name}/`;
    }
    const pattern = glob.slice(root.length);
    return findWildcard(pattern) === -1 ? new FileList(this.#memory) : this.#walk(root || '.', matching(pattern));
  }

  get isQuick(): boolean {
    return this.#calls.isQuick;
  }

  async lookUp(path: string): Promise<StoredFile> {
    const stats = await statIfPresent(path, this.#calls);
    if (stats?.isFile()) return this.#open(path, 0, stats);
    throw new SpillwayError('NOT_FOUND', `There is no file ${quote(path)}.`);
  }

  async read(path: string, _size: number, start: number, target: Uint8Array): Promise<void> {
    await (await this.lookUp(path)).read(start, target);
  }

  async *entries(folder: string, after: string): AsyncGenerator<FolderEntry> {
    const names = await readdir(folder).catch((error: unknown) => {
      if (!isMissing(error)) throw fileError(error, 'list', folder);
    });
    for (const name of names?.filter((name) => name > after) ?? []) {
      const stats = await statIfPresent(`${folder}/${name}`, this.#calls);
      if (stats?.isFile()) yield { name, size: Number(stats.size), modified: Number(stats.mtimeMs) };
      await yieldIfDue();
    }
  }

  async #walk(root: string, selection: FileSelection): Promise<FileList> {
    const files = new FileList(this.#memory);
    await walkFiles(root, {
      selection,
      access: this.#access,
      signal: this.#context.signal,
      mayVanish: false,
      calls: this.#calls,
      inspect: (path) => statIfPresent(path, this.#calls),
      take: (path, names, stats) => files.add(this.#open(path, names.length - 1, stats)),
    });
    return files;
  }

  #open(name: string, depth: number, stats: BigIntStats): StoredFile {
    return this.reopen({ name, depth, size: Number(stats.size), version: versionOf(stats) });
  }

  /** A file as it was when its record was made. */
  readonly reopen = (record: FileRecord): StoredFile => {
    if (!isAbsolute(record.name)) this.#base ??= process.cwd();
    return new DiskFile(record, this.#base ?? '', this.#context, this.#calls, this.reopen);
  };
}

class DiskFile extends SizedFile {
  readonly #base: string;
  readonly #calls: DiskCalls;
  #local: LocalFile | undefined;

  constructor(
    record: FileRecord,
    base: string,
    context: StoreContext,
    calls: DiskCalls,
    reopen: (record: FileRecord) => StoredFile,
  ) {
    const { name, size, version } = record;
    super({ name, folders: foldersIn(record, sep), size, remote: false, version, reopen }, context);
    this.#base = base;
    this.#calls = calls;
  }

  get isQuick(): boolean {
    return this.#calls.isQuick;
  }

  get local(): LocalFile {
    this.#local ??= { path: resolve(this.#base, this.name), size: this.size, version: this.version! };
    return this.#local;
  }

  protected async fill(start: number, target: Uint8Array): Promise<void> {
    const pooled = (): Promise<void> => readLocal(this.local, start, target);
    if (target.length > SHORT_READ) await pooled();
    else await this.#calls.make(() => readLocalSync(this.local, start, target), pooled);
    this.context.counters.bytesRead += target.length;
    await yieldIfDue();
  }
}
