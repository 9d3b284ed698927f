import type { BigIntStats } from 'node:fs';
import { isAbsolute, resolve, sep } from 'node:path';
import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import { FileList, foldersIn, type ListMemory } from '../file-list.js';
import { dataFiles, type FileSelection, findWildcard, matching } from '../selection.js';
import { SizedFile } from '../sized-file.js';
import type { FileRecord, LocalFile, StoreContext, StoredFile } from '../store.js';
import type { Access } from '../table-formats.js';
import { statIfPresent, walkFiles } from './file-walk.js';
import { readLocal, versionOf } from './local-file.js';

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
    if (stats?.isDirectory()) return this.#walk(path, dataFiles);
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
    return findWildcard(pattern) === -1 ? new FileList(this.#memory) : this.#walk(root || '.', matching(pattern));
  }

  async #walk(root: string, selection: FileSelection): Promise<FileList> {
    const files = new FileList(this.#memory);
    await walkFiles(root, {
      selection,
      access: this.#access,
      signal: this.#context.signal,
      mayVanish: false,
      inspect: statIfPresent,
      take: (path, names, stats) => files.add(this.#open(path, names.length - 1, stats)),
    });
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

class DiskFile extends SizedFile {
  readonly #base: string;
  #local: LocalFile | undefined;

  constructor(record: FileRecord, base: string, context: StoreContext, reopen: (record: FileRecord) => StoredFile) {
    const { name, size, version } = record;
    super({ name, folders: foldersIn(record, sep), size, remote: false, version, reopen }, context);
    this.#base = base;
  }

  get local(): LocalFile {
    this.#local ??= { path: resolve(this.#base, this.name), size: this.size, version: this.version! };
    return this.#local;
  }

  protected async fill(start: number, target: Uint8Array): Promise<void> {
    await readLocal(this.local, start, target);
    this.context.counters.bytesRead += target.length;
  }
}
