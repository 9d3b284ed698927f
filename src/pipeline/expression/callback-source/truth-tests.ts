// Expressions are objects, so JavaScript takes every one for true, and `a || b` is just `a`. It never evaluates `b`, so
// only the callback's source shows the mistake. The source is read only to refuse a callback, never to run it.

import { returnsAlternatives } from './alternatives.js';
import {
  type CallbackTrace,
  chainEnd,
  chainStart,
  type KnownNamesInScope,
  lastMethodOf,
  Operands,
} from './operands.js';
import { Scopes, without, wordsIn } from './scopes.js';
import { allTokens, innerFunctionAt, isGroup, isMark, splitAt, type Tokens, tokenize, unwrapped } from './tokens.js';

/** The ways in which JavaScript asks whether a value is true, or is missing. */
export type TruthTest = '||' | '&&' | '??' | '?' | '!' | 'if';

const MAY_TEST = /\|\||&&|\?|!|\bif\b/;
/** What may stand before an operand that is the whole left side of a test. */
const BOUNDARIES = [',', ';', ':', '?', '=>', '=', '...', '||', '??', 'return', 'else'];

/** A test that a callback's source is sure to make of an expression. It was given the columns `count` times. */
export function findTruthTest(source: string, count: number, built: CallbackTrace): TruthTest | undefined {
  const tokens = MAY_TEST.test(source) ? tokenize(source) : undefined;
  if (!tokens) return undefined;
  const start = tokens.findIndex((token, index) => isGroup(token, '(') || isMark(tokens[index + 1], '=>'));
  if (start < 0) return undefined;
  const head = tokens[start]!;
  const body = tokens.slice(start + (isMark(tokens[start + 1], '=>') ? 2 : 1));
  const operands = new Operands(built, wordsIn(body));
  const scopes = new Scopes(operands, body);
  const scope = scopes.ofParameters(isGroup(head, '(') ? head.items : [head], count);
  return (
    new Search(body, operands, scopes).within(body, scope) ?? (returnsAlternatives(body, built) ? '||' : undefined)
  );
}

class Search {
  readonly #body: Tokens;
  readonly #operands: Operands;
  readonly #scopes: Scopes;

  constructor(body: Tokens, operands: Operands, scopes: Scopes) {
    this.#body = body;
    this.#operands = operands;
    this.#scopes = scopes;
  }

  within(tokens: Tokens, outer: KnownNamesInScope): TruthTest | undefined {
    const scope = this.#scopes.inside(tokens, outer);
    for (let index = 0; index < tokens.length; index++) {
      const token = tokens[index]!;
      const inner = innerFunctionAt(tokens, index);
      const found = inner
        ? this.within(inner.body, without(scope, [token]))
        : (this.#testAt(tokens, index, scope) ??
          (token.kind === 'group' ? this.within(token.items, scope) : undefined));
      if (found) return found;
      if (inner) index = inner.end - 1;
    }
    return undefined;
  }

  #testAt(tokens: Tokens, index: number, scope: KnownNamesInScope): TruthTest | undefined {
    const token = tokens[index]!;
    const kindOf = (operand: Tokens) => this.#operands.kindOf(operand, scope);
    if (isMark(token, 'if', '!')) {
      const operand =
        token.text === 'if' ? (tokens[index + 1]?.items ?? []) : tokens.slice(index + 1, chainEnd(tokens, index + 1));
      return kindOf(operand) === 'expression' && !this.#isUsedAgain(operand) ? (token.text as TruthTest) : undefined;
    }
    if (!isMark(token, '||', '||=', '&&', '??', '?')) return undefined;
    const test = token.text.slice(0, 2) as TruthTest;
    const start = chainStart(tokens, index);
    const before = tokens[start - 1];
    // `wanted && c.qty.gt(1) || other` may well have a plain value on its left.
    const isWhole = !before || before.kind === 'group' || isMark(before, ...BOUNDARIES, test === '&&' ? test : ',');
    const left = tokens.slice(start, index);
    const mayCheckPresence = test === '&&' || (test === '?' && !hasLiteralElse(tokens, index));
    if (!isWhole || (mayCheckPresence && this.#isUsedAgain(left))) return undefined;
    const kind = kindOf(left);
    return kind === 'expression' || (kind === 'lookup' && test === '||' && lastMethodOf(left)) ? test : undefined;
  }

  /**
   * Whether a tested operand is a bare column that the callback also uses. Such a test, as in `if (!c.qty) throw …` or
   * `c.qty && c.qty.gt(1)`, satisfies the compiler that the column exists. A minifier turns one form into another.
   */
  #isUsedAgain(operand: Tokens): boolean {
    const column = unwrapped(operand);
    if (column.some((token) => isGroup(token, '('))) return false;
    const text = JSON.stringify(column);
    const uses = [...allTokens(this.#body)].filter(
      ([token, index, level]) =>
        token.text === column[0]!.text &&
        !isMark(level[index - 1], '.', '?.') &&
        JSON.stringify(level.slice(index, index + column.length)) === text,
    );
    return uses.length > 1;
  }
}

/** Whether the `?` at an index falls back on a literal, as `c.qty ? c.price.div(c.qty) : 0` does for some rows. */
function hasLiteralElse(tokens: Tokens, index: number): boolean {
  const [first] = splitAt(tokens.slice(index), ':')[1] ?? [];
  return first?.kind === 'value' || first?.kind === 'string';
}
