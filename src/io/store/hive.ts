// Hive's layout of a table: a folder `key=value` gives all the rows below it that value in the column `key`.

import { isUtf8 } from 'node:buffer';
import { sep } from 'node:path';
import { schemaMismatch } from '../../errors/messages.js';
import { quote } from '../../errors/spillway-error.js';
import { type Literal, toLiteral } from '../../plan/literals/literals.js';
import { type Placement, place } from '../../plan/literals/placement.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import { yieldIfDue } from '../../streams/time-slice.js';
import { DATE, type DataType, INT64, INTEGER, type Slot, STRING, typeName } from '../../types/data-type.js';
import type { FilePath, Files } from './store.js';

const NULL_VALUE = '__HIVE_DEFAULT_PARTITION__';
/** Other writers' spellings of null. In a text column they are text. */
const OTHER_NULLS = new Set(['', 'NULL', 'null']);
/** What Hive escapes on any system. */
const UNSAFE = /[^!-~\u0080-\uffff]|["#%'*/:<=>?[\\\]^{|]/g;

const CANONICAL_INTEGER = /^(0|-?[1-9]\d*)$/;
const CANONICAL_DATE = /^\d{4}-\d\d-\d\d$/;
const INTEGER_TEXT = /^[+-]?\d+$/;
const FLOAT_TEXT = /^([+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?)|nan)$/i;

/** A key of a table's folders. */
export interface PartitionKey {
  readonly name: string;
  /** Its different values, after an `undefined` that stands for a path which lacks the key. */
  readonly texts: readonly (string | null | undefined)[];
  /** For each file, the place of its value in `texts`. */
  readonly codes: Uint32Array;
  /** Whether it only stands in what all the locations share, and so divides nothing. */
  readonly shared: boolean;
}

/** Escapes that are malformed, or are not UTF-8, stay as they are. The built-in decoders refuse or garble those. */
function percentDecode(text: string): string {
  if (!text.includes('%')) return text;
  return text.replace(/(%[\da-f]{2})+/gi, (escapes) => {
    const bytes = Buffer.from(escapes.replaceAll('%', ''), 'hex');
    return isUtf8(bytes) ? bytes.toString() : escapes;
  });
}

/** The key and value that a folder's name stands for, if it is a partition. */
export function parseFolder(folder: string): readonly [key: string, text: string | null] | undefined {
  const equals = folder.indexOf('=');
  if (equals < 1) return undefined;
  const text = folder.slice(equals + 1);
  return [percentDecode(folder.slice(0, equals)), text === NULL_VALUE ? null : percentDecode(text)];
}

/** The inverse of `parseFolder`. The result is always a single name, whatever the key and value hold. */
export function formatFolder(key: string, text: string | null): string {
  const escaped = (unsafe: string): string => `%${unsafe.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;
  // Readers skip a folder that starts with a dot.
  const name = key.replace(UNSAFE, escaped).replace(/^\./, escaped);
  if (text === null) return `${name}=${NULL_VALUE}`;
  return `${name}=${text.replace(text === NULL_VALUE ? /^_/ : UNSAFE, escaped)}`;
}

function foldersOf({ name, remote }: FilePath): string[] {
  const folders = (remote ? name : name.replaceAll(sep, '/')).split('/').slice(0, -1);
  // A URL escapes a folder's name once more, and a presigned one even its `=`.
  return remote && /^https?:/.test(name) ? folders.map(percentDecode) : folders;
}

const parentOf = ({ name }: FilePath): string =>
  name.slice(0, Math.max(name.lastIndexOf('/'), name.lastIndexOf(sep)) + 1);

/** Visits each run of files that lie in one folder, with its first file and the places that it covers. */
async function forEachRun(
  files: Files<FilePath>,
  visit: (file: FilePath, start: number, end: number) => void,
): Promise<void> {
  for (let start = 0, end = 1; start < files.length; start = end++) {
    const file = files.at(start)!;
    const parent = parentOf(file);
    for (; end < files.length; end++) {
      const turn = yieldIfDue();
      if (turn) await turn;
      const other = files.at(end)!;
      if (other.folders.length !== file.folders.length || parentOf(other) !== parent) break;
    }
    visit(file, start, end);
  }
}

async function sharedDepth(files: Files<FilePath>): Promise<number> {
  const first = foldersOf(files.at(0)!);
  let most = first.length;
  await forEachRun(files, (file) => {
    const folders = foldersOf(file);
    let depth = 0;
    while (depth < Math.min(most, folders.length - file.folders.length) && folders[depth] === first[depth]) depth++;
    most = depth;
  });
  return most;
}

/**
 * The keys in the paths of a table's files, in the order they first appear. Letter case does not tell keys apart.
 * Of the folders that all the locations share, only the unbroken run of partitions at the end counts, and any key that
 * is `wanted`: `sales/year=2026/` is part of a table, but `/home/user=ann/sales/` is only where one is kept.
 */
export async function findPartitionKeys(files: Files<FilePath>, wanted: readonly string[]): Promise<PartitionKey[]> {
  const keys = new Map<
    string,
    { name: string; known: Map<string | null, number>; codes: Uint32Array; shared: boolean }
  >();
  const folded = new Set(wanted.map((name) => name.toLowerCase()));
  const shared = await sharedDepth(files);
  const root = foldersOf(files.at(0)!).findLastIndex((folder, depth) => depth < shared && !parseFolder(folder));
  await forEachRun(files, (file, start, end) => {
    const folders = foldersOf(file);
    for (let depth = 0; depth < folders.length; depth++) {
      const partition = parseFolder(folders[depth]!);
      if (!partition) continue;
      const [name, text] = partition;
      const id = name.toLowerCase();
      if (depth < root && !folded.has(id)) continue;
      const key = keys.get(id) ?? { name, known: new Map(), codes: new Uint32Array(files.length), shared: true };
      const code = key.known.get(text) ?? key.known.size + 1;
      if (key.codes[start] !== 0 && key.codes[start] !== code) {
        throw schemaMismatch(
          `The path ${quote(file.name)} gives the partition key ${quote(name)} two values. ` +
            'To read the files without their keys, pass partitions: false.',
        );
      }
      key.known.set(text, code);
      key.codes.fill(code, start, end);
      key.shared &&= depth < shared;
      keys.set(id, key);
    }
  });
  return [...keys.values()].map(({ known, ...key }) => ({ ...key, texts: [undefined, ...known.keys()] }));
}

/** Text, unless every value is an integer or a date in its one canonical form, so that typing it loses nothing. */
export function inferKeyType({ texts }: Pick<PartitionKey, 'texts'>): DataType {
  const values = texts.filter((text) => typeof text === 'string');
  const all = (form: RegExp): boolean => values.length > 0 && values.every((text) => form.test(text));
  const types = all(CANONICAL_INTEGER) ? [INTEGER, INT64] : all(CANONICAL_DATE) ? [DATE] : [];
  return types.find((type) => values.every((text) => placeText(text, type).fit === 'exact')) ?? STRING;
}

/** A folder's value as a column's. It is never rounded, except to the nearest float. */
export function parseKeyValue(text: string | null, { type, nullable }: Slot): Scalar {
  if (text === null || (OTHER_NULLS.has(text) && type.kind !== 'string' && type.kind !== 'binary')) {
    if (nullable) return null;
    throw schemaMismatch('it is null, but is declared not null.');
  }
  const placement = placeText(text, type);
  if (placement.fit === 'exact') return placement.value;
  throw schemaMismatch(
    `${quote(text)} is not a valid ${typeName(type)}. Give the key another type in the partitions option.`,
  );
}

/** Where a key's text falls among the values of a type. */
export function placeText(text: string, type: DataType): Placement {
  return place(literalOf(text, type), type);
}

function literalOf(text: string, type: DataType): Literal {
  if ((type.kind === 'int' || type.kind === 'integer') && INTEGER_TEXT.test(text))
    return { kind: 'bigint', value: String(BigInt(text)) };
  if (type.kind === 'bool' && /^(true|false)$/i.test(text))
    return { kind: 'bool', value: text.toLowerCase() === 'true' };
  if (type.kind === 'binary') return { kind: 'bytes', value: Buffer.from(text).toString('hex') };
  if (type.kind !== 'float' || !FLOAT_TEXT.test(text)) return { kind: 'text', value: text };
  const value = Number(text.replace(/inf.*/i, 'Infinity'));
  return toLiteral(type.bits === 32 ? Math.fround(value) : value);
}
