import type { BigIntStats, Dirent } from 'node:fs';
import { link, lstat, mkdir, open, realpath, rename, rmdir, stat, unlink, writeFile } from 'node:fs/promises';
import { join, posix, sep } from 'node:path';
import pLimit from 'p-limit';
import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import type { CommitOutcome, Folder } from '../folder.js';
import { FolderNames } from '../folder-names.js';
import { leaving } from '../left-behind.js';
import { dataFiles } from '../selection.js';
import type { FolderSink, SinkControl } from '../sinks/sink.js';
import type { Access } from '../table-formats.js';
import { DiskCalls } from './disk-calls.js';
import { fileError, ignoreMissing, isMissing } from './file-errors.js';
import { openFileSink } from './file-sink.js';
import { statIfPresent, walkFiles } from './file-walk.js';
import { refuseLocalTable } from './local-tables.js';
import { removeAbandonedBelow, removeTemporary, temporaryPath } from './temporary-files.js';

/** Node has four threads for files, so more at once would only queue. */
const CONCURRENCY = 8;

/** Another writer may remove a folder, as empty, just after it was made for a file. It is made again this often. */
const MOST_REMAKES = 5;

/** In a folder with this bit, such as `/tmp`, only the owner of a file or of the folder may delete the file. */
const STICKY = 0o1000;

/** Windows and some network disks cannot sync a folder, and Node's permission model forbids it. */
const CANNOT_SYNC: ReadonlySet<unknown> = new Set([
  'EPERM',
  'EISDIR',
  'EINVAL',
  'ENOTSUP',
  'EBADF',
  'ERR_ACCESS_DENIED',
]);

/** A folder on disk. It may itself be a symbolic link, but nothing is written or removed through one that leads out. */
export class LocalFolder implements Folder {
  readonly name: string;
  readonly #signal: AbortSignal;
  readonly #access: Access | undefined;
  /** Or a folder that was made for a file could be removed, as empty, before the file is in it. */
  readonly #inTurn = pLimit(1);
  readonly #names = new FolderNames();

  constructor(path: string, signal: AbortSignal, access: Access | undefined) {
    this.name = path;
    this.#access = access;
    this.#signal = signal;
  }

  isFile(): Promise<boolean> {
    // `list` reports whatever is wrong with the path.
    return stat(this.name).then(
      (stats) => !stats.isDirectory(),
      () => false,
    );
  }

  async list(signal: AbortSignal): Promise<string[]> {
    if (this.#access) await refuseLocalTable(this.name);
    const paths: string[] = [];
    const calls = new DiskCalls();
    await walkFiles<BigIntStats | Dirent>(this.name, {
      selection: dataFiles,
      access: this.#access,
      signal,
      mayVanish: true,
      calls,
      // Only the names are wanted, so a file costs no system call.
      inspect: (path, entry) => (entry.isSymbolicLink() ? statIfPresent(path, calls) : entry),
      take: (_, names) => paths.push(names.join('/')),
    });
    return paths;
  }

  async open(path: string, control: SinkControl): Promise<FolderSink> {
    const tidy = () => this.#removeEmpty([posix.dirname(path)]);
    const sink = await this.#make(path, (target) => openFileSink(target, control, { sweeps: false }));
    return {
      write: sink.write,
      commit: (permitted = Promise.resolve()) => permitted.then(sink.commit),
      discard: (reason) => sink.discard(reason).then(tidy),
    };
  }

  /** Gives one of its files another path, unless that has been done already. */
  async move(from: string, path: string): Promise<void> {
    await this.#make(path, (target) =>
      rename(join(this.name, from), target).catch(async (error: unknown) => {
        if (!(await lstat(target).catch(ignoreMissing))) throw error;
      }),
    );
  }

  /** A link is refused if the name is taken, where a rename would replace the file. */
  async create(path: string, bytes: Uint8Array): Promise<CommitOutcome> {
    const [subfolder, target] = [posix.dirname(path), join(this.name, path)];
    let temporary: string | undefined;
    try {
      await mkdir(join(this.name, subfolder), { recursive: true });
      await this.#checkInside(subfolder);
      temporary = await temporaryPath(join(this.name, subfolder));
      await writeFile(temporary, bytes, { flag: 'wx', flush: true });
      await link(temporary, target);
    } catch (error) {
      const { code, syscall } = error as NodeJS.ErrnoException;
      if (code === 'EEXIST' && syscall === 'link') return 'lost';
      throw fileError(error, 'write', target);
    } finally {
      if (temporary) await removeTemporary(temporary).catch(() => {});
    }
    return this.sync([subfolder]).then(
      () => 'committed',
      () => 'unknown',
    );
  }

  async removeAbandoned(): Promise<void> {
    await removeAbandonedBelow(this.name, this.#signal);
  }

  async checkDeletable(paths: readonly string[]): Promise<void> {
    const user = process.geteuid?.() ?? 0;
    const check = async (folder: string, files: readonly string[]): Promise<void> => {
      this.#signal.throwIfAborted();
      await this.#checkInside(folder);
      // Only trying takes in all that may forbid it, such as access lists and a server that distrusts root.
      const probe = await temporaryPath(join(this.name, folder));
      await writeFile(probe, '', { flag: 'wx' });
      await removeTemporary(probe);
      const { mode, uid } = await stat(join(this.name, folder));
      if (!(mode & STICKY) || user === 0 || user === uid) return;
      for (const file of files) {
        if ((await lstat(file)).uid === user) continue;
        throw new SpillwayError('ACCESS_DENIED', `Cannot delete ${quote(file)}: it belongs to another user.`);
      }
    };
    const byFolder = new Map(paths.map((path): [string, string[]] => [posix.dirname(path), []]));
    for (const path of paths) byFolder.get(posix.dirname(path))!.push(join(this.name, path));
    for (const [folder, files] of byFolder) {
      try {
        await check(folder, files);
      } catch (error) {
        this.#signal.throwIfAborted();
        if (!isMissing(error)) throw fileError(error, 'delete from', join(this.name, folder));
      }
    }
  }

  async sync(subfolders: readonly string[]): Promise<void> {
    const syncFolder = async (path: string): Promise<void> => {
      try {
        const handle = await open(path, 'r');
        await handle.sync().finally(() => handle.close());
      } catch (error) {
        // A folder that is gone shows in the next listing.
        const { code } = error as NodeJS.ErrnoException;
        if (code !== 'ENOENT' && !CANNOT_SYNC.has(code)) throw fileError(error, 'write', path);
      }
    };
    const folders = new Set(['.', ...subfolders.flatMap((folder) => ancestry(folder || '.'))]);
    await pLimit(CONCURRENCY).map(folders, (folder) => syncFolder(join(this.name, folder)));
  }

  async delete(paths: readonly string[]): Promise<void> {
    // Each folder is checked once, just before its first file goes.
    const inside = new Map<string, Promise<void>>();
    const left: string[] = [];
    let failure: SpillwayError | undefined;
    await pLimit(CONCURRENCY).map(paths, async (path) => {
      const [folder, file] = [posix.dirname(path), join(this.name, path)];
      if (!inside.has(folder)) inside.set(folder, this.#checkInside(folder));
      try {
        await inside.get(folder);
        await unlink(file);
      } catch (error) {
        if (isMissing(error)) return;
        failure ??= fileError(error, 'delete', file);
        left.push(file);
      }
    });
    await this.#removeEmpty([...inside.keys()]);
    if (failure) throw leaving(failure, left.sort());
  }

  /** Makes the folders on a path, and then its file. */
  #make<Result>(path: string, makeFile: (target: string) => Promise<Result>): Promise<Result> {
    const target = join(this.name, path);
    const create = async (remakes = 0): Promise<Result> => {
      try {
        await mkdir(this.name, { recursive: true });
        for (const folder of ancestry(posix.dirname(path)).reverse()) {
          await this.#names.make(join(this.name, folder));
          await this.#checkInside(folder);
        }
        if ((await lstat(target).catch(ignoreMissing))?.isSymbolicLink()) throw this.#leadsOut(path);
        return await makeFile(target);
      } catch (error) {
        if (remakes === MOST_REMAKES || fileError(error, 'write', target).code !== 'NOT_FOUND') throw error;
        return create(remakes + 1);
      }
    };
    return this.#inTurn(create).catch(async (error: unknown) => {
      await this.#removeEmpty([posix.dirname(path)]);
      throw fileError(error, 'write', target);
    });
  }

  async #checkInside(folder: string): Promise<void> {
    const [root, real] = await Promise.all([realpath(this.name), realpath(join(this.name, folder))]);
    if (!join(real, sep).startsWith(join(root, sep))) throw this.#leadsOut(folder);
  }

  #leadsOut(path: string): SpillwayError {
    const message = `${quote(join(this.name, path))} is reached by a symbolic link, which may lead out of ${quote(this.name)}.`;
    return new SpillwayError('ACCESS_DENIED', message);
  }

  #removeEmpty(folders: readonly string[]): Promise<void> {
    const deepestFirst = [...new Set(folders.flatMap(ancestry))].sort((left, right) => right.length - left.length);
    return this.#inTurn(async () => {
      for (const folder of deepestFirst) {
        // `rmdir` refuses a folder that holds anything.
        await this.#checkInside(folder)
          .then(() => rmdir(join(this.name, folder)))
          .catch(() => {});
      }
    });
  }
}

/** A relative folder and those above it, short of the root. */
function ancestry(folder: string): string[] {
  return folder === '.' ? [] : [folder, ...ancestry(posix.dirname(folder))];
}
