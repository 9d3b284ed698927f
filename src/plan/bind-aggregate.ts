import { quote } from '../errors.js';
import { requireNumber } from './bind-arithmetic.js';
import { bindCondition, bindExpression, isNull, when } from './bind-expression.js';
import type { BoundAggregate, BoundExpression, BoundPlan } from './bound.js';
import { isBigInteger } from './common-type.js';
import { requireEquality, requireOrder } from './comparability.js';
import { columnReference, expressionKey } from './expressions.js';
import { constant } from './literal-types.js';
import type { LogicalCall, NamedExpression } from './logical.js';
import { invalidPlan } from './mistakes.js';
import { type Definition, project } from './projections.js';
import { rowScope, type Scope } from './scope.js';
import { BOOL, type DataType, decimal, type Field, FLOAT64, INTEGER, MAX_PRECISION } from './types.js';

/** Binds a grouping as an aggregate step, and a projection above it that computes `columns` from its results. */
export function bindAggregate(
  input: BoundPlan,
  keyNames: readonly string[],
  columns: readonly NamedExpression[],
): BoundPlan {
  const rows = rowScope(input.schema);
  const keys = keyNames.map((name): Definition => [name, requireEquality('groupBy()', rows.column(name))]);
  const clash = columns.find(({ name }) => keyNames.includes(name));
  if (clash) throw invalidPlan(`${quote(clash.name)} is already a group key. Give the aggregate another name.`);

  const groups = new GroupScope(rows, keyNames, columns);
  const definitions = columns.map(({ name, expression }): Definition => [name, bindExpression(expression, groups)]);
  const results = [...groups.results.values()];
  const aggregate: BoundPlan = {
    op: 'aggregate',
    input,
    keys: keys.map(([, key]) => key),
    aggregates: results.map((result) => result.aggregate),
    schema: [...project(input, keys).schema, ...results.map((result) => result.field)],
  };
  return project(aggregate, [...keys, ...definitions]);
}

/** The scope of an expression that is computed once for each group. It collects the distinct aggregates that it meets. */
class GroupScope implements Scope {
  readonly results = new Map<string, { aggregate: BoundAggregate; field: Field }>();
  readonly #rows: Scope;
  readonly #keyNames: readonly string[];
  readonly #takenNames: Set<string>;
  /** An aggregate that is a whole output column takes that column's name, which often leaves nothing to project. */
  readonly #outputNames: ReadonlyMap<unknown, string>;

  constructor(rows: Scope, keyNames: readonly string[], columns: readonly NamedExpression[]) {
    this.#rows = rows;
    this.#keyNames = keyNames;
    this.#takenNames = new Set([...keyNames, ...columns.map(({ name }) => name)]);
    this.#outputNames = new Map(columns.map(({ name, expression }) => [expression, name]));
  }

  column(name: string): BoundExpression {
    const column = this.#rows.column(name);
    if (this.#keyNames.includes(name)) return column;
    throw invalidPlan(
      `Column ${quote(name)} has many values in a group. Add it to groupBy(), or aggregate it, as with .sum() or .max().`,
    );
  }

  aggregate(call: LogicalCall<'aggregate'>): BoundExpression {
    const aggregate = bindCall(call, this.#rows);
    const key = `${aggregate.fn}:${aggregate.input ? expressionKey(aggregate.input) : ''}`;
    let result = this.results.get(key);
    if (!result) {
      // A group has at least one row, but the whole table may have none.
      const nullable = aggregate.fn !== 'count' && (this.#keyNames.length === 0 || aggregate.input!.nullable);
      const name = this.#outputNames.get(call) ?? this.#freshName(aggregate.fn);
      result = { aggregate, field: { name, type: aggregate.type, nullable } };
      this.results.set(key, result);
    }
    return columnReference(result.field);
  }

  #freshName(stem: string): string {
    let name = `${stem}_${this.results.size + 1}`;
    while (this.#takenNames.has(name)) name += '_';
    return name;
  }
}

function bindCall({ fn, args: [argument], where }: LogicalCall<'aggregate'>, rows: Scope): BoundAggregate {
  if (!argument && !where) return { fn, type: INTEGER };
  let input = argument ? bindExpression(argument, rows) : constant(true, BOOL);
  if (fn === 'sum' || fn === 'avg') input = requireNumber(fn, input);
  if (fn === 'min' || fn === 'max') requireOrder(`${fn}()`, input);
  // A count goes by validity alone, which misses the variants that hold null.
  if (input.type.kind === 'variant') input = when([isNull(input), { kind: 'null' }, constant(true, BOOL)]);
  if (where) input = when([bindCondition('where()', where, rows), input, { kind: 'null' }]);
  return { fn, input, type: resultType(fn, input.type) };
}

function resultType(fn: BoundAggregate['fn'], input: DataType): DataType {
  switch (fn) {
    case 'count':
      return INTEGER;
    case 'avg':
      return FLOAT64;
    case 'min':
    case 'max':
      return input;
    case 'sum':
      if (input.kind === 'float') return FLOAT64;
      if (input.kind === 'decimal') return decimal(MAX_PRECISION, input.scale);
      return isBigInteger(input) ? input : INTEGER;
  }
}
