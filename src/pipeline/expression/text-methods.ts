import { isRegExp } from 'node:util/types';
import { checkOptions, wrongArgument } from '../arguments.js';
import type { Decimal, Mistake, Present } from '../typing/value-types.js';
import { NumberMethods } from './number-methods.js';
import { CALL, type Holding, type OperandOf, type Receiver, type Yielding } from './receiver.js';

export type Texts = Holding<string>;
export type TextOperand = OperandOf<string>;
export type PositionOperand = OperandOf<number | bigint>;

/** A decimal is a string in rows, but is not text. */
export type TextReceiver<V> = Receiver<V> &
  ([Present<V>] extends [Decimal] ? Mistake<'A decimal is not text'> : unknown);

/** The functions of text. */
export class TextMethods extends NumberMethods {
  /** Whether this starts with `prefix`. */
  startsWith<V extends Texts, O extends TextOperand>(this: TextReceiver<V>, prefix: O): Yielding<boolean, V, O> {
    return this[CALL]('startsWith', [prefix]);
  }

  /** Whether this ends with `suffix`. */
  endsWith<V extends Texts, O extends TextOperand>(this: TextReceiver<V>, suffix: O): Yielding<boolean, V, O> {
    return this[CALL]('endsWith', [suffix]);
  }

  /**
   * Whether all of this fits a pattern, in which `%` is any text and `_` is one character.
   *
   * @example
   * orders.filter((c) => c.comment.like('%special%requests%').or(c.comment.like('100!%', { escape: '!' })));
   */
  like<V extends Texts, O extends TextOperand>(
    this: TextReceiver<V>,
    pattern: O,
    options?: { readonly escape?: string },
  ): Yielding<boolean, V, O> {
    const character = checkOptions('like', options, ['escape']).escape;
    if (character === undefined) return this[CALL]('like', [pattern]);
    if (typeof character !== 'string' || [...character].length !== 1) {
      throw wrongArgument('like', 'one character as its escape', character);
    }
    return this[CALL]('like', [pattern], { escape: character });
  }

  /** Whether a regular expression finds a match in this. Its flags count, and its `lastIndex` does not. */
  matches<V extends Texts>(this: TextReceiver<V>, regExp: RegExp): Yielding<boolean, V> {
    if (!isRegExp(regExp)) throw wrongArgument('matches', 'a RegExp, such as /^north/i', regExp);
    return this[CALL]('matches', [], { source: regExp.source, flags: regExp.flags });
  }

  /** This in lower case, character by character and in no locale. */
  lower<V extends Texts>(this: TextReceiver<V>): Yielding<string, V> {
    return this[CALL]('lower');
  }

  /** This in upper case, character by character and in no locale. */
  upper<V extends Texts>(this: TextReceiver<V>): Yielding<string, V> {
    return this[CALL]('upper');
  }

  /** This without the spaces at either end. As in SQL, tabs and line breaks stay. */
  trim<V extends Texts>(this: TextReceiver<V>): Yielding<string, V> {
    return this[CALL]('trim');
  }

  /** The number of code points. */
  length<V extends Texts>(this: TextReceiver<V>): Yielding<number, V> {
    return this[CALL]('length');
  }

  /** This with every occurrence of `search` replaced. Both are plain text, in which no character is special. */
  replace<V extends Texts, Search extends TextOperand, Replacement extends TextOperand>(
    this: TextReceiver<V>,
    search: Search,
    replacement: Replacement,
  ): Yielding<string, V, Search | Replacement> {
    return this[CALL]('replace', [search, replacement]);
  }

  /** The list of the pieces between separators. An empty separator gives the code points. */
  split<V extends Texts, O extends TextOperand>(this: TextReceiver<V>, separator: O): Yielding<string[], V, O> {
    return this[CALL]('split', [separator]);
  }
}
