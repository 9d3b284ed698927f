// Fields are first gathered under their exact names, or their ids. Only when all the files have been seen is it known
// which spellings are one field: those that no file has side by side. So the result does not depend on the files'
// order.
import { schemaMismatch } from '../../errors/messages.js';
import { quote, type SpillwayError } from '../../errors/spillway-error.js';
import {
  childFields,
  type DataType,
  type Field,
  isNested,
  type Schema,
  sameType,
  typeName,
} from '../../types/data-type.js';
import { widen } from '../../types/widening.js';
import { groupBy, hasFields, type MatchOptions, pathOf, withChildren } from './members.js';

/** A field as some files have it. */
interface Seen {
  name: string;
  id: number | undefined;
  /** Of a nested type only the kind counts: the rest is in `inner`. */
  type: DataType;
  nullable: boolean;
  files: number;
  /** The file that last changed `type`, and the type that it has there. */
  example: { readonly file: string; readonly type: DataType };
  inner: Siblings | undefined;
}

/** The columns of some files, or the children of one of their nested fields. */
interface Siblings {
  files: number;
  readonly byKey: Map<string | number, Seen>;
  /** The names, in lower case, that some file has in two spellings. */
  readonly twins: Set<string>;
}

/** The union of files' columns, in the order they first appear, each in a type that holds all its values. */
export class SchemaUnion {
  readonly #columns: Siblings = { files: 0, byKey: new Map(), twins: new Set() };
  readonly #byId: boolean;
  readonly #pathsById: ReadonlyMap<number | undefined, string>;

  constructor(fieldIds: MatchOptions['fieldIds']) {
    this.#byId = fieldIds !== undefined;
    this.#pathsById = new Map((fieldIds ?? []).map(([path, id]) => [id, path]));
  }

  add(file: string, columns: Schema): void {
    this.#mergeSiblings(this.#columns, this.#describe(file, columns), '');
  }

  finish(): Schema {
    return this.#fieldsOf(this.#columns);
  }

  #describe(file: string, fields: Schema): Siblings {
    const siblings: Siblings = { files: 1, byKey: new Map(), twins: new Set() };
    const spellings = new Map<string, string>();
    for (const { name, id, type, nullable } of fields) {
      const folded = name.toLowerCase();
      if ((spellings.get(folded) ?? name) !== name) siblings.twins.add(folded);
      spellings.set(folded, name);
      const inner = isNested(type) ? this.#describe(file, childFields(type)) : undefined;
      const key = this.#byId ? (id ?? name) : name;
      siblings.byKey.set(key, { name, id, type, nullable, files: 1, example: { file, type }, inner });
    }
    return siblings;
  }

  #mergeSiblings(into: Siblings, other: Siblings, prefix: string): void {
    into.files += other.files;
    for (const name of other.twins) into.twins.add(name);
    for (const [key, seen] of other.byKey) {
      const known = into.byKey.get(key);
      if (!known) into.byKey.set(key, seen);
      else {
        known.name = seen.name; // A field that is known by its id goes by its latest name.
        this.#merge(known, seen, prefix);
      }
    }
  }

  #merge(into: Seen, other: Seen, prefix: string): Seen {
    if (into.inner && other.inner && into.type.kind === other.type.kind) {
      this.#mergeSiblings(into.inner, other.inner, `${prefix}${into.name}.`);
    } else {
      const type = widen(into.type, other.type);
      if (!type) throw conflict(prefix + into.name, into, other);
      if (!sameType(type, into.type)) into.example = other.example;
      into.type = type;
      into.inner ??= other.inner;
    }
    if (!this.#byId && into.id !== other.id) into.id = undefined;
    into.nullable ||= other.nullable;
    into.files += other.files;
    return into;
  }

  #fieldsOf(siblings: Siblings, parent?: { path: string; type: DataType; outer?: DataType }): Field[] {
    const areFields = !parent || hasFields(parent.type, parent.outer);
    const prefix = parent ? `${parent.path}.` : '';
    return this.#unite(siblings, prefix).map(({ name, id, type, nullable, files, inner }) => {
      const path = pathOf(parent?.path, name, areFields);
      return {
        name,
        type: inner ? withChildren(type.kind, this.#fieldsOf(inner, { path, type, outer: parent?.type })) : type,
        nullable: nullable || files < siblings.files,
        ...(id !== undefined && { id }),
      };
    });
  }

  /** Joins the entries that are one field. Two ids are never one. */
  #unite({ byKey, twins }: Siblings, prefix: string): Seen[] {
    const hasId = ({ id }: Seen): boolean => this.#byId && id !== undefined;
    const entries = this.#rename([...byKey.values()], prefix);
    const ambiguous = new Set(twins);
    for (const [folded, alike] of groupBy(entries.filter(hasId), ({ name }) => name.toLowerCase())) {
      if (alike.length > 1) ambiguous.add(folded);
    }
    const spelling = ({ name }: Seen): string => (ambiguous.has(name.toLowerCase()) ? name : name.toLowerCase());
    return [...groupBy(entries, spelling).values()].map((group) => {
      const [identified, rival] = group.filter(hasId);
      if (identified && rival) throw reusedName(prefix + rival.name, identified, rival);
      const first = identified ?? group[0]!;
      return group.reduce((into, other) => (other === first ? into : this.#merge(into, other, prefix)), first);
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

function conflict(path: string, { example: first }: Seen, { example: second }: Seen): SpillwayError {
  return schemaMismatch(
    `Column ${quote(path)} is ${typeName(first.type)} in ${quote(first.file)} but ${typeName(second.type)} in ` +
      `${quote(second.file)}. Scan the files apart, or leave it out of the schema option.`,
  );
}

function reusedName(path: string, first: Seen, second: Seen): SpillwayError {
  return schemaMismatch(
    `Column ${quote(path)} has the id ${first.id} in ${quote(first.example.file)} but ${second.id} in ` +
      `${quote(second.example.file)}. Say which it is, as in fieldIds: { ${quote(path)}: ${second.id} }.`,
  );
}
