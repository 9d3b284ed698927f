// Table formats keep a log that says which of their files, and which rows in them, are live. Reading such a folder as
// plain files brings deleted rows back, and writing to it bypasses the log, so both are refused.

import type { OptionRule } from '../../errors/options.js';
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import { isDataFolder } from './selection.js';

/** What is about to be done with a folder. */
export type Access = 'read' | 'write';

/** A table that keeps a log. */
export interface LoggedTable {
  readonly format: 'Delta Lake' | 'Iceberg' | 'Hudi';
  /** Its folder, ending in a slash unless it is empty. */
  readonly root: string;
}

/** The `tableLog` option of scans and of writes. */
export const TABLE_LOG: OptionRule = ["'ignore'", (value) => value === 'ignore'];

export const DELTA_LOG = '_delta_log';
export const HUDI_LOG = '.hoodie';
/** Plain folders have this name too, so only what is in it tells. */
export const ICEBERG_LOG = 'metadata';

const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/.source;

/** Table metadata as catalogs and Hadoop tables name it, the pointer to it, a manifest list, or a manifest. */
const ICEBERG_FILE = new RegExp(
  `^(?:(?:v\\d+|\\d{5,7}-.+|${UUID})(?:\\.gz)?\\.metadata\\.json(?:\\.gz)?|version-hint\\.text|` +
    `snap-\\d+-\\d+-${UUID}\\.avro|${UUID}-m\\d+\\.avro)$`,
);

/** What a path has in it if it can be part of a log. Nearly all have none of these. */
const HINT = /_delta_log\/|\.hoodie|metadata\//;

/** The table whose log a file or folder is part of. Names are divided by slashes, and a folder's path ends in one. */
export function tableShownBy(path: string): LoggedTable | undefined {
  if (!HINT.test(path)) return undefined;
  const names = path.split('/');
  let root = '';
  for (const [depth, name] of names.entries()) {
    const isFolder = depth < names.length - 1;
    if (isFolder && name === DELTA_LOG) return { format: 'Delta Lake', root };
    // Each of Hudi's partitions has a file of its own, which gives the table away when only the partition is listed.
    if (isFolder ? name === HUDI_LOG : name.startsWith(`${HUDI_LOG}_partition_metadata`))
      return { format: 'Hudi', root };
    if (name === ICEBERG_LOG && depth === names.length - 2 && ICEBERG_FILE.test(names.at(-1)!))
      return { format: 'Iceberg', root };
    root += `${name}/`;
  }
  return undefined;
}

/**
 * Whether a table's log governs a location, which `folders` lead to from the table's root. The log's own files may be
 * read, and a hidden folder is no part of the table.
 */
export function governs({ format }: LoggedTable, folders: readonly string[], access: Access): boolean {
  const [first] = folders;
  const isLog = first === DELTA_LOG || first === HUDI_LOG || (format === 'Iceberg' && first === ICEBERG_LOG);
  return isLog ? access === 'write' : folders.every(isDataFolder);
}

const CALLS: Readonly<Partial<Record<LoggedTable['format'], Record<Access, string>>>> = {
  'Delta Lake': { read: 'Read it with scanDelta.', write: 'Write to it with writeDelta.' },
  Iceberg: { read: 'Read it with scanIceberg.', write: 'Write to it with writeIceberg.' },
};

/** The table that each refusal is about. */
const refused = new WeakMap<object, LoggedTable>();

export function tableRefusal(table: LoggedTable, access: Access): SpillwayError {
  const { format, root } = table;
  const what = `${quote(root)} holds ${format === 'Iceberg' ? 'an' : 'a'} ${format} table`;
  const error = refusal(
    `${what}, whose log says which rows are live`,
    'deleted and outdated rows',
    access,
    CALLS[format]?.[access],
  );
  refused.set(error, table);
  return error;
}

export function refusedTable(error: unknown): LoggedTable | undefined {
  return refused.get(Object(error));
}

function refusal(finding: string, wrongRows: string, access: Access, call?: string): SpillwayError {
  const sentences =
    access === 'write'
      ? [
          'Writing plain files there would damage it.',
          call ?? 'Write to another folder.',
          'To write plain files all the same',
        ]
      : [
          `Reading it as plain files can return ${wrongRows}.`,
          ...(call ? [call] : []),
          'To read the files all the same',
        ];
  return new SpillwayError('UNSUPPORTED', `${finding}. ${sentences.join(' ')}, pass tableLog: 'ignore'.`);
}

/** Whether Databricks left a file of this name to record the start or the end of a transaction. */
export function isCommitMarker(name: string): boolean {
  return /^_(?:started|committed)_\w+$/.test(name);
}

/** The id of the Databricks transaction that wrote a data file. */
export function transactionOf(name: string): string | undefined {
  return /(?:^|-)tid-([^-.]+)/.exec(name)?.[1];
}

/**
 * Reads the commit markers of one folder, and gives a check that refuses a file there which Databricks would not read:
 * one that a commit removed, that its own transaction's commit does not list, or whose transaction never committed.
 */
export async function readCommits(
  folder: string,
  markers: readonly string[],
  read: (marker: string) => Promise<Buffer>,
  access: Access,
): Promise<(file: string) => void> {
  const refuse = (finding: string): SpillwayError =>
    refusal(`${quote(folder)} is a Databricks folder in which ${finding}`, 'uncommitted and replaced rows', access);
  const added = new Map<string, ReadonlySet<unknown>>();
  const removed = new Set<unknown>();
  let damaged: string | undefined;
  for (const marker of markers.filter((name) => name.startsWith('_committed_'))) {
    const text = (await read(marker)).toString();
    if (text === '') continue; // The commit has not been written yet.
    const commit = parseCommit(text);
    if (!commit) damaged = marker;
    added.set(marker, new Set(commit?.added));
    for (const name of commit?.removed ?? []) removed.add(name);
  }
  const present = new Set(markers);
  return (file) => {
    if (removed.has(file)) throw refuse(`a later commit removed ${quote(file)}`);
    const id = transactionOf(file);
    if (id === undefined) return;
    // Only here, since in a folder without transactions a name such as `_committed_at` is someone else's.
    if (damaged) throw refuse(`${quote(damaged)} is damaged`);
    // Old markers are vacuumed, so a file with neither is committed.
    const isCommitted = added.get(`_committed_${id}`)?.has(file) ?? !present.has(`_started_${id}`);
    if (!isCommitted) throw refuse(`${quote(file)} is uncommitted`);
  };
}

function parseCommit(text: string): { added?: unknown[]; removed?: unknown[] } | undefined {
  try {
    const { added = [], removed = [] } = JSON.parse(text);
    return Array.isArray(added) && Array.isArray(removed) ? { added, removed } : undefined;
  } catch {
    return undefined;
  }
}
