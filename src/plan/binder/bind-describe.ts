// `describe` is one aggregate over all columns, whose single row is then turned into a row for each column.
//
// A distinct count has a large state, and many of them in one grouping make `lowerAggregates` materialize the input. So
// a wide input is first folded: each row is repeated, and each copy carries some of its columns in a few slots that
// columns of one type share. The aggregate then groups by the number of the copy.

import { isNumeric } from '../../types/casts.js';
import {
  type DataType,
  type Field,
  FLOAT64,
  INT32,
  INTEGER,
  type Schema,
  STRING,
  typeName,
} from '../../types/data-type.js';
import { findType } from '../../types/nested-types.js';
import { gatherBy, groupBy, type Result } from '../bound/aggregates.js';
import { compare, filterBy } from '../bound/conditions.js';
import { columnReference, constant } from '../bound/expressions.js';
import type { BoundExpression, BoundPlan, Projection } from '../bound/plan.js';
import { passThrough, project, withOnly } from '../bound/projections.js';
import { requireReadable } from '../bound/readable.js';
import { sortBy } from '../bound/sorts.js';
import { bindCall } from '../functions/bind-call.js';
import type { LogicalCall } from '../logical/plan.js';
import { convert } from '../typing/operands.js';
import { isAssumed } from './columns/assumed-columns.js';
import { bindAggregateCall, canBeNull } from './expressions/bind-aggregate-call.js';
import { when } from './expressions/bind-expression.js';
import { rowScope } from './expressions/scope.js';

/** The columns that `describe` puts out. */
const DESCRIPTION: Schema = [
  { name: 'column', type: STRING, nullable: false },
  { name: 'type', type: STRING, nullable: false },
  { name: 'count', type: INTEGER, nullable: false },
  { name: 'nulls', type: INTEGER, nullable: false },
  { name: 'distinct', type: INTEGER, nullable: true },
  { name: 'min', type: STRING, nullable: true },
  { name: 'max', type: STRING, nullable: true },
  { name: 'mean', type: FLOAT64, nullable: true },
];

/** An input with more columns than this is folded. That many sketches fit one grouping under all but small budgets. */
const MOST_SLOTS = 32;

const COPY: Field = { name: 'copy', type: INT32, nullable: false };
const WANTED_COPY: Field = { ...COPY, name: 'wanted_copy' };
const POSITION: Field = { ...COPY, name: 'position' };

/** A column of the aggregate's input, and the column that it holds in each copy of a row. */
interface SharedSlot {
  readonly field: Field;
  readonly columns: readonly Field[];
}

/** Binds `describe`. With `exact`, distinct values are counted and not estimated. */
export function bindDescribe(input: BoundPlan, exact: boolean): BoundPlan {
  const columns = input.schema.filter((field) => !isAssumed(field));
  for (const field of columns) requireReadable(columnReference(field));
  if (columns.length === 0) {
    const blank = DESCRIPTION.map(({ name, type }) => [name, constant(null, type)] as const);
    return project({ op: 'limit', input, schema: input.schema, count: 0, offset: 0 }, blank);
  }
  const slots = slotsFor(columns);
  const isFolded = slots.length < columns.length;
  const rows = isFolded ? fold(input, slots) : input;
  const measures = new Measures(rows.schema, exact);
  const figures = new Map(
    slots.flatMap((slot) => {
      const measured = measures.of(isFolded ? slot.field : slot.columns[0]!);
      return slot.columns.map((column, copy) => [column, { copy, measured }]);
    }),
  );
  const groups = groupBy(rows, isFolded ? passThrough([COPY]) : [], measures.results);
  const variants = columns.map((column, position): Projection => {
    const { copy, measured } = figures.get(column)!;
    return [...labelsOf(column), ...measured, int32(position), int32(copy)];
  });
  const schema = [...(isFolded ? [COPY] : []), ...DESCRIPTION, POSITION, WANTED_COPY];
  const all: BoundPlan = { op: 'expand', input: groups, variants, schema };
  if (!isFolded) return withOnly(all, DESCRIPTION);

  const wanted = filterBy(all, compare('eq', columnReference(COPY), columnReference(WANTED_COPY)));
  const described = project(sortBy(wanted, [columnReference(POSITION)]), passThrough(DESCRIPTION));
  return { op: 'if empty', input: described, rows: columns.map(withoutRows), schema: DESCRIPTION };
}

function int32(value: number): BoundExpression {
  return constant(String(value), INT32);
}

function labelsOf({ name, type }: Field): Projection {
  return [constant(name, STRING), constant(typeName(type), STRING)];
}

function withoutRows(column: Field): Projection {
  const zero = constant('0', INTEGER);
  const distinct = holds(column.type, 'variant') ? constant(null, INTEGER) : zero;
  return [...labelsOf(column), zero, zero, distinct, ...[STRING, STRING, FLOAT64].map((type) => constant(null, type))];
}

/** Bytes need not be UTF-8, as a cast would have them, so they get the hex digits that JSON gives them. */
function asText(value: BoundExpression): BoundExpression {
  if (value.type.kind !== 'binary') return convert(value, STRING);
  return bindCall('trim', [bindCall('toJson', [value], {}), constant('"', STRING)], {});
}

function holds(type: DataType, wanted: DataType['kind']): boolean {
  return findType(type, ({ kind }) => kind === wanted) !== undefined;
}

/** Shares slots among the columns, with as few copies of a row as `MOST_SLOTS` allows. */
function slotsFor(columns: Schema): SharedSlot[] {
  // Types of one name may differ in which of their parts can be null.
  const alike = gatherBy(columns, ({ type }) => JSON.stringify(type));
  const slotsWith = (copies: number): number => alike.reduce((sum, { length }) => sum + Math.ceil(length / copies), 0);
  let copies = 1;
  while (slotsWith(copies) > Math.max(MOST_SLOTS, alike.length)) copies++;
  const sharers = alike.flatMap((same) =>
    Array.from({ length: Math.ceil(same.length / copies) }, (_, slot) =>
      same.slice(slot * copies, (slot + 1) * copies),
    ),
  );
  return sharers.map((own, index) => ({
    field: { name: `slot_${index + 1}`, type: own[0]!.type, nullable: true },
    columns: own,
  }));
}

function fold(input: BoundPlan, slots: readonly SharedSlot[]): BoundPlan {
  const copies = slots.reduce((most, { columns }) => Math.max(most, columns.length), 0);
  const variants = Array.from({ length: copies }, (_, copy) => [
    ...slots.map(({ field, columns }) => (columns[copy] ? columnReference(columns[copy]) : constant(null, field.type))),
    int32(copy),
  ]);
  return { op: 'expand', input, variants, schema: [...slots.map(({ field }) => field), COPY] };
}

/** The aggregates of a description, and its figures in terms of their results. */
class Measures {
  readonly results: Result[] = [];
  readonly #scope: ReturnType<typeof rowScope>;
  readonly #exact: boolean;
  readonly #rows: BoundExpression;

  constructor(schema: Schema, exact: boolean) {
    this.#scope = rowScope(schema);
    this.#exact = exact;
    this.#rows = this.#aggregate('count');
  }

  /** The columns of `DESCRIPTION` from `count` on. */
  of({ name, type }: Field): Projection {
    const count = this.#aggregate('count', name);
    const nulls: BoundExpression = {
      op: 'arithmetic',
      how: 'sub',
      args: [this.#rows, count],
      type: INTEGER,
      nullable: false,
    };
    const isComparable = !holds(type, 'variant');
    const hasBounds = isComparable && !holds(type, 'interval');
    const bound = (fn: 'min' | 'max'): BoundExpression =>
      hasBounds ? asText(this.#aggregate(fn, name)) : constant(null, STRING);
    const distinct = isComparable ? this.#distinct(name, count) : constant(null, INTEGER);
    const mean = isNumeric(type) ? this.#aggregate('avg', name) : constant(null, FLOAT64);
    return [count, nulls, distinct, bound('min'), bound('max'), mean];
  }

  #distinct(name: string, count: BoundExpression): BoundExpression {
    if (this.#exact) return this.#aggregate('countDistinct', name);
    const estimate = this.#aggregate('approxCountDistinct', name);
    return when([compare('gt', estimate, count), count, estimate]);
  }

  #aggregate(fn: LogicalCall<'aggregate'>['fn'], name?: string): BoundExpression {
    const args = name === undefined ? ([] as const) : ([{ op: 'column', name }] as const);
    const aggregate = bindAggregateCall({ op: 'aggregate', fn, args }, this.#scope);
    const field = {
      name: `${fn}_${this.results.length + 1}`,
      type: aggregate.type,
      nullable: canBeNull(aggregate, false),
    };
    this.results.push({ aggregate, field });
    return columnReference(field);
  }
}
