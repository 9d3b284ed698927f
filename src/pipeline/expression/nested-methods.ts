import { CALL, type Yielding } from './receiver.js';
import type { PositionOperand, TextOperand, TextReceiver, Texts } from './text-methods.js';
import { TimeMethods } from './time-methods.js';

/** The functions of lists and maps, some of which work on text too. */
export class NestedMethods extends TimeMethods {
  /** Whether `part` occurs in this. */
  contains<V extends Texts, O extends TextOperand>(this: TextReceiver<V>, part: O): Yielding<boolean, V, O> {
    return this[CALL]('contains', [part]);
  }

  /**
   * The code points from `start` to just before `end`. Both count from 0, or from the end if negative.
   *
   * @example
   * customers.derive((c) => ({ countryCode: c.phone.slice(0, 2) }));
   */
  slice<V extends Texts, Start extends PositionOperand, End extends PositionOperand = never>(
    this: TextReceiver<V>,
    start: Start,
    end?: End,
  ): Yielding<string, V, Start | End> {
    return this[CALL]('slice', end === undefined ? [start] : [start, end]);
  }
}
