import type { FunctionOptions } from '../../plan/calls/calls.js';
import { parseSlot } from '../../types/type-names.js';
import type { BesideItems, KeysOf, Lists, Maps, ValuesOf } from '../typing/nested-types.js';
import type { CheckedSlot, LooseSlot, ValueOfSlot } from '../typing/schema-types.js';
import type { Beside, ColumnType, Operand, Present, Settled, Untyped } from '../typing/value-types.js';
import type { Expression } from './expression.js';
import { CALL, type Receiver, type Yielding } from './receiver.js';
import type { PositionOperand, TextOperand, TextReceiver, Texts } from './text-methods.js';
import { TimeMethods } from './time-methods.js';

/** The functions of JSON, lists and maps, some of which work on text too, and those that take any type. */
export class NestedMethods extends TimeMethods {
  /**
   * This JSON text as a variant. Text that is not JSON fails the run.
   *
   * @example
   * events.filter((c) => c.payload.parseJson().field('kind').eq('sale'));
   */
  parseJson<V extends Texts>(this: TextReceiver<V>): Expression<Untyped | null>;
  /**
   * This JSON text as a value of a type, which is written as in a source's `schema`. Keys that the type lacks are passed
   * over. Text that is not JSON, or does not fit the type, fails the run.
   *
   * @example
   * events.derive((c) => ({ order: c.payload.parseJson({ id: 'int64!', tags: ['string'] }) }));
   */
  parseJson<V extends Texts, const Schema extends LooseSlot>(
    this: TextReceiver<V>,
    schema: Schema & CheckedSlot<Schema>,
  ): Yielding<ColumnType<ValueOfSlot<Schema>>, V>;
  parseJson(this: Receiver<unknown>, schema?: unknown): unknown {
    return this[CALL]('parseJson', [], parsingInto(schema));
  }

  /** As `parseJson`, but null for text that is not JSON. */
  tryParseJson<V extends Texts>(this: TextReceiver<V>): Expression<Untyped | null>;
  /** As `parseJson`, but the whole value is null if the text is not JSON or any part of it does not fit its type. */
  tryParseJson<V extends Texts, const Schema extends LooseSlot>(
    this: TextReceiver<V>,
    schema: Schema & CheckedSlot<Schema>,
  ): Expression<ColumnType<ValueOfSlot<Schema>> | null>;
  tryParseJson(this: Receiver<unknown>, schema?: unknown): unknown {
    return this[CALL]('tryParseJson', [], parsingInto(schema));
  }

  /** This value of any type as JSON text, as `writeNdjson` writes it. Null stays null. */
  toJson<V>(this: Receiver<V>): Yielding<string, V> {
    return this[CALL]('toJson');
  }

  /**
   * Null where this equals `value`, and otherwise this.
   *
   * @example
   * customers.derive((c) => ({ phone: c.phone.nullIf('') }));
   */
  nullIf<V, const O extends Operand>(this: Receiver<V>, value: O & Beside<V, O>): Expression<Settled<V> | null> {
    return this[CALL]('nullIf', [value]);
  }

  /** Whether some item of this list equals `value`. Null items equal nothing. */
  contains<V extends Lists | Untyped, const O extends Operand>(
    this: Receiver<V>,
    value: O & BesideItems<V, O>,
  ): Yielding<boolean, V, O>;
  /** Whether `part` occurs in this text. */
  contains<V extends Texts, O extends TextOperand>(this: TextReceiver<V>, part: O): Yielding<boolean, V, O>;
  contains(this: Receiver<unknown>, sought: unknown): unknown {
    return this[CALL]('contains', [sought]);
  }

  /** The items of this list from `start` to just before `end`. Both count from 0, or from the end if negative. */
  slice<V extends Lists, Start extends PositionOperand, End extends PositionOperand = never>(
    this: Receiver<V>,
    start: Start,
    end?: End,
  ): Yielding<Present<V>, V, Start | End>;
  /**
   * The code points of this text from `start` to just before `end`. Both count from 0, or from the end if negative.
   *
   * @example
   * customers.derive((c) => ({ countryCode: c.phone.slice(0, 2) }));
   */
  slice<V extends Texts, Start extends PositionOperand, End extends PositionOperand = never>(
    this: TextReceiver<V>,
    start: Start,
    end?: End,
  ): Yielding<Untyped extends V ? Untyped : string, V, Start | End>;
  slice(this: Receiver<unknown>, start: unknown, end?: unknown): unknown {
    return this[CALL]('slice', end === undefined ? [start] : [start, end]);
  }

  /**
   * The items of this list as text, with `separator` between them, which by default is a comma. Null items are left out.
   *
   * @example
   * orders.derive((c) => ({ tags: c.tags.join(', ') }));
   */
  join<V extends Lists | Untyped, O extends TextOperand = string>(
    this: Receiver<V>,
    separator?: O,
  ): Yielding<string, V, O> {
    return this[CALL]('join', [separator === undefined ? ',' : separator]);
  }

  /** The keys of this map as a list, in the order of its entries. */
  keys<V extends Maps>(this: Receiver<V>): Expression<KeysOf<V>> {
    return this[CALL]('keys');
  }

  /** The values of this map as a list, in the order of its entries. */
  values<V extends Maps>(this: Receiver<V>): Expression<ValuesOf<V>> {
    return this[CALL]('values');
  }
}

function parsingInto(schema: unknown): FunctionOptions {
  return schema === undefined ? {} : { into: parseSlot(schema) };
}
