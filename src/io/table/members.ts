import { schemaMismatch } from '../../errors/messages.js';
import { locating, quote } from '../../errors/spillway-error.js';
import { type Literal, toLiteral } from '../../plan/literals/literals.js';
import { type Scalar, toScalar } from '../../plan/literals/scalars.js';
import { childFields, type DataType, isNested, type Schema, type Slot } from '../../types/data-type.js';
import { isUnreadable } from '../../types/unreadable.js';

/** Values by path. A path is the names of a column and of struct fields, joined by dots. */
export type ByPath<Value> = readonly (readonly [path: string, value: Value])[];

/** How the files' fields become the table's. */
export interface MatchOptions {
  /** By path, what stands in for a field that a file lacks. */
  readonly defaults: ByPath<Literal>;
  /** Set if fields are matched by their ids. It holds the ids that the user gave, by path. */
  readonly fieldIds: ByPath<number> | undefined;
}

/** A field of a file. */
export interface StoredMember {
  readonly name: string;
  readonly id?: number | undefined;
}

/**
 * All the columns of a table, or all the children of one of its nested types. A scan may want only some of them, but
 * which field of a file is which must not depend on that.
 */
export interface Members {
  /** The members of a nested member. */
  inside(name: string): Members | undefined;
  /** What stands in for a member that a file lacks. For a struct, `true` stands for the defaults of its fields. */
  defaultOf(name: string, type: DataType): Scalar | undefined;
  /** Finds members among a file's fields. */
  among<Node extends StoredMember>(nodes: readonly Node[]): (name: string) => Node | undefined;
}

interface Member extends StoredMember {
  readonly fallback: Scalar | undefined;
  readonly inner: NamedMembers | undefined;
}

/** The path of a child of a nested type, or of a column if there is no `parent`. Lists and maps add nothing to it. */
export function pathOf(parent: string | undefined, name: string, isField: boolean): string {
  if (parent === undefined) return name;
  return isField ? `${parent}.${name}` : parent;
}

/** Whether the children of a type are fields that users name, given the type around it. */
export function hasFields(type: DataType, outer: DataType | undefined): boolean {
  return type.kind === 'struct' && outer?.kind !== 'map';
}

/** The paths of all the columns and struct fields. */
export function pathsOf(fields: Schema, parent?: string, type?: DataType, outer?: DataType): string[] {
  return fields.flatMap((field) => {
    const path = pathOf(parent, field.name, !type || hasFields(type, outer));
    return [path, ...pathsOf(childFields(field.type), path, field.type, type)];
  });
}

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** The members of a table whose columns come from its files and the user's options. */
export class NamedMembers implements Members {
  readonly #byName = new Map<string, Member>();
  readonly #byFoldedName: ReadonlyMap<string, readonly Member[]>;
  readonly #ids: ReadonlySet<number | undefined>;

  constructor(fields: Schema, options: MatchOptions, parent?: { path: string; type: DataType; outer?: DataType }) {
    const [defaults, fieldIds] = [new Map(options.defaults), options.fieldIds && new Map(options.fieldIds)];
    const areFields = !parent || hasFields(parent.type, parent.outer);
    for (const { name, id, type } of fields) {
      const path = pathOf(parent?.path, name, areFields);
      const hasDefault = areFields && defaults.has(path) && !isUnreadable(type);
      this.#byName.set(name, {
        name,
        id: fieldIds && areFields ? (fieldIds.get(path) ?? id) : undefined,
        fallback: hasDefault ? defaultAs(type, defaults.get(path)!, path) : undefined,
        inner: isNested(type)
          ? new NamedMembers(childFields(type), options, { path, type, outer: parent?.type })
          : undefined,
      });
    }
    const members = [...this.#byName.values()];
    this.#byFoldedName = groupBy(members, ({ name }) => name.toLowerCase());
    this.#ids = new Set(members.flatMap(({ id }) => id ?? []));
  }

  inside(name: string): NamedMembers | undefined {
    return this.#byName.get(name)?.inner;
  }

  defaultOf(name: string): Scalar | undefined {
    return this.#byName.get(name)?.fallback;
  }

  /** By id where both have one, else by name, else by name in any letter case. */
  among<Node extends StoredMember>(nodes: readonly Node[]): (name: string) => Node | undefined {
    const byId = groupBy(this.#ids.size > 0 ? nodes : [], ({ id }) => id);
    const byFoldedName = groupBy(
      nodes.filter(({ id }) => !this.#ids.has(id)),
      ({ name }) => name.toLowerCase(),
    );
    return (name) => {
      const id = this.#byName.get(name)?.id;
      const identified = id === undefined ? undefined : byId.get(id);
      if (identified) return only(identified, () => `two fields with the id ${id}`);
      const folded = name.toLowerCase();
      const alike = byFoldedName.get(folded)?.filter((node) => id === undefined || node.id === undefined) ?? [];
      const exact = alike.filter((node) => node.name === name);
      if (exact.length > 0 || this.#byFoldedName.get(folded)?.length !== 1)
        return only(exact, () => `two columns named ${quote(name)}`);
      const both = (): string => alike.map((node) => quote(node.name)).join(' and ');
      return only(alike, () => `${both()}, and ${quote(name)} could mean either`);
    };
  }
}

/** The one node, if there is any. */
export function only<Node>(nodes: readonly Node[], describe: () => string): Node | undefined {
  if (nodes.length > 1) throw schemaMismatch(`it has ${describe()}.`);
  return nodes[0];
}

function defaultAs(type: DataType, literal: Literal, path: string): Scalar {
  const isRounded = type.kind === 'float' && type.bits === 32 && literal.kind === 'number';
  const value = isRounded ? toLiteral(Math.fround(Number(literal.value))) : literal;
  return locating('The default of', path, () => toScalar(value, type));
}

/** What stands in for a field that a file lacks: its default, or else null. */
export function absentValue(slot: Slot, path: string, value: Scalar = null): Scalar {
  if (value !== null || slot.nullable) return value;
  throw schemaMismatch(`it has no ${quote(path)}, which is declared not null.`);
}
