// Finds the selected files below a folder on disk.
import { type BigIntStats, type Dirent, readdirSync, statSync } from 'node:fs';
import { lstat, readdir, realpath, stat } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import { isPending, type MaybePromise } from '../../../streams/maybe-promise.js';
import { yieldIfDue } from '../../../streams/time-slice.js';
import { compareNames, type FileSelection, findWildcard, isDataFolder } from '../selection.js';
import { type Access, isCommitMarker, type LoggedTable, tableRefusal } from '../table-formats.js';
import type { DiskCalls } from './disk-calls.js';
import { fileError, ignoreMissing, isMissing } from './file-errors.js';
import { mayBeLog, readLocalCommits, tableAbove, tableAt } from './local-tables.js';

/** Enough to keep Node's four I/O threads busy. */
const STATS_AT_ONCE = 64;

const WITH_TYPES = { withFileTypes: true } as const;
const EXACT = { bigint: true } as const;

type FileKind = Pick<Dirent, 'isFile' | 'isDirectory'>;

/** What a walk is after. `Stats` is what it learns of each file. */
export interface Walk<Stats extends FileKind> {
  readonly selection: FileSelection;
  /** With it, the files of a table that keeps a log are refused. */
  readonly access: Access | undefined;
  readonly signal: AbortSignal;
  /** Whether other writers may be removing files and folders of their own meanwhile. */
  readonly mayVanish: boolean;
  readonly calls: DiskCalls;
  /** What a path that is not plainly a folder leads to, through any link, or undefined if that is nothing. */
  inspect(path: string, entry: Dirent): MaybePromise<Stats | undefined>;
  /** `names` lead from the root to the file. */
  take(path: string, names: readonly string[], stats: Stats): void;
}

interface Folder {
  readonly path: string;
  /** The names that lead to it from the root. */
  readonly names: readonly string[];
  /** Its real path, if that follows from its parent's. */
  readonly identity: string | undefined;
  /** The real paths of the folders that the walk has come through. */
  readonly ancestors: readonly string[];
  /** The table that its parent's files belong to, if its own do too. */
  readonly table: LoggedTable | undefined;
}

interface Entry<Stats> {
  readonly item: Dirent;
  readonly path: string;
  readonly names: readonly string[];
  /** Whether it is selected, if it is a file. */
  readonly isIncluded: boolean;
  /** Undefined also for what is plainly a folder. */
  stats: Stats | undefined;
}

/** The files are taken in byte order. */
export function walkFiles<Stats extends FileKind>(root: string, walk: Walk<Stats>): Promise<void> {
  return visit(walk, { path: join(root), names: [], identity: undefined, ancestors: [], table: undefined });
}

async function visit<Stats extends FileKind>(walk: Walk<Stats>, folder: Folder): Promise<void> {
  const { selection, access, mayVanish, signal, calls } = walk;
  const { path } = folder;
  let identity: string;
  let listed: Dirent[];
  try {
    identity = folder.identity ?? (await realpath(path));
    if (folder.ancestors.includes(identity)) return; // A link has led back up the tree.
    const pooled = (): Promise<Dirent[]> => readdir(path, WITH_TYPES);
    // The root is the likeliest folder to be large.
    listed = await (folder.names.length === 0 ? pooled() : calls.make(() => readdirSync(path, WITH_TYPES), pooled));
  } catch (error) {
    if (mayVanish && isMissing(error)) return;
    throw fileError(error, 'list', path);
  }
  const names = listed.map(({ name }) => name);
  let { table } = folder;
  if (access && !table && names.some(mayBeLog)) table = await tableAt(path, names);
  // The root, or a folder that a link leads to, may lie inside a table.
  if (access && !table && !folder.identity && dirname(identity) !== folder.ancestors.at(-1))
    table = await tableAbove(identity, access);
  const hasCommits = names.some(isCommitMarker);
  let checkCommitted: ((name: string) => void) | undefined;

  const ancestors = [...folder.ancestors, identity];
  const enter = ({ item, path, names }: Entry<Stats>): Promise<void> | undefined => {
    if (!selection.enters(names)) return undefined;
    const inner = item.isDirectory() ? childPath(identity, item.name) : undefined;
    return visit(walk, { path, names, identity: inner, ancestors, table: isDataFolder(item.name) ? table : undefined });
  };

  // `a.csv` comes before `a/`, so a folder waits for the names that start with its own. The last one has its turn first.
  const waiting: Entry<Stats>[] = [];
  listed.sort((left, right) => compareNames(left.name, right.name));
  for (let start = 0; start < listed.length; start += STATS_AT_ONCE) {
    signal.throwIfAborted();
    for (const entry of await inspectAll(walk, folder, listed.slice(start, start + STATS_AT_ONCE))) {
      const { item, stats, isIncluded } = entry;
      while (waiting.length > 0 && compareNames(`${waiting.at(-1)!.item.name}/`, item.name) < 0)
        await enter(waiting.pop()!);
      if ((stats ?? item).isDirectory()) waiting.push(entry);
      else if (isIncluded && stats?.isFile()) {
        if (table) throw tableRefusal(table, access!);
        if (access && hasCommits) checkCommitted ??= await readLocalCommits(path, names, access);
        checkCommitted?.(item.name);
        walk.take(entry.path, entry.names, stats);
      } else if (isIncluded && !stats && !(mayVanish && !(await lstat(entry.path).catch(ignoreMissing)))) {
        // Passing over it would give a short result without a word.
        throw new SpillwayError('NOT_FOUND', `${quote(entry.path)} is a broken link, or has just been removed.`);
      }
    }
  }
  while (waiting.length > 0) await enter(waiting.pop()!);
}

/** Those of some of a folder's entries that may matter. */
async function inspectAll<Stats extends FileKind>(
  { selection, inspect }: Walk<Stats>,
  folder: Folder,
  items: readonly Dirent[],
): Promise<Entry<Stats>[]> {
  const entries: Entry<Stats>[] = [];
  const pending: Promise<void>[] = [];
  for (const item of items) {
    const turn = yieldIfDue();
    if (turn) await turn;
    const names = [...folder.names, item.name];
    const isIncluded = !item.isDirectory() && selection.includes(names);
    if (!isIncluded && !selection.enters(names)) continue;
    const entry: Entry<Stats> = { item, path: childPath(folder.path, item.name), names, isIncluded, stats: undefined };
    entries.push(entry);
    const found = item.isDirectory() ? undefined : inspect(entry.path, item);
    if (isPending(found)) {
      const noted = found.then((stats) => void Object.assign(entry, { stats }));
      noted.catch(() => {}); // Reported below.
      pending.push(noted);
    } else entry.stats = found;
  }
  if (pending.length > 0) await Promise.all(pending);
  return entries;
}

/** As `join`, which would normalise the folder's path once more for each name in it. */
function childPath(folder: string, name: string): string {
  return folder === '.' || folder.endsWith(sep) || folder.endsWith(':') ? join(folder, name) : folder + sep + name;
}

export function statIfPresent(path: string, calls: DiskCalls): MaybePromise<BigIntStats | undefined> {
  const recover = (error: unknown): undefined => {
    // A glob that lists many alternatives can be longer than any name.
    const isLongGlob = (error as NodeJS.ErrnoException).code === 'ENAMETOOLONG' && findWildcard(path) !== -1;
    if (!isLongGlob && !isMissing(error)) throw fileError(error, 'read', path);
  };
  try {
    return calls.make<BigIntStats | undefined>(
      () => statSync(path, EXACT),
      () => stat(path, EXACT).catch(recover),
    );
  } catch (error) {
    return recover(error);
  }
}
