// Finds the logs of table formats on disk.
import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, sep } from 'node:path';
import {
  type Access,
  DELTA_LOG,
  governs,
  HUDI_LOG,
  ICEBERG_LOG,
  isCommitMarker,
  type LoggedTable,
  readCommits,
  tableRefusal,
  tableShownBy,
} from '../table-formats.js';
import { fileError } from './file-errors.js';

const LOGS = [DELTA_LOG, HUDI_LOG, ICEBERG_LOG];

export const mayBeLog = (name: string): boolean => LOGS.includes(name) || name.startsWith(HUDI_LOG);

/** The table whose root is this folder, going by the names in it. A log that may not be looked at shows nothing. */
export async function tableAt(folder: string, names: readonly string[] = LOGS): Promise<LoggedTable | undefined> {
  for (const name of names) {
    if (!mayBeLog(name)) continue;
    const path = join(folder, name);
    const stats = await stat(path).catch(() => undefined);
    if (!stats) continue;
    const inside = name === ICEBERG_LOG ? await readdir(path).catch(() => []) : [''];
    for (const entry of stats.isDirectory() ? inside.map((child) => `${name}/${child}`) : [name]) {
      const table = tableShownBy(entry);
      if (table) return { ...table, root: join(folder, sep) };
    }
  }
  return undefined;
}

/** The table that a folder, which need not exist, is a subfolder of. */
export async function tableAbove(folder: string, access: Access): Promise<LoggedTable | undefined> {
  const below: string[] = [];
  for (let path = folder; ; ) {
    path = await realpath(path).catch(() => path);
    if (dirname(path) === path) return undefined;
    below.unshift(basename(path));
    path = dirname(path);
    const table = await tableAt(path);
    if (table && governs(table, below, access)) return table;
  }
}

/** Refuses to write in a folder that is a table or part of one. It does not look into subfolders. */
export async function refuseLocalTable(folder: string): Promise<void> {
  const table = (await tableAt(folder)) ?? (await tableAbove(folder, 'write'));
  if (table) throw tableRefusal(table, 'write');
}

/** A check for the files of a folder, which refuses those that Databricks has not committed. */
export function readLocalCommits(
  folder: string,
  names: readonly string[],
  access: Access,
): Promise<(file: string) => void> {
  const read = (marker: string): Promise<Buffer> =>
    readFile(join(folder, marker)).catch((error: unknown) => {
      throw fileError(error, 'read', join(folder, marker));
    });
  return readCommits(folder, names.filter(isCommitMarker), read, access);
}
