import { invalidPlan, isPlainObject } from '../../errors/messages.js';
import type { FunctionName, FunctionOptions } from '../../plan/calls/calls.js';
import { toLiteral } from '../../plan/literals/literals.js';
import type { LogicalExpression } from '../../plan/logical/plan.js';
import { checkText, wrongArgument } from '../arguments.js';
import type { BesideFirst, ListOf, StructOf } from '../typing/nested-types.js';
import type { Spelt, UsesKey, UsesOf } from '../typing/use-types.js';
import type {
  Beside,
  Coalesced,
  Common,
  Compared,
  ConditionOperand,
  Nulls,
  Operand,
  Settled,
  TypeOfOperand,
  Untyped,
  Value,
} from '../typing/value-types.js';
import { Aggregate, Expression, nodeOf } from './expression.js';

/**
 * The column with this name. The compiler accepts it anywhere, and the run checks it.
 *
 * @example
 * sales.filter(col('qty').gt(0));
 */
export function col(name: string): Expression<Untyped | null>;
/**
 * The column with this name, whose type is taken on trust.
 *
 * @example
 * sales.derive({ double: col<number>('qty').mul(2) });
 */
export function col<T>(name: string): Expression<T>;
export function col(name: string): Expression<unknown> {
  return new Expression({ op: 'column', name: checkText('col', "a column's name", name) });
}

/**
 * A plain value as an expression, for when it comes first. It adapts to what it stands beside, as any literal does.
 *
 * @example
 * sales.derive((c) => ({ net: c.price.mul(lit(1).sub(c.discount)) }));
 */
export function lit<const V extends Value>(value: V): Expression<TypeOfOperand<V>> {
  return new Expression({ op: 'literal', literal: toLiteral(value) });
}

/** Whether all the conditions are true. Of none, it is true. */
export function and<O extends ConditionOperand[]>(
  ...conditions: O
): Expression<Compared<never, O[number]>, UsesOf<O[number]>> {
  return new Expression({ op: 'and', args: conditions.map(nodeOf) });
}

/** Whether any of the conditions is true. Of none, it is false. */
export function or<O extends ConditionOperand[]>(
  ...conditions: O
): Expression<Compared<never, O[number]>, UsesOf<O[number]>> {
  return new Expression({ op: 'or', args: conditions.map(nodeOf) });
}

/**
 * The first operand that is not null.
 *
 * @example
 * sales.derive((c) => ({ region: coalesce(c.region, 'unknown') }));
 */
export function coalesce<const First extends Operand, const Rest extends readonly Operand[]>(
  first: First,
  ...rest: Rest & BesideFirst<First, Rest>
): Expression<Coalesced<[First, ...Rest]>, UsesOf<First | Rest[number]>> {
  return new Expression({ op: 'coalesce', args: [first, ...rest].map(nodeOf) });
}

/**
 * The greatest operand that is not null, or null if all are.
 *
 * @example
 * sales.derive((c) => ({ billed: greatest(c.qty, 10) }));
 */
export function greatest<const First extends Operand, const Rest extends readonly Operand[]>(
  first: First,
  ...rest: Rest & BesideFirst<First, Rest>
): Expression<Coalesced<[First, ...Rest]>, UsesOf<First | Rest[number]>> {
  return call('greatest', [first, ...rest]);
}

/** The least operand that is not null, or null if all are. */
export function least<const First extends Operand, const Rest extends readonly Operand[]>(
  first: First,
  ...rest: Rest & BesideFirst<First, Rest>
): Expression<Coalesced<[First, ...Rest]>, UsesOf<First | Rest[number]>> {
  return call('least', [first, ...rest]);
}

/**
 * A struct with these fields. It is never null, though its fields may be.
 *
 * @example
 * sales.select((c) => ({ line: struct({ qty: c.qty, price: c.price }) }));
 */
export function struct<const Fields extends Readonly<Record<string, Operand>>>(
  fields: Fields,
): Expression<StructOf<Fields>> {
  if (!isPlainObject(fields)) throw wrongArgument('struct', 'an object of fields, such as { id: c.id }', fields);
  const names = Object.keys(fields);
  if (names.length === 0) throw invalidPlan('struct() needs at least one field, as in { id: c.id }.');
  return call('struct', Object.values(fields), { names });
}

/**
 * A list of these items, in the type that they have in common. It is never null, though its items may be.
 *
 * @example
 * sales.derive((c) => ({ places: list(c.region, 'anywhere') }));
 */
export function list<const Items extends readonly Operand[]>(
  ...items: Items & BesideFirst<Items[0], Items>
): Expression<ListOf<Items>> {
  return call('list', items);
}

function call<T>(fn: FunctionName, operands: readonly unknown[], options: FunctionOptions = {}): Expression<T> {
  return new Expression({ op: 'call', fn, args: operands.map(nodeOf), options });
}

/**
 * The operands as text, end to end. Nulls are left out, so the result is never null.
 *
 * @example
 * customers.derive((c) => ({ label: concat(c.name, ' #', c.id) }));
 */
export function concat(first: Operand, ...rest: readonly Operand[]): Expression<string> {
  return call('concat', [first, ...rest]);
}

/**
 * How many rows a group has. To count a column's values that are not null, use its own `count()`.
 *
 * @example
 * sales.groupBy('region').agg((c) => ({ orders: count(), large: count().where(c.qty.gt(100)) }));
 */
export function count(...none: []): Aggregate<number> {
  if (none.length > 0) throw invalidPlan("count() takes no arguments. To count a column's values, use c.name.count().");
  return new Aggregate({ op: 'aggregate', fn: 'count', args: [] });
}

/**
 * In the `agg` of a subtotal: 1 in a row that is a total over this key, and 0 in one that has a value of it, even null.
 *
 * @example
 * sales.rollup('region').agg({ orders: count(), isTotal: grouping('region').eq(1) });
 */
export function grouping<Name extends string>(name: Name): Expression<number, UsesKey<Spelt<Name>>> {
  return new Expression({ op: 'grouping', name: checkText('grouping', "a group key's name", name) });
}

/**
 * The result of the first branch whose condition is true. Without `otherwise`, the other rows get null.
 *
 * @example
 * sales.derive((c) => ({ size: when(c.qty.gt(100), 'large').when(c.qty.gt(10), 'medium').otherwise('small') }));
 */
export function when<const O extends Operand, Test extends ConditionOperand = ConditionOperand>(
  condition: Test,
  result: O,
): When<TypeOfOperand<O>, UsesOf<Test | O>> {
  return new When([nodeOf(condition), nodeOf(result)]);
}

/** The results of earlier branches, `T`, together with one more. */
type WithBranch<T, O> = Common<T, TypeOfOperand<O>> | Nulls<T | TypeOfOperand<O>>;

/** A `when` that can take more branches. `T` is the type of the results so far. */
export class When<T, Uses = never> extends Expression<Settled<T> | null, Uses> {
  readonly #branches: readonly LogicalExpression[];

  constructor(branches: readonly LogicalExpression[]) {
    // Each branch copies those before it, which `toSpliced` does several times faster than a spread.
    super({ op: 'when', args: branches.toSpliced(branches.length, 0, nodeOf(null)) });
    this.#branches = branches;
  }

  /** Adds a branch for the rows that no earlier one took. */
  when<const O extends Operand, Test extends ConditionOperand = ConditionOperand>(
    condition: Test,
    result: O & Beside<T, O>,
  ): When<WithBranch<T, O>, Uses | UsesOf<Test | O>> {
    return new When(this.#branches.toSpliced(this.#branches.length, 0, nodeOf(condition), nodeOf(result)));
  }

  /** Gives the result for the rows that no branch took. */
  otherwise<const O extends Operand>(
    result: O & Beside<T, O>,
  ): Expression<Settled<WithBranch<T, O>>, Uses | UsesOf<O>> {
    return new Expression({ op: 'when', args: [...this.#branches, nodeOf(result)] });
  }
}
