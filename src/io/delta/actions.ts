// Reads the actions in a Delta table's commits and checkpoints. Those in Parquet take the form that they have in JSON.
import { StringDecoder } from 'node:string_decoder';
import { selectBits } from '../../compute/column/bitmap.js';
import { type Column, makeStruct } from '../../compute/column/column.js';
import { nullRows } from '../../compute/column/nulls.js';
import { decodeStrings } from '../../compute/column/strings.js';
import { take } from '../../compute/column/take.js';
import { formatColumn } from '../../compute/text/format.js';
import { locate, quote, SpillwayError } from '../../errors/spillway-error.js';
import { Arena } from '../../memory/arena.js';
import { formatSize, MIB } from '../../memory/sizes.js';
import { childFields, type Field, type Schema } from '../../types/data-type.js';
import { findType } from '../../types/nested-types.js';
import { isUnreadable } from '../../types/unreadable.js';
import { parseJson } from '../lakehouse/json.js';
import { readParquetFile } from '../lakehouse/parquet-file.js';
import { asObject, damaged, type JsonObject } from '../lakehouse/shapes.js';
import type { TableStore } from '../lakehouse/table-store.js';
import type { StoredFile } from '../store/store.js';
import type { LogFile } from './log-files.js';

export interface DeltaAction {
  /** Such as `add`. */
  readonly kind: string;
  readonly body: JsonObject;
}

/** Which actions to read. */
export interface ActionFilter {
  readonly kinds: readonly string[];
  /** Whether a field of an action is wanted. Others may come all the same. */
  readonly wants?: (field: string) => boolean;
  /** Hears of each line that was passed over. */
  readonly onOther?: () => void;
}

/** Actions are objects only so many at a time. */
const ACTIONS_AT_ONCE = 1024;
const LONGEST_LINE = 64 * MIB;
/** Nearly all lines are of these kinds, and start like this. None of their numbers needs more than a double. */
const FILE_ACTION = /^\{"(add|remove)": ?\{/;
/** A file's statistics are JSON text in the first of these, or a struct in the second. */
const STATISTICS = ['stats', 'stats_parsed'];

/** The wanted actions of some files in order, a few hundred at a time. */
export async function* actionsIn(
  store: TableStore,
  files: readonly LogFile[],
  filter: ActionFilter,
): AsyncGenerator<readonly DeltaAction[], void> {
  const fileOf = ({ location, size }: LogFile): StoredFile => store.file(location, size, undefined);
  for await (const [, file] of store.load(files, fileOf, true))
    yield* (file.name.endsWith('.json') ? actionsInJson : actionsInParquet)(store, file, filter);
}

async function* actionsInJson(
  store: TableStore,
  file: StoredFile,
  filter: ActionFilter,
): AsyncGenerator<DeltaAction[]> {
  let number = 0;
  const parse = (line: string): DeltaAction[] => {
    number++;
    try {
      return actionsOf(line, filter);
    } catch (error) {
      throw locate(error, `${quote(file.name)}, line ${number}`);
    }
  };
  const decoder = new StringDecoder();
  let rest = '';
  for await (const chunk of store.chunksOf(file)) {
    const lines = decoder.write(chunk).split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop()!;
    if (rest.length > LONGEST_LINE)
      throw new SpillwayError('LIMIT_EXCEEDED', `${quote(file.name)} has a line of over ${formatSize(LONGEST_LINE)}.`);
    for (let at = 0; at < lines.length; at += ACTIONS_AT_ONCE)
      yield lines.slice(at, at + ACTIONS_AT_ONCE).flatMap(parse);
  }
  yield parse(rest + decoder.end());
}

function actionsOf(line: string, { kinds, onOther }: ActionFilter): DeltaAction[] {
  if (line.trim() === '') return [];
  const [, kind] = FILE_ACTION.exec(line) ?? [];
  const object = kind && !kinds.includes(kind) ? {} : asObject((kind ? parseFileAction : parseJson)(line), 'An action');
  const found = kinds.filter((name) => object[name] !== undefined && object[name] !== null);
  if (found.length === 0) onOther?.();
  return found.map((name) => ({ kind: name, body: asObject(object[name], `The ${name} action`) }));
}

function parseFileAction(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    throw damaged('The text is not valid JSON');
  }
}

async function* actionsInParquet(
  store: TableStore,
  file: StoredFile,
  { kinds, wants = () => true }: ActionFilter,
): AsyncGenerator<DeltaAction[]> {
  const isWanted = ({ name, type }: Field): boolean =>
    STATISTICS.includes(name) ? wants('stats') && !findType(type, isUnreadable) : wants(name);
  let fields: Schema = [];
  const choose = (schema: Schema): Schema => {
    const present = schema.filter(({ name, type }) => kinds.includes(name) && type.kind !== 'null');
    fields = present.map(({ name, type, nullable }) => {
      const wanted = childFields(type).filter(isWanted);
      if (type.kind !== 'struct' || wanted.length === 0)
        throw damaged(`The column ${quote(name)} of ${quote(file.name)} holds no actions`);
      return { name, nullable, type: { kind: 'struct', fields: wanted } };
    });
    return fields;
  };
  using arena = new Arena(store.context.scan.account);
  for await (const { columns } of readParquetFile(store, file, choose, ACTIONS_AT_ONCE)) {
    const actions = fields.flatMap((field, place) => actionsOfColumn(arena, columns[place]!, field));
    arena.reset();
    yield actions;
  }
}

/** The text of each value, or null. */
function textsOf(arena: Arena, column: Column, { type }: Pick<Field, 'type'>): (string | null)[] {
  const texts: (string | null)[] = decodeStrings(arena, formatColumn(arena, column, type));
  for (const row of nullRows(arena, column)) texts[row] = null;
  return texts;
}

function actionsOfColumn(arena: Arena, all: Column, { name: kind, type }: Field): DeltaAction[] {
  const present = selectBits(arena, all.validity, all.length);
  if (present.count === 0) return [];
  const { length, children } = present.count === all.length ? all : take(arena, all, present);
  const fields = childFields(type);
  const columnOf = (field: Field): Column => children[fields.indexOf(field)]!;
  const plain = fields.filter(({ name }) => !STATISTICS.includes(name));
  const texts = textsOf(arena, makeStruct(length, 0, plain.map(columnOf)), { type: { kind: 'struct', fields: plain } });
  const parse = kind === 'add' || kind === 'remove' ? parseFileAction : parseJson;
  const bodies = texts.map((text) => parse(text!) as Record<string, unknown>);
  for (const field of STATISTICS.flatMap((name) => fields.filter((field) => field.name === name))) {
    if (bodies.every(({ stats }) => stats)) break;
    for (const [row, text] of textsOf(arena, columnOf(field), field).entries()) bodies[row]!.stats ??= text;
  }
  return bodies.map((body) => ({ kind, body }));
}
