import type { NavigationFunction } from '../../plan/bound/window.js';
import type { LogicalCall, LogicalExpression } from '../../plan/logical/plan.js';
import type { WindowFunctionCall } from '../../plan/logical/window.js';
import { checkCount, checkFraction, checkText, wrongArgument } from '../arguments.js';
import type { ChosenBy, Listed, Quantile, Spaced } from '../typing/aggregate-types.js';
import type { Spelt, UsesNames } from '../typing/use-types.js';
import type {
  Beside,
  NullIfEmpty,
  Nulls,
  Numbers,
  Operand,
  SameKind,
  Settled,
  Truths,
  Typed,
} from '../typing/value-types.js';
import { Aggregate, Expression, Navigation, nodeOf } from './expression.js';
import { NestedMethods } from './nested-methods.js';
import { checkPositive, skippingNulls } from './window-options.js';
import type { NullHandling, OrDefault } from './window-types.js';

/**
 * The functions of many rows: the aggregates, and those that take a value from another row of a window. `Expression`
 * extends this class, so no other file may import it.
 */
export class AggregateMethods extends NestedMethods {
  /** The total of the values that are not null, or null if there are none. */
  sum<V extends Numbers>(this: Typed<V>): Aggregate<SameKind<V> | NullIfEmpty> {
    return aggregate('sum', this);
  }

  /** The mean of the values that are not null, as a float64, or null if there are none. */
  avg<V extends Numbers>(this: Typed<V>): Aggregate<number | Nulls<V> | NullIfEmpty> {
    return aggregate('avg', this);
  }

  /** The least value that is not null, or null if there is none. */
  min<V>(this: Typed<V>): Aggregate<Settled<V> | NullIfEmpty> {
    return aggregate('min', this);
  }

  /** The greatest value that is not null, or null if there is none. */
  max<V>(this: Typed<V>): Aggregate<Settled<V> | NullIfEmpty> {
    return aggregate('max', this);
  }

  /** How many values are not null. */
  count(): Aggregate<number> {
    return aggregate('count', this);
  }

  /** How many different values there are, null aside. */
  countDistinct(): Aggregate<number> {
    return aggregate('countDistinct', this);
  }

  /** An estimate of `countDistinct`, seldom out by 1%, that takes less memory when groups have very many values. */
  approxCountDistinct(): Aggregate<number> {
    return aggregate('approxCountDistinct', this);
  }

  /** The most frequent value that is not null. Of several that are equally frequent, it is the least. */
  mode<V>(this: Typed<V>): Aggregate<Settled<V> | NullIfEmpty> {
    return aggregate('mode', this);
  }

  /**
   * Whether this condition is true in any row, nulls aside. It is null if there are only those.
   *
   * @example
   * sales.groupBy('region').agg((c) => ({ hasBulkOrder: c.qty.gt(100).any() }));
   */
  any<V extends Truths>(this: Typed<V>): Aggregate<boolean | Nulls<V> | NullIfEmpty> {
    return aggregate('any', this);
  }

  /** Whether this condition is true in every row, nulls aside. It is null if there are only those. */
  every<V extends Truths>(this: Typed<V>): Aggregate<boolean | Nulls<V> | NullIfEmpty> {
    return aggregate('every', this);
  }

  /** The value in the first row, even if it is null, unless nulls are ignored. */
  first<V>(this: Typed<V>, options?: NullHandling): Aggregate<Settled<V> | NullIfEmpty> {
    return atEnd('first', nodeOf(this), options);
  }

  /** The value in the last row, even if it is null, unless nulls are ignored. */
  last<V>(this: Typed<V>, options?: NullHandling): Aggregate<Settled<V> | NullIfEmpty> {
    return atEnd('last', nodeOf(this), options);
  }

  /** The value in the nth row of a window's frame, from 1, or null if the frame is shorter. */
  nth<V>(this: Typed<V>, n: number, options?: NullHandling): Navigation<Settled<V> | null> {
    return navigation('nth', [nodeOf(this)], checkPositive('nth', 'a place', n), options);
  }

  /**
   * The value `n` rows earlier in a window's partition, or `fallback` if there is no such row.
   *
   * @example
   * sales.derive((c) => ({ change: c.qty.sub(c.qty.lag().over({ partitionBy: 'region', orderBy: 'day' })) }));
   */
  lag<V, const O extends Operand = null>(
    this: Typed<V>,
    n?: number,
    fallback?: O & Beside<V, O>,
    options?: NullHandling,
  ): Navigation<OrDefault<V, O>> {
    return navigation('lag', withFallback(this, fallback), checkCount('lag', 'a number of rows', n ?? 1), options);
  }

  /** As `lag`, for a later row. */
  lead<V, const O extends Operand = null>(
    this: Typed<V>,
    n?: number,
    fallback?: O & Beside<V, O>,
    options?: NullHandling,
  ): Navigation<OrDefault<V, O>> {
    return navigation('lead', withFallback(this, fallback), checkCount('lead', 'a number of rows', n ?? 1), options);
  }

  /** The value in the first row with the least `by`, a column's name or an expression. A null `by` is skipped. */
  minBy<V, By extends string | Typed<unknown>>(
    this: Typed<V>,
    by: By,
  ): Aggregate<ChosenBy<V, By>, UsesNames<Spelt<By>>> {
    return withSecond('minBy', this, by);
  }

  /**
   * As `minBy`, for the greatest.
   *
   * @example
   * sales.groupBy('region').agg((c) => ({ bestDay: c.day.maxBy('qty') }));
   */
  maxBy<V, By extends string | Typed<unknown>>(
    this: Typed<V>,
    by: By,
  ): Aggregate<ChosenBy<V, By>, UsesNames<Spelt<By>>> {
    return withSecond('maxBy', this, by);
  }

  /** The sample variance of the values that are not null, or null if there are fewer than two. */
  variance<V extends Numbers>(this: Typed<V>): Aggregate<number | null> {
    return aggregate('variance', this);
  }

  /** The square root of `variance`. */
  stddev<V extends Numbers>(this: Typed<V>): Aggregate<number | null> {
    return aggregate('stddev', this);
  }

  /** The sample covariance of this and `other`, in the rows where neither is null. It is null for fewer than two. */
  covariance<V extends Numbers>(this: Typed<V>, other: string | Typed<Numbers>): Aggregate<number | null> {
    return withSecond('covariance', this, other);
  }

  /**
   * Pearson's correlation of this and `other`, from -1 to 1, in the rows where neither is null. It is null unless both
   * vary. `other` is a column's name or an expression.
   *
   * @example
   * sales.groupBy('region').agg((c) => ({ link: c.price.corr(c.qty) }));
   */
  corr<V extends Numbers>(this: Typed<V>, other: string | Typed<Numbers>): Aggregate<number | null> {
    return withSecond('corr', this, other);
  }

  /** The middle value, nulls aside. Of two, it is halfway between numbers or times, and otherwise the lower. */
  median<V>(this: Typed<V>): Aggregate<Quantile<V>> {
    return aggregate('median', this);
  }

  /**
   * The number or time that lies this fraction of the way through the sorted values, between two of them if need be.
   *
   * @example
   * requests.agg((c) => ({ slow: c.millis.quantile(0.99) }));
   */
  quantile<V extends Spaced>(this: Typed<V>, fraction: number): Aggregate<Quantile<V>> {
    return atFraction('quantile', this, fraction);
  }

  /**
   * An estimate of `quantile` that takes bounded memory for a group of any size, and is the same on every run. It is
   * exact for groups of up to 12,288 values.
   */
  approxQuantile<V extends Spaced>(this: Typed<V>, fraction: number): Aggregate<Quantile<V>> {
    return atFraction('approxQuantile', this, fraction);
  }

  /** All values in the order of their rows, nulls included. */
  list<V>(this: Typed<V>): Aggregate<Listed<V>> {
    return aggregate('list', this);
  }

  /**
   * The values as one text, in the order of their rows, with `separator` between them. Nulls are left out, and it is null
   * if there are only those.
   *
   * @example
   * sales.sort('day').groupBy('region').agg((c) => ({ days: c.day.stringAgg(', ') }));
   */
  stringAgg<V>(this: Typed<V>, separator: string): Aggregate<string | Nulls<V> | NullIfEmpty> {
    const between = nodeOf(checkText('stringAgg', "a separator, such as ', '", separator));
    return new Aggregate({ op: 'aggregate', fn: 'stringAgg', args: [nodeOf(this), between] });
  }

  /** A list of the different values in ascending order, with null last if it is among them. */
  set<V>(this: Typed<V>): Aggregate<Listed<V>> {
    return aggregate('set', this);
  }
}

function aggregate<T>(fn: LogicalCall<'aggregate'>['fn'], input: unknown): Aggregate<T> {
  return new Aggregate({ op: 'aggregate', fn, args: [nodeOf(input)] });
}

function atEnd<T>(fn: 'first' | 'last', value: LogicalExpression, options: unknown): Aggregate<T> {
  return new Aggregate({ op: 'aggregate', fn, args: [value], ...skippingNulls(fn, value, options) });
}

type WindowArguments = WindowFunctionCall['args'];

function withFallback(value: unknown, fallback: unknown): WindowArguments {
  return fallback === undefined || fallback === null ? [nodeOf(value)] : [nodeOf(value), nodeOf(fallback)];
}

function navigation<T>(fn: NavigationFunction, args: WindowArguments, n: number, options: unknown): Navigation<T> {
  return new Navigation({ fn, args, n, ...skippingNulls(fn, args[0]!, options) });
}

function atFraction<T>(fn: 'quantile' | 'approxQuantile', input: unknown, fraction: unknown): Aggregate<T> {
  return new Aggregate({ op: 'aggregate', fn, args: [nodeOf(input)], fraction: checkFraction(fn, fraction) });
}

function withSecond<T>(fn: 'minBy' | 'maxBy' | 'corr' | 'covariance', input: unknown, other: unknown): Aggregate<T> {
  if (typeof other !== 'string' && !(other instanceof Expression))
    throw wrongArgument(fn, "a column's name or an expression", other);
  const second: LogicalExpression = typeof other === 'string' ? { op: 'column', name: other } : other.node;
  return new Aggregate({ op: 'aggregate', fn, args: [nodeOf(input), second] });
}
