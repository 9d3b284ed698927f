// Fields are first gathered under their exact names, or their ids, each with all the types that it has in some file.
// Only when all the files have been seen is it known which spellings are one field: those that no file has side by
// side. Its type is chosen then too. So the result does not depend on the files' order.
import { schemaMismatch } from '../../errors/messages.js';
import { quote, type SpillwayError } from '../../errors/spillway-error.js';
import {
  childFields,
  type DataType,
  type Field,
  isNested,
  NULL,
  type Schema,
  typeName,
  withChildren,
} from '../../types/data-type.js';
import { agreedType } from '../../types/nested-types.js';
import { isUnreadable, unreadable } from '../../types/unreadable.js';
import { typeForAll } from '../../types/widening.js';
import { groupBy, hasFields, type MatchOptions, pathOf } from './members.js';

/** One of the types that files give to a field. */
export interface TypeInFiles {
  /** Of a nested type only the kind counts: the rest is in `inner`. */
  type: DataType;
  /** The first file that has it. */
  readonly file: string;
  /** The first and the last of the schemas that have it, numbered from 0 as they were added. */
  readonly first: number;
  last: number;
  readonly inner: Siblings | undefined;
}

/** A field as some files have it. */
interface Seen {
  name: string;
  id: number | undefined;
  nullable: boolean;
  files: number;
  readonly types: TypeInFiles[];
}

/** The columns of some files, or the children of one of their nested fields. */
interface Siblings {
  files: number;
  readonly byKey: Map<string | number, Seen>;
  /** The names, in lower case, that some file has in two spellings. */
  readonly twins: Set<string>;
}

/** A field of the table, with all that the files have of it. */
interface United extends Seen {
  /** Set if it cannot be told which of the files' fields it is. */
  readonly fault?: SpillwayError;
}

interface Parent {
  readonly path: string;
  /** The path with the children of lists and maps in it. */
  readonly prefix: string;
  readonly type: DataType;
  readonly outer: DataType | undefined;
}

const noSiblings = (): Siblings => ({ files: 0, byKey: new Map(), twins: new Set() });

/** Types with one key need no conversion to meet. */
function keyOfType(type: DataType): string {
  return isUnreadable(type) ? 'unreadable' : isNested(type) ? type.kind : typeName(type);
}

/** The union of files' columns, in the order they first appear, each in a type that holds all its values. */
export class SchemaUnion {
  readonly #columns = noSiblings();
  readonly #byId: boolean;
  readonly #pathsById: ReadonlyMap<number | undefined, string>;

  constructor(fieldIds: MatchOptions['fieldIds']) {
    this.#byId = fieldIds !== undefined;
    this.#pathsById = new Map((fieldIds ?? []).map(([path, id]) => [id, path]));
  }

  add(file: string, columns: Schema): void {
    this.#add(this.#columns, columns, file, this.#columns.files);
  }

  /** The types that differ from another of the same field, at any depth of the columns that `isWanted` names. */
  differing(isWanted: (column: string) => boolean): TypeInFiles[] {
    const within = ({ name, types }: United, prefix: string): TypeInFiles[] => {
      const kinds = [...groupBy(types.filter(isTyped), ({ type }) => keyOfType(type)).values()];
      const inner = `${prefix}${name}.`;
      const children = kinds.flatMap((alike) => this.#unite(innerOf(alike), inner));
      return [...(kinds.length > 1 ? kinds.flat() : []), ...children.flatMap((child) => within(child, inner))];
    };
    return this.#unite([this.#columns], '').flatMap((column) => (isWanted(column.name) ? within(column, '') : []));
  }

  /** The stored type of each column and field of a schema that was added, with its position at each level. */
  *typesIn(fields: Schema, siblings = this.#columns, at: number[] = []): Generator<[TypeInFiles, number[]]> {
    for (const [position, field] of fields.entries()) {
      const seen = siblings.byKey.get(this.#keyOf(field));
      const stored = seen && findAlike(seen, field.type);
      if (!stored) continue;
      yield [stored, [...at, position]];
      if (stored.inner) yield* this.typesIn(childFields(field.type), stored.inner, [...at, position]);
    }
  }

  /**
   * The columns. The types in `allNull` have no value in any file, and yield to the others. A field whose types do not
   * meet is `unreadable`.
   */
  finish(allNull: ReadonlySet<TypeInFiles>): Schema {
    return this.#fieldsOf([this.#columns], allNull);
  }

  #keyOf({ name, id }: Field): string | number {
    return this.#byId ? (id ?? name) : name;
  }

  #add(into: Siblings, fields: Schema, file: string, number: number): void {
    const spellings = new Map<string, string>();
    into.files++;
    for (const field of fields) {
      const { name, id, type, nullable } = field;
      const folded = name.toLowerCase();
      const spelling = spellings.get(folded);
      if ((spelling ?? name) !== name) into.twins.add(folded);
      spellings.set(folded, name);
      const seen = into.byKey.get(this.#keyOf(field)) ?? { name, id, nullable: false, files: 0, types: [] };
      into.byKey.set(this.#keyOf(field), seen);
      this.#absorb(seen, { name, id, nullable, files: 1 });
      seen.name = name; // A field that is known by its id goes by its latest name.
      let stored = findAlike(seen, type);
      if (!stored) {
        stored = { type, file, first: number, last: number, inner: isNested(type) ? noSiblings() : undefined };
        seen.types.push(stored);
      }
      stored.last = number;
      if (stored.inner) this.#add(stored.inner, childFields(type), file, number);
      else if (!isUnreadable(type)) stored.type = agreedType(stored.type, type);
    }
  }

  #absorb(into: Seen, other: Omit<Seen, 'types'>): void {
    if (!this.#byId && into.id !== other.id) into.id = undefined;
    into.nullable ||= other.nullable;
    into.files += other.files;
  }

  /** Several entries as one, with the name and the id of `lead`. */
  #join(entries: readonly Seen[], lead: Seen): Seen {
    const joined = { ...lead, types: entries.flatMap(({ types }) => types) };
    for (const other of entries) if (other !== lead) this.#absorb(joined, other);
    return joined;
  }

  #fieldsOf(groups: readonly Siblings[], allNull: ReadonlySet<TypeInFiles>, parent?: Parent): Field[] {
    const areFields = !parent || hasFields(parent.type, parent.outer);
    const prefix = parent?.prefix ?? '';
    const allFiles = groups.reduce((sum, { files }) => sum + files, 0);
    return this.#unite(groups, prefix).map(({ name, id, nullable, files, types, fault }) => {
      const path = pathOf(parent?.path, name, areFields);
      const deciding = decidingTypes(types, allNull);
      let type = fault ? unreadable(fault) : meet(prefix + name, deciding);
      if (isNested(type)) {
        // Structs that are null throughout still say which fields there are.
        const alike = types.filter((stored) => stored.type.kind === type.kind);
        const around = { path, prefix: `${prefix}${name}.`, type, outer: parent?.type };
        type = withChildren(type.kind, this.#fieldsOf(innerOf(alike), allNull, around));
      }
      const mayBeNull = nullable || files < allFiles || type.kind === 'null' || isUnreadable(type);
      return { name, type, nullable: mayBeNull, ...(id !== undefined && { id }) };
    });
  }

  /** Joins the entries that are one field. Two ids are never one. */
  #unite(groups: readonly Siblings[], prefix: string): United[] {
    const hasId = ({ id }: Seen): boolean => this.#byId && id !== undefined;
    const byKey = groupBy(
      groups.flatMap((group) => [...group.byKey]),
      ([key]) => key,
    );
    const keyed = [...byKey.values()].map((pairs) => pairs.map(([, seen]) => seen));
    const entries = this.#rename(
      keyed.map((same) => this.#join(same, same.at(-1)!)),
      prefix,
    );
    const ambiguous = new Set(groups.flatMap(({ twins }) => [...twins]));
    for (const [folded, alike] of groupBy(entries.filter(hasId), ({ name }) => name.toLowerCase())) {
      if (alike.length > 1) ambiguous.add(folded);
    }
    const spelling = ({ name }: Seen): string => (ambiguous.has(name.toLowerCase()) ? name : name.toLowerCase());
    return [...groupBy(entries, spelling).values()].map((group) => {
      const [identified, rival] = group.filter(hasId);
      const joined = this.#join(group, identified ?? group[0]!);
      return identified && rival ? { ...joined, fault: reusedName(prefix + rival.name, identified, rival) } : joined;
    });
  }

  /** Gives fields the names that the user chose for their ids. A field with such a name but another id is left out. */
  #rename(entries: readonly Seen[], prefix: string): Seen[] {
    const chosen = ({ id }: Seen): string | undefined => {
      const path = this.#pathsById.get(id);
      return path?.startsWith(prefix) ? path.slice(prefix.length) : undefined;
    };
    const taken = new Set([...this.#pathsById.values()]);
    return entries
      .filter((seen) => seen.id === undefined || chosen(seen) !== undefined || !taken.has(prefix + seen.name))
      .map((seen) => ({ ...seen, name: chosen(seen) ?? seen.name }));
  }
}

function isTyped({ type }: TypeInFiles): boolean {
  return type.kind !== 'null';
}

function innerOf(types: readonly TypeInFiles[]): Siblings[] {
  return types.flatMap(({ inner }) => inner ?? []);
}

function findAlike({ types }: Seen, type: DataType): TypeInFiles | undefined {
  return types.find((stored) => stored.type === type || keyOfType(stored.type) === keyOfType(type));
}

/** The types that have values. If none has, they all count, provided that they meet. */
function decidingTypes(types: readonly TypeInFiles[], allNull: ReadonlySet<TypeInFiles>): readonly TypeInFiles[] {
  const typed = types.filter(isTyped);
  const filled = typed.filter((stored) => !allNull.has(stored));
  return filled.length > 0 || !sharedType(typed) ? filled : typed;
}

/** Of nested types it is the first, of which only the kind counts. */
function sharedType(stored: readonly TypeInFiles[]): DataType | undefined {
  const types = stored.map(({ type }) => type);
  const [first = NULL] = types;
  if (types.some(isUnreadable)) return undefined;
  if (types.some(isNested)) return types.every(({ kind }) => kind === first.kind) ? first : undefined;
  return typeForAll(types);
}

function meet(path: string, types: readonly TypeInFiles[]): DataType {
  const shared = sharedType(types);
  if (shared) return shared;
  const unsupported = types.find(({ type }) => isUnreadable(type));
  if (unsupported) return unsupported.type;
  // Where each pair would meet, the message names the first type that does not meet those before it.
  const second = types.find((_, at) => !sharedType(types.slice(0, at + 1)))!;
  const first = types.find((other) => !sharedType([other, second])) ?? types[0]!;
  return unreadable(conflict(path, first, second), first.type);
}

function conflict(path: string, first: TypeInFiles, second: TypeInFiles): SpillwayError {
  return schemaMismatch(
    `Column ${quote(path)} is ${typeName(first.type)} in ${quote(first.file)} but ${typeName(second.type)} in ` +
      `${quote(second.file)}. Scan the files apart, or select() only the other columns and fields.`,
  );
}

function reusedName(path: string, first: Seen, second: Seen): SpillwayError {
  return schemaMismatch(
    `Column ${quote(path)} has the id ${first.id} in ${quote(first.types[0]!.file)} but ${second.id} in ` +
      `${quote(second.types[0]!.file)}. Say which it is, as in fieldIds: { ${quote(path)}: ${second.id} }.`,
  );
}
