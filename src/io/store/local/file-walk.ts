// Finds the selected files below a folder on disk.
import type { BigIntStats, Dirent } from 'node:fs';
import { lstat, readdir, realpath, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import { yieldIfDue } from '../../../streams/time-slice.js';
import { compareNames, type FileSelection, findWildcard, isDataFolder } from '../selection.js';
import { type Access, type LoggedTable, tableRefusal } from '../table-formats.js';
import { fileError, ignoreMissing } from './file-errors.js';
import { readLocalCommits, tableAbove, tableAt } from './local-tables.js';

/** Enough to keep Node's four I/O threads busy. */
const STATS_AT_ONCE = 64;

type FileKind = Pick<Dirent, 'isFile' | 'isDirectory'>;

/** What a walk is after. `Stats` is what it learns of each file. */
export interface Walk<Stats extends FileKind> {
  readonly selection: FileSelection;
  /** With it, the files of a table that keeps a log are refused. */
  readonly access: Access | undefined;
  readonly signal: AbortSignal;
  /** Whether other writers may be removing files and folders of their own meanwhile. */
  readonly mayVanish: boolean;
  /** What a path leads to, through any link, or undefined if that is nothing. */
  inspect(path: string, entry: Dirent): Promise<Stats | undefined> | Stats;
  /** `names` lead from the root to the file. */
  take(path: string, names: readonly string[], stats: Stats): void;
}

/** The files are taken in byte order. */
export function walkFiles<Stats extends FileKind>(root: string, walk: Walk<Stats>): Promise<void> {
  const { selection, access, mayVanish } = walk;

  async function visit(folders: readonly string[], ancestors: readonly string[], outer?: LoggedTable): Promise<void> {
    const folder = join(root, ...folders);
    const listing = await Promise.all([realpath(folder), readdir(folder, { withFileTypes: true })])
      .catch(mayVanish ? ignoreMissing : undefined)
      .catch((error: unknown) => {
        throw fileError(error, 'list', folder);
      });
    if (!listing) return;
    const [identity, listed] = listing;
    if (ancestors.includes(identity)) return; // A link has led back up the tree.
    const names = listed.map(({ name }) => name);
    // The root, or a folder that a link leads to, may lie inside a table.
    const isEntry = dirname(identity) !== ancestors.at(-1);
    const table =
      access && (outer ?? (await tableAt(folder, names)) ?? (isEntry ? await tableAbove(identity, access) : undefined));
    let checkCommitted: ((name: string) => void) | undefined;

    for await (const { name, path, stats, isIncluded } of entriesIn(folder, listed, folders, walk)) {
      if (stats?.isDirectory()) {
        const steps = [...folders, name];
        if (selection.enters(steps))
          await visit(steps, [...ancestors, identity], isDataFolder(name) ? table : undefined);
      } else if (isIncluded && stats?.isFile()) {
        if (table) throw tableRefusal(table, access);
        checkCommitted ??= access && (await readLocalCommits(folder, names, access));
        checkCommitted?.(name);
        walk.take(path, [...folders, name], stats);
      } else if (isIncluded && !stats && !(mayVanish && !(await lstat(path).catch(ignoreMissing)))) {
        // Passing over it would give a short result without a word.
        throw new SpillwayError('NOT_FOUND', `${quote(path)} is a broken link, or has just been removed.`);
      }
    }
  }

  return visit([], []);
}

interface Entry<Stats> {
  readonly name: string;
  readonly path: string;
  /** Whether it is selected, if it is a file. */
  readonly isIncluded: boolean;
  readonly stats: Stats | undefined;
}

/** Those of a folder's entries that may matter, in the byte order of the paths in them: `a.csv` comes before `a/`. */
async function* entriesIn<Stats extends FileKind>(
  folder: string,
  listed: Dirent[],
  folders: readonly string[],
  { selection, signal, inspect }: Walk<Stats>,
): AsyncGenerator<Entry<Stats>> {
  listed.sort((left, right) => compareNames(left.name, right.name));
  /** Each starts with the name of the one before it, and so has its turn first. */
  const waiting: Entry<Stats>[] = [];
  for (let start = 0; start < listed.length; start += STATS_AT_ONCE) {
    signal.throwIfAborted();
    const candidates: { item: Dirent; path: string; isIncluded: boolean }[] = [];
    for (const item of listed.slice(start, start + STATS_AT_ONCE)) {
      await yieldIfDue();
      const steps = [...folders, item.name];
      const isIncluded = selection.includes(steps);
      if (isIncluded || selection.enters(steps)) candidates.push({ item, path: join(folder, item.name), isIncluded });
    }
    const stats = await Promise.all(candidates.map(({ path, item }) => inspect(path, item)));
    for (const [index, { item, path, isIncluded }] of candidates.entries()) {
      const { name } = item;
      while (waiting.length > 0 && compareNames(`${waiting.at(-1)!.name}/`, name) < 0) yield waiting.pop()!;
      const entry = { name, path, isIncluded, stats: stats[index] };
      if (entry.stats?.isDirectory()) waiting.push(entry);
      else yield entry;
    }
  }
  yield* waiting.reverse();
}

export async function statIfPresent(path: string): Promise<BigIntStats | undefined> {
  try {
    return await stat(path, { bigint: true }).catch(ignoreMissing);
  } catch (error) {
    // A glob that lists many alternatives can be longer than any name.
    if ((error as NodeJS.ErrnoException).code === 'ENAMETOOLONG' && findWildcard(path) !== -1) return undefined;
    throw fileError(error, 'read', path);
  }
}
