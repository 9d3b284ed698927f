import { lstat, mkdir, realpath, rmdir, stat, unlink } from 'node:fs/promises';
import { join, posix, relative, sep } from 'node:path';
import pLimit from 'p-limit';
import { quote, SpillwayError } from '../../errors.js';
import { fileError, ignoreMissing } from './file-errors.js';
import { findDataFiles } from './file-store.js';
import type { Folder } from './folder.js';
import { openFileSink } from './sinks/file-sink.js';
import type { Sink, SinkControl } from './sinks/sink.js';

/** Node has four threads for files, so more at once would only queue. */
const DELETE_CONCURRENCY = 8;

/** A folder on disk. It may itself be a symbolic link, but nothing is written or removed through one that leads out. */
export class LocalFolder implements Folder {
  readonly name: string;
  readonly #signal: AbortSignal;
  /** Or a folder that was made for a file could be removed, as empty, before the file is in it. */
  readonly #inTurn = pLimit(1);

  constructor(path: string, signal: AbortSignal) {
    this.name = path;
    this.#signal = signal;
  }

  isFile(): Promise<boolean> {
    // `list` reports whatever is wrong with the path.
    return stat(this.name).then(
      (stats) => !stats.isDirectory(),
      () => false,
    );
  }

  async list(): Promise<string[]> {
    const files = await findDataFiles(this.name, this.#signal);
    return files.map(({ name }) => relative(this.name, name).replaceAll(sep, '/'));
  }

  async open(path: string, control: SinkControl): Promise<Sink> {
    const target = join(this.name, path);
    const tidy = () => this.#removeEmpty([posix.dirname(path)]);
    const sink = await this.#inTurn(async () => {
      await mkdir(this.name, { recursive: true });
      for (const folder of ancestry(posix.dirname(path)).reverse()) {
        await mkdir(join(this.name, folder), { recursive: true });
        await this.#checkInside(folder);
      }
      if ((await lstat(target).catch(ignoreMissing))?.isSymbolicLink()) throw this.#leadsOut(path);
      return openFileSink(target, control);
    }).catch(async (error: unknown) => {
      await tidy();
      throw fileError(error, 'write', target);
    });
    return { ...sink, discard: (reason) => sink.discard(reason).then(tidy) };
  }

  async delete(paths: readonly string[]): Promise<void> {
    const folders = [...new Set(paths.map((path) => posix.dirname(path)))];
    const rethrow = (path: string) => (error: unknown) => {
      throw fileError(error, 'delete', join(this.name, path));
    };
    for (const folder of folders) await this.#checkInside(folder).catch(ignoreMissing).catch(rethrow(folder));
    const limit = pLimit(DELETE_CONCURRENCY);
    const removals = paths.map((path) =>
      limit(() => unlink(join(this.name, path)).catch(ignoreMissing).catch(rethrow(path))),
    );
    await Promise.allSettled(removals);
    await this.#removeEmpty(folders);
    await Promise.all(removals);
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
