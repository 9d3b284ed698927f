// Expressions are objects, so JavaScript takes every one for true, and `a || b` is just `a`. It never evaluates `b`, so
// only the callback's source shows the mistake. The source is read only to refuse a callback, never to run it.
import { type Built, chainEnd, chainStart, lastMethodOf, Operands, type Scope } from './operands.js';
import { Scopes, without, wordsIn } from './scopes.js';
import { allTokens, isGroup, isMark, splitAt, type Tokens, tokenize } from './tokens.js';

/** The ways in which JavaScript asks whether a value is true, or is missing. */
export type TruthTest = '||' | '&&' | '??' | '?' | '!' | 'if';

const MAY_TEST = /\|\||&&|\?|!|\bif\b/;
/** What may stand before an operand that is the whole left side of a test. */
const BOUNDARIES = [',', ';', ':', '?', '=>', '=', '...', '||', '??', 'return', 'else'];

/** A test that a callback's source is sure to make of an expression. It was given the columns `count` times. */
export function findTruthTest(source: string, count: number, built: Built): TruthTest | undefined {
  const tokens = MAY_TEST.test(source) ? tokenize(source) : undefined;
  if (!tokens) return undefined;
  const start = tokens.findIndex((token, index) => isGroup(token, '(') || isMark(tokens[index + 1], '=>'));
  if (start < 0) return undefined;
  const head = tokens[start]!;
  const body = tokens.slice(start + (isMark(tokens[start + 1], '=>') ? 2 : 1));
  const operands = new Operands(built, wordsIn(body));
  const scopes = new Scopes(operands, body);
  const scope = scopes.ofParameters(isGroup(head, '(') ? head.items : [head], count);
  return new Search(operands, scopes).within(body, scope) ?? (returnsAlternatives(body, built) ? '||' : undefined);
}

class Search {
  readonly #operands: Operands;
  readonly #scopes: Scopes;

  constructor(operands: Operands, scopes: Scopes) {
    this.#operands = operands;
    this.#scopes = scopes;
  }

  within(tokens: Tokens, outer: Scope): TruthTest | undefined {
    const scope = this.#scopes.inside(tokens, outer);
    for (let index = 0; index < tokens.length; index++) {
      const token = tokens[index]!;
      if (isMark(tokens[index - 1], 'if') && onlyAsksIfMissing(token.items)) continue;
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

  #testAt(tokens: Tokens, index: number, scope: Scope): TruthTest | undefined {
    const token = tokens[index]!;
    const kindOf = (operand: Tokens) => this.#operands.kindOf(operand, scope);
    if (isMark(token, 'if')) return kindOf(tokens[index + 1]?.items ?? []) === 'expression' ? 'if' : undefined;
    if (isMark(token, '!')) {
      return kindOf(tokens.slice(index + 1, chainEnd(tokens, index + 1))) === 'expression' ? '!' : undefined;
    }
    if (!isMark(token, '||', '||=', '&&', '??', '?')) return undefined;
    const test = token.text.slice(0, 2) as TruthTest;
    const start = chainStart(tokens, index);
    const before = tokens[start - 1];
    // `wanted && c.qty.gt(1) || other` may well have a plain value on its left.
    const isWhole = !before || before.kind === 'group' || isMark(before, ...BOUNDARIES, test === '&&' ? test : ',');
    const left = tokens.slice(start, index);
    if (!isWhole || (test === '&&' && startsWith(tokens, index + 1, left))) return undefined;
    const kind = kindOf(left);
    return kind === 'expression' || (kind === 'lookup' && test === '||' && lastMethodOf(left)) ? test : undefined;
  }
}

/** `if (!c.qty) throw …` only satisfies the compiler that a column exists. */
function onlyAsksIfMissing(test: Tokens): boolean {
  return isMark(test[0], '!') && chainEnd(test, 1) === test.length;
}

/** Whether the tokens from `start` on repeat a column, as those of `c.qty && c.qty.gt(1)` do for the compiler's sake. */
function startsWith(tokens: Tokens, start: number, column: Tokens): boolean {
  return column.every(({ kind, text }, index) => kind !== 'group' && tokens[start + index]?.text === text);
}

/** The body of the function or `catch` clause whose parameters are at an index, if they are. */
function innerFunctionAt(tokens: Tokens, index: number): { body: Tokens; end: number } | undefined {
  const hasArrow = isMark(tokens[index + 1], '=>');
  const start = index + (hasArrow ? 2 : 1);
  const hasParameters = isGroup(tokens[index], '(') && !isMark(tokens[index - 1], 'if', 'for', 'while', 'switch');
  const hasBlock = isGroup(tokens[start], '{');
  if (!hasArrow && !(hasParameters && hasBlock)) return undefined;
  let end = start + 1;
  while (!hasBlock && end < tokens.length && !isMark(tokens[end], ',', ';')) end++;
  return { body: tokens.slice(start, end), end };
}

/**
 * Whether the callback returns something like `qty.eq(1) || qty.eq(2)`, where `qty` comes from outside it. It has
 * returned an expression and built a condition by that method, which it calls nowhere else.
 */
function returnsAlternatives(body: Tokens, { conditions }: Built): boolean {
  const [block] = body;
  const statements = isGroup(block, '{') ? splitAt(block.items, ';') : undefined;
  const results = statements?.flatMap((statement) => splitAt(statement, 'return').slice(1)) ?? [body];
  return results.some((result) => {
    const alternatives = splitAt(isGroup(result[0], '(') && result.length === 1 ? result[0].items : result, '||');
    const methods = alternatives.map((part) => (chainEnd(part, 0) === part.length ? lastMethodOf(part) : undefined));
    const [first] = methods;
    if (alternatives.length < 2 || first === undefined || !conditions.has(first)) return false;
    if (methods.includes(undefined)) return false;
    const calls = [...allTokens(body)].filter(([{ kind, text }]) => kind === 'word' && text === first);
    const receivers = alternatives.filter((_, index) => methods[index] === first).map(receiverOf);
    // With two receivers, the first could be a string or a big number, and the second have built the condition.
    return calls.length === receivers.length && new Set(receivers).size === 1;
  });
}

function receiverOf(chain: Tokens): string {
  return JSON.stringify(chain.slice(0, -3));
}
