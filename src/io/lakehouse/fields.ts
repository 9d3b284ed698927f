// The columns of a table as its log describes them, and how they are found in its files.
import { conform } from '../../compute/cast/conform.js';
import { columnOfScalars, scalarAt } from '../../compute/column/scalars.js';
import { schemaMismatch, suggest } from '../../errors/messages.js';
import { locating, quote, SpillwayError } from '../../errors/spillway-error.js';
import type { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import {
  childFields,
  type DataType,
  decimal,
  type Field,
  isNested,
  MAX_PRECISION,
  type Schema,
  sameType,
  typeName,
  withChildren,
} from '../../types/data-type.js';
import { canReadAs } from '../../types/widening.js';
import { groupBy, type Members, only, type StoredMember } from '../table/members.js';
import { damaged } from './shapes.js';

/** A column, or a part of one. Its `id` is set if files are to be matched by it. */
export interface LogField extends Field {
  /** The names that it may have in a file, where no id tells. New files get the first. */
  readonly storedNames: readonly string[];
  /** One for each of its type's `childFields`. */
  readonly children: readonly LogField[];
  /** What it holds in the rows of files that lack it. See `Members.defaultOf`. */
  readonly initial?: (() => Scalar) | undefined;
}

/** As deep as a Parquet file is read. */
const MAX_DEPTH = 100;

export function checkDepth(depth: number): void {
  if (depth > MAX_DEPTH)
    throw new SpillwayError('LIMIT_EXCEEDED', `The table's schema is nested over ${MAX_DEPTH} levels deep.`);
}

/** Both formats spell a decimal's type alike. */
export function decimalNamed(name: string): DataType | undefined {
  const [precision = 0, scale = 0] = /^decimal\(\s*(\d+)\s*,\s*(\d+)\s*\)$/.exec(name)?.slice(1).map(Number) ?? [];
  return precision > 0 && precision <= MAX_PRECISION && scale <= precision ? decimal(precision, scale) : undefined;
}

export const plainField = ({ name, type, nullable }: Field): Field => ({ name, type, nullable });

/** The type and the children of a struct of these fields, a list of this item, or a map of this key and value. */
export function nested<Part extends LogField>(
  kind: 'struct' | 'list' | 'map',
  parts: readonly Part[],
): { readonly type: DataType; readonly children: readonly Part[] } {
  const twice = [...groupBy(parts, ({ name }) => name)].find(([, alike]) => alike.length > 1);
  if (twice) throw damaged(`The schema has two fields named ${quote(twice[0])}`);
  const entries = (): Part =>
    ({ name: 'entries', nullable: false, storedNames: [], ...nested('struct', parts) }) as LogField as Part;
  const children = kind === 'map' ? [entries()] : parts;
  return { type: withChildren(kind, children.map(plainField)), children };
}

/** Each field that only structs lie above, with the fields on the way to it and itself. */
export function pathsBelow<Part extends LogField>(fields: readonly Part[], above: readonly Part[] = []): Part[][] {
  return fields.flatMap((field) => {
    const path = [...above, field];
    return field.type.kind === 'struct' ? pathsBelow(field.children as Part[], path) : [path];
  });
}

export class LogMembers implements Members {
  readonly #account: Account;
  readonly #fields: ReadonlyMap<string, LogField>;
  readonly #inner = new Map<string, LogMembers>();

  constructor(account: Account, fields: readonly LogField[]) {
    this.#account = account;
    this.#fields = new Map(fields.map((field) => [field.name, field]));
  }

  inside(name: string): LogMembers | undefined {
    const field = this.#fields.get(name);
    if (field && isNested(field.type) && !this.#inner.has(name))
      this.#inner.set(name, new LogMembers(this.#account, field.children));
    return this.#inner.get(name);
  }

  defaultOf(name: string, type: DataType): Scalar | undefined {
    const field = this.#fields.get(name);
    return field?.initial && asDeclared(this.#account, field.initial(), field, type);
  }

  /** By id where both have one, else by a stored name, else by one in any letter case. */
  among<Node extends StoredMember>(nodes: readonly Node[]): (name: string) => Node | undefined {
    const fields = [...this.#fields.values()];
    const byIds = fields.some(({ id }) => id !== undefined);
    const storedNames = new Set(fields.flatMap((field) => field.storedNames));
    const byId = groupBy(nodes, ({ id }) => (byIds ? id : undefined));
    const unnumbered = byId.get(undefined) ?? [];
    if (storedNames.size === 0 && unnumbered.length > 0 && byId.size === 1)
      throw schemaMismatch(
        'its columns have no field ids, and the table has no name mapping that would tell them apart.',
      );
    const byName = groupBy(unnumbered, ({ name }) => name);
    const byFoldedName = groupBy(
      unnumbered.filter(({ name }) => !storedNames.has(name)),
      ({ name }) => name.toLowerCase(),
    );
    return (name) => {
      const { id, storedNames: names = [] } = this.#fields.get(name) ?? {};
      const found = [
        id === undefined ? undefined : byId.get(id),
        ...names.map((stored) => byName.get(stored)),
        ...names.map((stored) => byFoldedName.get(stored.toLowerCase())),
      ].find((alike) => alike !== undefined);
      return only(found ?? [], () => `two fields that could be ${quote(name)}`);
    };
  }
}

/** A value from the log, in the type that the caller has declared for its field. It fails as a stored value would. */
export function asDeclared(account: Account, value: Scalar, { name, type: from }: Field, to: DataType): Scalar {
  if (value === null || isNested(to) || sameType(from, to)) return value;
  using arena = new Arena(account);
  const column = locating('Column', name, () => conform(arena, columnOfScalars(arena, from, [value]), from, to));
  return scalarAt(arena.heap, column, to, 0);
}

/** Refuses declared fields that the table does not have, or whose values they cannot hold. */
export function checkDeclared(declared: Schema, fields: readonly LogField[], parent = ''): void {
  const byName = new Map(fields.map((field) => [field.name, field]));
  for (const { name, type } of declared) {
    const [field, path] = [byName.get(name), quote(parent + name)];
    if (!field)
      throw schemaMismatch(
        `The schema names ${path}, which the table does not have. ${suggest(name, [...byName.keys()])}`,
      );
    if (isNested(type) && type.kind === field.type.kind)
      checkDeclared(childFields(type), field.children, `${parent}${name}.`);
    else if (field.type.kind !== 'null' && !canReadAs(field.type, type)) {
      throw schemaMismatch(
        `${path} is ${typeName(field.type)} in the table, which cannot be read as ${typeName(type)}. ` +
          'Declare it as it is stored, and cast it.',
      );
    }
  }
}
