// How a result is divided among the files of a folder, and what becomes of the files that are there already.

import { invalidPlan } from '../../errors/messages.js';
import { checkValues, type OptionRules, oneOf, PARSED } from '../../errors/options.js';
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import { parseSize, type Size } from '../../memory/sizes.js';
import { type Field, isNested, type Schema, typeName } from '../../types/data-type.js';
import { parseFolder, parseKeyValue } from '../store/hive.js';
import { TABLE_LOG } from '../store/table-formats.js';

const MODES = ['error', 'append', 'overwritePartitions', 'overwrite'] as const;

/** What a write to a folder does with the data in it. */
export type WriteMode = (typeof MODES)[number];

/** A destination is a folder if it ends in a slash, or has `partitionBy` or `maxFileSize`. `Name` is the name of a column. */
export interface FolderOptions<Name extends string = string> {
  /** The columns that become folders such as `year=2026/`, and are left out of the files. */
  readonly partitionBy?: Name | readonly Name[] | undefined;
  /** About how large a file may grow before another is started. */
  readonly maxFileSize?: Size | undefined;
  /** The default is `'error'`, which refuses a folder that holds data. */
  readonly mode?: WriteMode | undefined;
  /**
   * A folder in or around a Delta Lake, Iceberg or Hudi table, or a Databricks folder with uncommitted files, is
   * `UNSUPPORTED`. With `'ignore'` it is written as a plain folder, and an overwrite deletes the table's files.
   */
  readonly tableLog?: 'ignore' | undefined;
}

const isName = (key: unknown): boolean => typeof key === 'string' && key !== '';

export const FOLDER_RULES: OptionRules<FolderOptions> = {
  partitionBy: ["a column's name or an array of them", (keys) => [keys].flat().every(isName)],
  maxFileSize: PARSED,
  mode: oneOf(...MODES),
  tableLog: TABLE_LOG,
};

export const FOLDER_OPTIONS: readonly string[] = Object.keys(FOLDER_RULES);

export interface FolderLayout {
  readonly keys: readonly string[];
  readonly fileBytes: number;
  readonly mode: WriteMode;
}

/** Undefined for a single file. A destination that ends in a slash `isFolder`, whatever the options. */
export function checkFolderOptions(options: FolderOptions = {}, isFolder = false): FolderLayout | undefined {
  checkValues(options, FOLDER_RULES);
  const { partitionBy, maxFileSize, mode } = options;
  if (!isFolder && partitionBy === undefined && maxFileSize === undefined) {
    if (mode === undefined) return undefined;
    throw invalidPlan(
      'mode is for a folder, so it needs partitionBy, maxFileSize or a destination that ends in a slash. A single file is always replaced.',
    );
  }
  const keys = [partitionBy ?? []].flat();
  if (new Set(keys.map((key) => key.toLowerCase())).size < keys.length) {
    throw invalidPlan('partitionBy names a column twice. Letter case does not tell the keys of folders apart.');
  }
  if (mode === 'overwritePartitions' && keys.length === 0) {
    throw invalidPlan('The mode "overwritePartitions" needs partitionBy. To replace every file, use "overwrite".');
  }
  const fileBytes = maxFileSize === undefined ? Infinity : parseSize(maxFileSize, 'maxFileSize', 1);
  return { keys, fileBytes, mode: mode ?? 'error' };
}

/** The fields of the keys, each of which the schema has. */
export function keyFields(keys: readonly string[], schema: Schema): Field[] {
  if (keys.length > 0 && keys.length === schema.length) {
    throw invalidPlan('partitionBy takes every column, which leaves none for the files.');
  }
  return keys.map((key) => {
    const field = schema.find(({ name }) => name === key)!;
    const twin = schema.find(({ name }) => name !== key && name.toLowerCase() === key.toLowerCase());
    if (twin)
      throw invalidPlan(`Readers would take the column ${quote(twin.name)} for the key ${quote(key)}. Rename one.`);
    if (!isNested(field.type) && !['binary', 'variant', 'interval'].includes(field.type.kind)) return field;
    throw invalidPlan(`${quote(key)} is ${typeName(field.type)}, which cannot name a folder. Cast it to text first.`);
  });
}

const partitionsOf = (folders: readonly string[]) => folders.map(parseFolder);
const textsOf = (folders: readonly string[]): (string | null)[] =>
  partitionsOf(folders).flatMap((partition) => (partition ? [partition[1]] : []));
const foldersOf = (path: string): string[] => path.split('/').slice(0, -1);

function hasKeys(path: string, keys: readonly string[]): boolean {
  const spell = (names: readonly string[]): string => JSON.stringify(names).toLowerCase();
  return spell(partitionsOf(foldersOf(path)).flatMap((partition) => partition?.[0] ?? [])) === spell(keys);
}

/** Refuses a folder whose `files` the mode does not allow, or would leave beside new ones in another layout. */
export function checkExisting({ keys, mode }: FolderLayout, folder: string, files: readonly string[]): void {
  if (mode === 'overwrite' || files.length === 0) return;
  if (mode === 'error') {
    throw new SpillwayError(
      'ALREADY_EXISTS',
      `${quote(folder)} already holds data, such as ${quote(files[0]!)}. ` +
        'Set mode to "append", "overwritePartitions" or "overwrite".',
    );
  }
  const stray = files.find((path) => !hasKeys(path, keys));
  if (stray === undefined) return;
  const ours = keys.length === 0 ? 'has no partitions' : `is partitioned by ${keys.map(quote).join(', ')}`;
  throw new SpillwayError(
    'SCHEMA_MISMATCH',
    `This write ${ours}, unlike ${quote(stray)} in ${quote(folder)}. Match its partitionBy, or use the mode "overwrite".`,
  );
}

/** Other writers spell a value in other ways, such as `month=01`, so folders are compared by what they stand for. */
function identify(texts: readonly (string | null)[], keys: readonly Field[]): string {
  const values = texts.map((text, index) => {
    try {
      return parseKeyValue(text, { type: keys[index]!.type, nullable: true });
    } catch {
      return { text };
    }
  });
  return JSON.stringify(values);
}

/** Gives a function that finds those of `files` which are in the same partition as a folder of this write. */
export function partitionFinder(
  keys: readonly Field[],
  files: readonly string[],
): (folder: string) => readonly string[] {
  const partitions = new Map<string, string[]>();
  for (const path of files) {
    const identity = identify(textsOf(foldersOf(path)), keys);
    const paths = partitions.get(identity) ?? [];
    partitions.set(identity, paths);
    paths.push(path);
  }
  const spell = (path: string): string => JSON.stringify(textsOf(foldersOf(path)));
  return (folder) => {
    const paths = partitions.get(identify(textsOf(folder.split('/')), keys)) ?? [];
    const spelling = spell(paths[0] ?? '');
    const other = paths.find((path) => spell(path) !== spelling);
    if (other === undefined) return paths;
    throw new SpillwayError(
      'SCHEMA_MISMATCH',
      `${quote(paths[0]!)} and ${quote(other)} are in different partitions as text, but in the same one by the types of ` +
        'this write. Cast its keys to text, to say which is to be replaced.',
    );
  };
}

/** Of the files `added` by others during a write, those that cannot stay beside its own in the `written` folders. */
export function conflictsAmong(
  layout: FolderLayout,
  keys: readonly Field[],
  added: readonly string[],
  written: Iterable<string>,
): readonly string[] {
  if (layout.mode === 'error' || layout.mode === 'overwrite') return added;
  const strays = added.filter((path) => !hasKeys(path, layout.keys));
  return strays.length > 0 || layout.mode === 'append' ? strays : [...written].flatMap(partitionFinder(keys, added));
}
