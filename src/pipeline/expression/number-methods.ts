import { MAX_PRECISION } from '../../types/data-type.js';
import { wrongArgument } from '../arguments.js';
import type { UsesOf } from '../typing/use-types.js';
import type { Numbers, SameKind, Typed } from '../typing/value-types.js';
import type { Expression } from './expression.js';
import { CALL, type Receiver, type Yielding } from './receiver.js';

/** The functions of numbers. */
export class NumberMethods {
  /** This with `digits` after the point, rounded half away from zero. With -2, it is rounded to hundreds. */
  round<V extends Numbers>(this: Receiver<V>, digits = 0): Expression<SameKind<V>, UsesOf<this>> {
    if (!Number.isInteger(digits) || Math.abs(digits) > MAX_PRECISION) {
      throw wrongArgument('round', `a whole number of digits from -${MAX_PRECISION} to ${MAX_PRECISION}`, digits);
    }
    return this[CALL]('round', [], digits === 0 ? {} : { digits });
  }

  /** The greatest whole number that is at most this. */
  floor<V extends Numbers>(this: Receiver<V>): Expression<SameKind<V>, UsesOf<this>> {
    return this[CALL]('floor');
  }

  /** The least whole number that is at least this. */
  ceil<V extends Numbers>(this: Receiver<V>): Expression<SameKind<V>, UsesOf<this>> {
    return this[CALL]('ceil');
  }

  /** The square root as a float64, which is NaN for a negative number. */
  sqrt<V extends Numbers>(this: Receiver<V>): Yielding<number, V> {
    return this[CALL]('sqrt');
  }

  /** This to the power of `exponent`, as a float64. */
  pow<V extends Numbers, O extends number | bigint | null | Typed<Numbers>>(
    this: Receiver<V>,
    exponent: O,
  ): Yielding<number, V, O> {
    return this[CALL]('pow', [exponent]);
  }

  /** The natural logarithm as a float64, which is -Infinity for zero and NaN for a negative number. */
  ln<V extends Numbers>(this: Receiver<V>): Yielding<number, V> {
    return this[CALL]('ln');
  }

  /** The logarithm to base 10 as a float64, which is -Infinity for zero and NaN for a negative number. */
  log10<V extends Numbers>(this: Receiver<V>): Yielding<number, V> {
    return this[CALL]('log10');
  }

  /** -1, 0 or 1, as this is negative, zero or positive. NaN stays NaN. */
  sign<V extends Numbers>(this: Receiver<V>): Yielding<number, V> {
    return this[CALL]('sign');
  }

  /** e to the power of this, as a float64. */
  exp<V extends Numbers>(this: Receiver<V>): Yielding<number, V> {
    return this[CALL]('exp');
  }
}
