// Which names in a callback's source hold its columns, or expressions. A minifier gives one name to many variables.
import type { Known, KnownNamesInScope, Operands } from './operands.js';
import { allTokens, isGroup, isMark, splitAt, type Token, type Tokens } from './tokens.js';

const DECLARATIONS = ['const', 'let', 'var'];

/** Every name in some tokens, which for a pattern is at least those that it declares. */
export function wordsIn(tokens: Tokens): Set<string> {
  return new Set([...allTokens(tokens)].flatMap(([{ kind, text }]) => (kind === 'word' ? [text] : [])));
}

export function without(scope: KnownNamesInScope, pattern: Tokens): KnownNamesInScope {
  const words = wordsIn(pattern);
  return [...words].some((word) => scope.has(word)) ? new Map([...scope].filter(([name]) => !words.has(name))) : scope;
}

/** The parts of each `const`, `let` and `var` at one level: a pattern, and then perhaps `=` and a value. */
function declaratorsOf(tokens: Tokens): Tokens[] {
  return splitAt(tokens, ';').flatMap((statement) =>
    splitAt(statement, ...DECLARATIONS)
      .slice(1)
      .flatMap((declaration) => splitAt(withoutLaterStatements(declaration), ',')),
  );
}

/** Source may leave out its semicolons. */
function withoutLaterStatements(tokens: Tokens): Tokens {
  const end = tokens.findIndex((token) => isMark(token, 'return', 'if', 'for', 'while', 'switch', 'throw'));
  return end < 0 ? tokens : tokens.slice(0, end);
}

/** Finds what the names of one callback hold. */
export class Scopes {
  readonly #operands: Operands;
  /** The names that are assigned to somewhere, other than by `x = x.or(…)` and the like. */
  readonly #reassigned = new Set<string>();

  constructor(operands: Operands, body: Tokens) {
    this.#operands = operands;
    const levels = [body, ...[...allTokens(body)].map(([{ items }]) => items)];
    const declared = new Set(levels.flatMap((level) => declaratorsOf(level).map(([pattern]) => pattern)));
    for (const [token, index, level] of allTokens(body)) {
      const [target, next] = [level[index - 1], level[index + 1]];
      if (!target || !isMark(token, '=', '&&=', 'of', 'in') || declared.has(target)) continue;
      const isMember = isMark(level[index - 2], '.') || (isGroup(target, '[') && level[index - 2]?.kind === 'word');
      const extendsItself =
        next?.text === target.text && isMark(level[index + 2], '||', '.') && isChained(level, index + 2);
      if (!isMember && !extendsItself) for (const word of wordsIn([target])) this.#reassigned.add(word);
    }
  }

  /** The scope of a callback that is given the columns as its first `count` parameters. */
  ofParameters(parameters: Tokens, count: number): KnownNamesInScope {
    const scope = new Map<string, Known>();
    for (const [pattern] of splitAt(parameters, ',').slice(0, count)) this.#bind(scope, pattern, 'columns');
    return scope;
  }

  /** The scope inside some statements. */
  inside(tokens: Tokens, outer: KnownNamesInScope): KnownNamesInScope {
    const declarators = declaratorsOf(tokens);
    const others = tokens.flatMap((token, index): Tokens => {
      if (isMark(tokens[index - 1], 'function', 'class')) return token.kind === 'word' ? [token] : [];
      return isMark(tokens[index - 1], 'for') ? declaratorsOf(token.items).flatMap((part) => part.slice(0, 1)) : [];
    });
    if (declarators.length === 0 && others.length === 0) return outer;
    const scope = new Map(without(outer, [...others, ...declarators.flatMap((part) => part.slice(0, 1))]));
    for (const [pattern, mark, ...value] of declarators) {
      if (isMark(mark, '=')) this.#bind(scope, pattern, this.#operands.kindOf(value, scope));
    }
    return scope;
  }

  #bind(scope: Map<string, Known>, pattern: Token | undefined, kind: Known): void {
    if (pattern?.kind === 'word' && !this.#reassigned.has(pattern.text)) scope.set(pattern.text, kind);
    if (kind !== 'columns' || !isGroup(pattern, '{')) return;
    for (const [key, mark, target] of splitAt(pattern.items, ',')) {
      this.#bind(scope, isMark(mark, ':') ? target : key, isGroup(key, '[') ? 'lookup' : 'expression');
    }
  }
}

/** Whether the mark at an index is `||`, or starts a call of a method. */
function isChained(tokens: Tokens, index: number): boolean {
  return isMark(tokens[index], '||') || isGroup(tokens[index + 2], '(');
}
