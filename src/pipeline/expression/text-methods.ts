import { isRegExp } from 'node:util/types';
import { describeValue, excerpt, invalidPlan, suggest } from '../../errors/messages.js';
import { oneOf } from '../../errors/options.js';
import { type TextCallOptions, URL_PARTS, type UrlPart } from '../../plan/calls/text.js';
import { groupsOf } from '../../plan/functions/regexp-groups.js';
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

type BytesOrTexts = Holding<string | Uint8Array>;

function likeOptions(caller: string, options: unknown): TextCallOptions {
  const character = checkOptions(caller, options, ['escape']).escape;
  if (character === undefined) return {};
  if (typeof character === 'string' && [...character].length === 1) return { escape: character };
  throw wrongArgument(caller, 'one character as its escape', character);
}

function regExpOptions(caller: string, regExp: unknown, group: unknown = 0): TextCallOptions {
  if (!isRegExp(regExp)) throw wrongArgument(caller, 'a RegExp, such as /^north/i', regExp);
  const { source, flags } = regExp;
  if (group === 0) return { source, flags };
  if (typeof group !== 'string' && typeof group !== 'number')
    throw wrongArgument(caller, 'the number or the name of a group', group);
  const { count, names } = groupsOf(regExp);
  const isName = typeof group === 'string';
  if (isName ? names.includes(group) : Number.isInteger(group) && group > 0 && group <= count)
    return { source, flags, group };
  const advice =
    isName && names.length > 0
      ? suggest(group, names)
      : `It has ${count} ${count === 1 ? 'group' : 'groups'}${isName ? ' and no names' : ''}, and 0 is the whole match.`;
  throw invalidPlan(`${caller}() finds no group ${describeValue(group)} in ${excerpt(String(regExp))}. ${advice}`);
}

const ifGiven = (operand: unknown): unknown[] => (operand === undefined ? [] : [operand]);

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
    return this[CALL]('like', [pattern], likeOptions('like', options));
  }

  /** As `like`, but upper and lower case count as the same. */
  ilike<V extends Texts, O extends TextOperand>(
    this: TextReceiver<V>,
    pattern: O,
    options?: { readonly escape?: string },
  ): Yielding<boolean, V, O> {
    return this[CALL]('ilike', [pattern], likeOptions('ilike', options));
  }

  /** Whether a regular expression finds a match in this. Its flags count, and its `lastIndex` does not. */
  matches<V extends Texts>(this: TextReceiver<V>, regExp: RegExp): Yielding<boolean, V> {
    return this[CALL]('matches', [], regExpOptions('matches', regExp));
  }

  /**
   * The first match of a regular expression, or the group of it with this number or name. It is null if there is no
   * match, or if the group takes no part in it.
   *
   * @example
   * requests.derive((c) => ({ order: c.path.extract(/\/orders\/(\d+)/, 1).cast('int64') }));
   */
  extract<V extends Texts>(this: TextReceiver<V>, regExp: RegExp, group?: number | string): Yielding<string | null, V> {
    return this[CALL]('extract', [], regExpOptions('extract', regExp, group));
  }

  /**
   * The list of all matches of a regular expression, or of one group of each. It needs no `g` flag. A match in which the
   * group takes no part is left out.
   */
  extractAll<V extends Texts>(this: TextReceiver<V>, regExp: RegExp, group?: number | string): Yielding<string[], V> {
    return this[CALL]('extractAll', [], regExpOptions('extractAll', regExp, group));
  }

  /** This in lower case, character by character and in no locale. */
  lower<V extends Texts>(this: TextReceiver<V>): Yielding<string, V> {
    return this[CALL]('lower');
  }

  /** This in upper case, character by character and in no locale. */
  upper<V extends Texts>(this: TextReceiver<V>): Yielding<string, V> {
    return this[CALL]('upper');
  }

  /** This without the spaces at either end, or without any of `characters`. As in SQL, tabs and line breaks are not spaces. */
  trim<V extends Texts, O extends TextOperand = never>(this: TextReceiver<V>, characters?: O): Yielding<string, V, O> {
    return this[CALL]('trim', ifGiven(characters));
  }

  /** As `trim`, but only at the start. */
  trimStart<V extends Texts, O extends TextOperand = never>(
    this: TextReceiver<V>,
    characters?: O,
  ): Yielding<string, V, O> {
    return this[CALL]('trimStart', ifGiven(characters));
  }

  /** As `trim`, but only at the end. */
  trimEnd<V extends Texts, O extends TextOperand = never>(
    this: TextReceiver<V>,
    characters?: O,
  ): Yielding<string, V, O> {
    return this[CALL]('trimEnd', ifGiven(characters));
  }

  /**
   * This with `fill`, or spaces, repeated before it up to `length` code points. Longer text stays whole.
   *
   * @example
   * orders.derive((c) => ({ number: c.id.cast('string').padStart(8, '0') }));
   */
  padStart<V extends Texts, Length extends PositionOperand, Fill extends TextOperand = never>(
    this: TextReceiver<V>,
    length: Length,
    fill?: Fill,
  ): Yielding<string, V, Length | Fill> {
    return this[CALL]('padStart', [length, fill === undefined ? ' ' : fill]);
  }

  /** As `padStart`, but after the text. */
  padEnd<V extends Texts, Length extends PositionOperand, Fill extends TextOperand = never>(
    this: TextReceiver<V>,
    length: Length,
    fill?: Fill,
  ): Yielding<string, V, Length | Fill> {
    return this[CALL]('padEnd', [length, fill === undefined ? ' ' : fill]);
  }

  /** The number of code points. */
  length<V extends Texts>(this: TextReceiver<V>): Yielding<number, V> {
    return this[CALL]('length');
  }

  /** The number of bytes of text as UTF-8, or of a binary value. */
  byteLength<V extends BytesOrTexts>(this: TextReceiver<V>): Yielding<number, V> {
    return this[CALL]('byteLength');
  }

  /** The first position of `search` at or after `from`, or -1. Positions count code points from 0, as in `slice`. */
  indexOf<V extends Texts, Search extends TextOperand, From extends PositionOperand = never>(
    this: TextReceiver<V>,
    search: Search,
    from?: From,
  ): Yielding<number, V, Search | From> {
    return this[CALL]('indexOf', [search, ...ifGiven(from)]);
  }

  /**
   * This with `search` replaced. Plain text is replaced everywhere, and no character is special. A `RegExp` works as in
   * `String`'s `replace`: it needs the `g` flag for more than its first match, and `$1` or `$<name>` stands for a group.
   *
   * @example
   * people.derive((c) => ({ name: c.name.replace(/^(\w+), (\w+)$/, '$2 $1') }));
   */
  replace<V extends Texts, Search extends TextOperand | RegExp, Replacement extends TextOperand>(
    this: TextReceiver<V>,
    search: Search,
    replacement: Replacement,
  ): Yielding<string, V, Exclude<Search, RegExp> | Replacement> {
    if (typeof replacement === 'function')
      throw wrongArgument('replace', "text as its replacement, such as '$1' for a group of a RegExp", replacement);
    if (isRegExp(search)) return this[CALL]('replace', [replacement], regExpOptions('replace', search));
    return this[CALL]('replace', [search, replacement]);
  }

  /**
   * The list of the pieces between separators. An empty separator gives the code points. A `RegExp` works as in `String`'s
   * `split`, so the text of its groups is in the list too.
   */
  split<V extends Texts, O extends TextOperand | RegExp>(
    this: TextReceiver<V>,
    separator: O,
  ): Yielding<string[], V, Exclude<O, RegExp>> {
    if (isRegExp(separator)) return this[CALL]('split', [], regExpOptions('split', separator));
    return this[CALL]('split', [separator]);
  }

  /** The MD5 digest of text as UTF-8, or of a binary value, as 32 hex digits in lower case. */
  md5<V extends BytesOrTexts>(this: TextReceiver<V>): Yielding<string, V> {
    return this[CALL]('md5');
  }

  /** The SHA-256 digest of text as UTF-8, or of a binary value, as 64 hex digits in lower case. */
  sha256<V extends BytesOrTexts>(this: TextReceiver<V>): Yielding<string, V> {
    return this[CALL]('sha256');
  }

  /**
   * One part of a URL as Node's `URL` reads it, without its delimiters. The host has no port. A URL may be relative, as
   * `/cart?step=2` is. The result is null if the part is absent or empty, or if this is not a URL.
   *
   * @example
   * clicks.derive((c) => ({ site: c.referrer.urlPart('host'), page: c.url.urlPart('path') }));
   */
  urlPart<V extends Texts>(this: TextReceiver<V>, part: UrlPart): Yielding<string | null, V> {
    const [wanted, accepts] = oneOf(...URL_PARTS);
    if (!accepts(part)) throw wrongArgument('urlPart', wanted, part);
    return this[CALL]('urlPart', [], { part });
  }

  /** The decoded value of the first parameter with this name in a URL's query, or null. A `+` stands for a space. */
  urlParam<V extends Texts>(this: TextReceiver<V>, name: TextOperand): Yielding<string | null, V> {
    return this[CALL]('urlParam', [name]);
  }

  /** This with percent escapes such as `%20` decoded. A `+` stays, and so does a `%` that starts no escape. */
  urlDecode<V extends Texts>(this: TextReceiver<V>): Yielding<string, V> {
    return this[CALL]('urlDecode');
  }
}
