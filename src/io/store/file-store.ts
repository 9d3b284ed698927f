import type { BigIntStats } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { dirname, join, resolve, sep } from 'node:path';
import { quote, SpillwayError } from '../../errors.js';
import { fileError, ignoreMissing } from './file-errors.js';
import { readLocal, versionOf } from './local-file.js';
import { readLocalCommits, refuseLocalTable, tableAbove, tableAt } from './local-tables.js';
import { dataFiles, findWildcard, inByteOrder, isDataFolder, matching, type Selection } from './selection.js';
import { SizedFile } from './sized-file.js';
import type { LocalFile, StoreContext, StoredFile } from './store.js';
import { type Access, type LoggedTable, tableRefusal } from './table-formats.js';

/**
 * The files at a path, in a folder or matching a glob, in byte order. What exists is never taken for a glob.
 * With `access`, the files of a table that keeps a log are refused, unless one is named by itself.
 */
export async function findLocalFiles(
  path: string,
  context: StoreContext,
  access: Access | undefined,
): Promise<StoredFile[]> {
  const stats = await statIfPresent(path);
  if (stats?.isFile()) return [new DiskFile(path, [], stats, context)];
  if (stats?.isDirectory()) return walk(path, dataFiles, context, access);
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
  return findWildcard(pattern) === -1 ? [] : walk(root || '.', matching(pattern), context, access);
}

/**
 * The data files below a folder that is about to be written to. It need not exist, and its path is never a glob. A folder
 * that is a table with a log, lies in one or holds one's files is refused.
 */
export async function findDataFiles(folder: string, signal: AbortSignal): Promise<StoredFile[]> {
  const context = { signal, tailLength: 0, counters: { requests: 0, retries: 0, bytesRead: 0 } };
  await refuseLocalTable(folder);
  return (await statIfPresent(folder)) ? walk(folder, dataFiles, context, 'write') : [];
}

async function walk(
  root: string,
  selection: Selection,
  context: StoreContext,
  access: Access | undefined,
): Promise<StoredFile[]> {
  const files: StoredFile[] = [];

  async function visit(folders: readonly string[], ancestors: readonly string[], outer?: LoggedTable): Promise<void> {
    context.signal.throwIfAborted();
    const folder = join(root, ...folders);
    const [identity, names] = await Promise.all([realpath(folder), readdir(folder)]).catch((error: unknown) => {
      throw fileError(error, 'list', folder);
    });
    if (ancestors.includes(identity)) return; // A link has led back up the tree.
    // The root, or a folder that a link leads to, may lie inside a table.
    const isEntry = dirname(identity) !== ancestors.at(-1);
    const table =
      access && (outer ?? (await tableAt(folder, names)) ?? (isEntry ? await tableAbove(identity, access) : undefined));
    let checkCommitted: ((name: string) => void) | undefined;

    const candidates = names
      .map((name) => ({ path: join(folder, name), steps: [...folders, name] }))
      .filter(({ steps }) => selection.includes(steps) || selection.enters(steps));
    const entries = await Promise.all(
      candidates.map(async (entry) => ({ ...entry, stats: await statIfPresent(entry.path) })),
    );
    for (const { path, steps, stats } of entries) {
      if (stats?.isDirectory()) {
        if (selection.enters(steps))
          await visit(steps, [...ancestors, identity], isDataFolder(steps.at(-1)!) ? table : undefined);
      } else if (selection.includes(steps)) {
        // Passing over it would give a short result without a word.
        if (!stats) throw new SpillwayError('NOT_FOUND', `${quote(path)} is a broken link, or has just been removed.`);
        if (!stats.isFile()) continue;
        if (table) throw tableRefusal(table, access);
        checkCommitted ??= access && (await readLocalCommits(folder, names, access));
        checkCommitted?.(steps.at(-1)!);
        files.push(new DiskFile(path, folders, stats, context));
      }
    }
  }

  await visit([], []);
  return inByteOrder(files);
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
  readonly local: LocalFile;

  constructor(path: string, folders: readonly string[], stats: BigIntStats, context: StoreContext) {
    super({ name: path, folders, size: Number(stats.size) }, context);
    this.local = { path: resolve(path), size: this.size, version: versionOf(stats) };
  }

  protected async fill(start: number, target: Uint8Array): Promise<void> {
    await readLocal(this.local, start, target);
    this.context.counters.bytesRead += target.length;
  }
}
