import { invalidPlan } from '../../errors/messages.js';
import type { Arithmetic, Comparison } from '../../plan/bound/plan.js';
import type { FunctionName, FunctionOptions } from '../../plan/calls/calls.js';
import { LiteralList } from '../../plan/literals/literal-list.js';
import { type Literal, toLiteral } from '../../plan/literals/literals.js';
import type { LogicalCall, LogicalExpression } from '../../plan/logical/plan.js';
import type { WindowFunctionCall } from '../../plan/logical/window.js';
import { MAX_PRECISION } from '../../types/data-type.js';
import { parseType } from '../../types/type-names.js';
import { checkCount, checkOptions, checkText, isPipeline, wrongArgument } from '../arguments.js';
import type { Collections, FieldName, FieldOf, ItemOf, KeyOf, SizeOf } from '../typing/access-types.js';
import type { TypeName, ValueOfType } from '../typing/schema-types.js';
import type { UsesAggregate, UsesOf, Using } from '../typing/use-types.js';
import type {
  Beside,
  Compared,
  Computed,
  Condition,
  ConditionOperand,
  Decimal,
  NullIfEmpty,
  NullIfZero,
  Nulls,
  Numbers,
  Operand,
  SameKind,
  Truths,
  Typed,
  TypeOfOperand,
  Value,
} from '../typing/value-types.js';
import { AggregateMethods } from './aggregate-methods.js';
import { noteBuilt } from './dropped-conditions.js';
import { CALL } from './receiver.js';
import type { OneColumn, OnlyColumn, PipelineOf } from './subquery-types.js';
import { resolveWindow } from './window-options.js';
import type { UsesOfWindow, Windowed, WindowOptions } from './window-types.js';

/** The ways in which a division of a `T` by operand `O` can be null. */
type QuotientNulls<T, O> = Nulls<T | TypeOfOperand<O>> | NullIfZero<O>;

/**
 * A computation over columns, whose values are `T` in rows. It only describes the work, and never changes.
 * Its meaning is SQL's: an operation on null gives null, and overflow is an error.
 *
 * @example
 * sales.filter((c) => c.price.mul(c.qty).gt(100).and(c.region.isIn(['north', 'south'])));
 */
export class Expression<T, Uses = never> extends AggregateMethods implements Typed<T> {
  // Methods read the type as `V` from `this`, so that `T` appears only here. That is what lets the compiler see that an
  // `Expression<number>` is an `Expression<number | null>`.
  declare readonly '~type': T;

  /** Exists only for the compiler, which checks with it that the expression suits the step that gets it. */
  declare readonly '~uses': Using<Uses>;

  /** The expression as plain data. Not part of the stable API. */
  readonly node: LogicalExpression;

  constructor(node: LogicalExpression) {
    super();
    this.node = node;
    noteBuilt(node);
  }

  /** Calls a function with this as its first argument. Not part of the stable API. */
  [CALL]<Result>(fn: FunctionName, others: readonly unknown[] = [], options: FunctionOptions = {}): Expression<Result> {
    return new Expression({ op: 'call', fn, args: [this, ...others].map(nodeOf), options });
  }

  /** Whether the values are equal. It is null beside null: to find nulls, use `isNull`. */
  eq<V, const O extends Operand>(
    this: Typed<V>,
    other: O & Beside<V, O>,
  ): Expression<Compared<V, O>, UsesOf<this | O>> {
    return compare('eq', this, other);
  }

  /** Whether the values differ. */
  neq<V, const O extends Operand>(
    this: Typed<V>,
    other: O & Beside<V, O>,
  ): Expression<Compared<V, O>, UsesOf<this | O>> {
    return compare('neq', this, other);
  }

  /** Whether this is less than `other`. */
  lt<V, const O extends Operand>(
    this: Typed<V>,
    other: O & Beside<V, O>,
  ): Expression<Compared<V, O>, UsesOf<this | O>> {
    return compare('lt', this, other);
  }

  /** Whether this is at most `other`. */
  lte<V, const O extends Operand>(
    this: Typed<V>,
    other: O & Beside<V, O>,
  ): Expression<Compared<V, O>, UsesOf<this | O>> {
    return compare('lte', this, other);
  }

  /** Whether this is greater than `other`. */
  gt<V, const O extends Operand>(
    this: Typed<V>,
    other: O & Beside<V, O>,
  ): Expression<Compared<V, O>, UsesOf<this | O>> {
    return compare('gt', this, other);
  }

  /** Whether this is at least `other`. */
  gte<V, const O extends Operand>(
    this: Typed<V>,
    other: O & Beside<V, O>,
  ): Expression<Compared<V, O>, UsesOf<this | O>> {
    return compare('gte', this, other);
  }

  /** Whether this is from `low` to `high`, both included. */
  between<V, const Low extends Operand, const High extends Operand>(
    this: Typed<V>,
    low: Low & Beside<V, Low>,
    high: High & Beside<V, High>,
  ): Expression<Compared<V, Low | High>, UsesOf<this | Low | High>> {
    return new Expression({ op: 'between', args: [nodeOf(this), nodeOf(low), nodeOf(high)] });
  }

  /**
   * Whether this is among the values of a pipeline of one column. If they include null, it is null where it would be
   * false.
   *
   * @example
   * sales.filter((c) => c.region.isIn(regions.filter((r) => r.open).select('name')));
   */
  isIn<V, Row>(
    this: Typed<V>,
    pipeline: PipelineOf<Row> & OneColumn<Row> & Beside<V, OnlyColumn<Row>>,
  ): Expression<Compared<V, OnlyColumn<Row>>>;
  /** Whether this equals one of the values. If they include null, it is null where it would be false. */
  isIn<V, const O extends Value>(
    this: Typed<V>,
    values: Iterable<O> & object & Beside<V, O>,
  ): Expression<Compared<V, O>>;
  isIn(values: unknown): unknown {
    if (isPipeline(values)) return new Expression({ op: 'isInPipeline', args: [nodeOf(this)], plan: values.plan });
    return new Expression({ op: 'isIn', args: [nodeOf(this)], values: literalsOf(values) });
  }

  /** Whether this is null. */
  isNull(): Expression<boolean, UsesOf<this>> {
    return new Expression({ op: 'isNull', args: [nodeOf(this)] });
  }

  /** Whether this has a value. */
  isNotNull(): Expression<boolean, UsesOf<this>> {
    return new Expression({ op: 'isNotNull', args: [nodeOf(this)] });
  }

  /** False if any condition is false, otherwise null if any is null, otherwise true. */
  and<V extends Truths, O extends ConditionOperand[]>(
    this: Typed<V>,
    ...others: O
  ): Expression<Compared<V, O[number]>, UsesOf<this | O[number]>> {
    return new Expression({ op: 'and', args: [this, ...others].map(nodeOf) });
  }

  /** True if any condition is true, otherwise null if any is null, otherwise false. */
  or<V extends Truths, O extends ConditionOperand[]>(
    this: Typed<V>,
    ...others: O
  ): Expression<Compared<V, O[number]>, UsesOf<this | O[number]>> {
    return new Expression({ op: 'or', args: [this, ...others].map(nodeOf) });
  }

  /** The opposite of this condition. Null stays null. */
  not<V extends Truths>(this: Typed<V>): Expression<boolean | Nulls<V>, UsesOf<this>> {
    return new Expression({ op: 'not', args: [nodeOf(this)] });
  }

  /** This as another type. A value that cannot be converted fails the run. */
  cast<V, Name extends TypeName>(this: Typed<V>, type: Name): Expression<ValueOfType<Name> | Nulls<V>, UsesOf<this>> {
    return new Expression({ op: 'cast', args: [nodeOf(this)], type: parseType(type), lenient: false });
  }

  /** This as another type, or null where it cannot be converted. */
  tryCast<Name extends TypeName>(type: Name): Expression<ValueOfType<Name> | null, UsesOf<this>> {
    return new Expression({ op: 'cast', args: [nodeOf(this)], type: parseType(type), lenient: true });
  }

  /**
   * A struct's field, or the value at a key of a variant's object. It is null where this is.
   *
   * @example
   * orders.filter((c) => c.customer.field('address').field('city').eq('Oslo'));
   */
  field<V, const Name extends FieldName<V>>(this: Typed<V>, name: Name): Expression<FieldOf<V, Name>> {
    return new Expression({ op: 'field', args: [nodeOf(this)], name: checkText('field', "a field's name", name) });
  }

  /**
   * A list's item at an index, a map's value at a key, or either of a variant. It is null where there is none.
   * Indices count from 0, or from the end if negative.
   *
   * @example
   * orders.select((c) => ({ lastTag: c.tags.get(-1), colour: c.attributes.get('colour') }));
   */
  get<V extends Collections, const O extends Operand>(this: Typed<V>, key: O & KeyOf<V, O>): Expression<ItemOf<V>> {
    return new Expression({ op: 'get', args: [nodeOf(this), nodeOf(key)] });
  }

  /** The number of items in a list, of entries in a map, or of either in a variant. */
  size<V extends Collections>(this: Typed<V>): Expression<SizeOf<V>> {
    return new Expression({ op: 'size', args: [nodeOf(this)] });
  }

  /** The sum of this and `other`. */
  add<V extends Numbers, const O extends Operand>(
    this: Typed<V>,
    other: O & Beside<V, O>,
  ): Expression<Computed<V, O>, UsesOf<this | O>> {
    return new Expression(arithmetic('add', this, other));
  }

  /** This less `other`. */
  sub<V extends Numbers, const O extends Operand>(
    this: Typed<V>,
    other: O & Beside<V, O>,
  ): Expression<Computed<V, O>, UsesOf<this | O>> {
    return new Expression(arithmetic('sub', this, other));
  }

  /** The product of this and `other`. */
  mul<V extends Numbers, const O extends Operand>(
    this: Typed<V>,
    other: O & Beside<V, O>,
  ): Expression<Computed<V, O>, UsesOf<this | O>> {
    return new Expression(arithmetic('mul', this, other));
  }

  // Overloads that named the type `this` could not be called on a column that is chosen at run time.
  /** The quotient as a float64, or null where `other` is zero. */
  div<V extends Numbers, const O extends Operand, Own = never>(
    this: Expression<V, Own>,
    other: O & Beside<V, O>,
  ): Expression<number | QuotientNulls<V, O>, Own | UsesOf<O>>;
  /** The quotient as a decimal with `scale` digits after the point, rounded half away from zero. */
  div<V extends Numbers, const O extends Operand, Own = never>(
    this: Expression<V, Own>,
    other: O & Beside<Decimal, O>,
    options: { readonly scale: number },
  ): Expression<Decimal | QuotientNulls<V, O>, Own | UsesOf<O>>;
  div(other: unknown, options?: unknown): unknown {
    const { scale } = checkOptions('div', options, ['scale']);
    const exactness = options === undefined ? {} : { scale: checkCount('div', 'a scale', scale, MAX_PRECISION) };
    return new Expression({ ...arithmetic('div', this, other), ...exactness });
  }

  /** The remainder, which has the sign of this, or null where `other` is zero. */
  mod<V extends Numbers, const O extends Operand>(
    this: Typed<V>,
    other: O & Beside<V, O>,
  ): Expression<Computed<V, O> | NullIfZero<O>, UsesOf<this | O>> {
    return new Expression(arithmetic('mod', this, other));
  }

  /** This with the opposite sign. */
  neg<V extends Numbers>(this: Typed<V>): Expression<SameKind<V>, UsesOf<this>> {
    return new Expression({ op: 'neg', args: [nodeOf(this)] });
  }

  /** This without its sign. */
  abs<V extends Numbers>(this: Typed<V>): Expression<SameKind<V>, UsesOf<this>> {
    return new Expression({ op: 'abs', args: [nodeOf(this)] });
  }

  /** Throws, so that `c.price > 5` and `c.price * 2` cannot quietly compute nonsense. */
  [Symbol.toPrimitive](): never {
    throw invalidPlan(
      "An expression has no value of its own, so JavaScript's operators do not work on it. Use its methods, such as " +
        '.gt(5) and .mul(2). To run JavaScript on each row, use filterRows() or mapRows().',
    );
  }
}

/** One value computed from all rows of a group. */
export class Aggregate<T, Uses = never> extends Expression<T, Uses | UsesAggregate> {
  declare readonly node: LogicalCall<'aggregate'>;

  /**
   * The same aggregate over only the rows where the condition is true.
   *
   * @example
   * sales.agg((c) => ({ north: c.qty.sum().where(c.region.eq('north')) }));
   */
  where<V>(this: Aggregate<V>, condition: Condition): Aggregate<V | (NullIfEmpty extends V ? null : never), Uses> {
    return new Aggregate(restricted(this.node, condition));
  }

  /**
   * The aggregate for each row, over the rows of its window.
   *
   * @example
   * sales.derive((c) => ({ weekly: c.price.sum().over({ orderBy: 'day', range: [{ days: -6 }, 0] }) }));
   */
  over<V, const Options extends WindowOptions = Record<never, never>>(
    this: Aggregate<V>,
    options?: Options,
  ): Expression<Windowed<V, Options>, Uses | UsesOfWindow<Options>> {
    return new Expression({ ...this.node, op: 'window', over: resolveWindow(options) });
  }
}

/** A function that has no value until it is given a window. */
export class WindowFunction<T> {
  /** The call as plain data. Not part of the stable API. */
  readonly call: WindowFunctionCall;

  constructor(call: WindowFunctionCall) {
    this.call = call;
  }

  /** The function's value for each row, within that row's window. */
  over<const Options extends WindowOptions = Record<never, never>>(
    options?: Options,
  ): Expression<T, UsesOfWindow<Options>> {
    return new Expression({ ...this.call, op: 'window', over: resolveWindow(options) });
  }
}

/** A function that takes its value from another row of a window. */
export class Navigation<T> extends WindowFunction<T> {
  /** The same function, counting only the rows where the condition is true. */
  where(condition: Condition): Navigation<T> {
    return new Navigation(restricted(this.call, condition));
  }
}

/** An operand as plain data. Anything but an expression is a literal. */
export function nodeOf(operand: unknown): LogicalExpression {
  if (operand instanceof WindowFunction) {
    throw invalidPlan(`${operand.call.fn}() needs a window. Follow it with .over({ partitionBy, orderBy }).`);
  }
  return operand instanceof Expression ? operand.node : { op: 'literal', literal: toLiteral(operand) };
}

function compare<T>(how: Comparison, left: unknown, right: unknown): Expression<T> {
  return new Expression({ op: 'compare', how, args: [nodeOf(left), nodeOf(right)] });
}

function arithmetic(how: Arithmetic, left: unknown, right: unknown): LogicalCall<'arithmetic'> {
  return { op: 'arithmetic', how, args: [nodeOf(left), nodeOf(right)] };
}

function restricted<Call extends { readonly where?: LogicalExpression }>(call: Call, condition: unknown): Call {
  if (!(condition instanceof Expression)) throw wrongArgument('where', 'a condition, such as c.qty.gt(0)', condition);
  return { ...call, where: call.where ? { op: 'and', args: [call.where, condition.node] } : condition.node };
}

function literalsOf(values: unknown): readonly Literal[] | LiteralList {
  if (typeof values !== 'object' || values === null || !(Symbol.iterator in values)) {
    throw wrongArgument('isIn', 'an array or a set of values', values);
  }
  return LiteralList.of(values as Iterable<unknown>, (value) => {
    const node = nodeOf(value);
    if (node.op === 'literal') return node.literal;
    throw invalidPlan('isIn() needs plain values, but got an expression. Compare with .eq() and join with or().');
  });
}
