// The plain SQL that constraints are usually written in: comparisons, arithmetic, lists, ranges and tests for null.
import type { Comparison } from '../../../plan/bound/plan.js';
import type { Literal } from '../../../plan/literals/literals.js';
import { columnAt, type LogicalExpression } from '../../../plan/logical/plan.js';

type Expression = LogicalExpression;

const TOKEN = /\s*(?:'[^'\\]*'|`[^`]+`|\d+(?:\.\d+)?(?![\w.])|[a-z_]\w*|<=|>=|<>|[!=]=|-(?!-)|[+*=<>(),.])/giy;
/** Parsing recurses, so longer text is not tried. */
const MOST_TOKENS = 1000;

const COMPARISONS: ReadonlyMap<string, Comparison> = new Map([
  ['=', 'eq'],
  ['==', 'eq'],
  ['!=', 'neq'],
  ['<>', 'neq'],
  ['<', 'lt'],
  ['<=', 'lte'],
  ['>', 'gt'],
  ['>=', 'gte'],
]);

class NotUnderstood extends Error {}

/** Undefined for text with anything else in it. `spell` gives a name in the letter case of its column or field. */
export function parseCondition(
  sql: string,
  spell: (path: readonly string[]) => readonly string[],
): Expression | undefined {
  const matches = sql.match(TOKEN) ?? [];
  const tokens = matches.map((token) => token.trim());
  if (matches.join('') !== sql.trimEnd() || tokens.length > MOST_TOKENS) return undefined;
  let at = 0;

  function take(token: string): boolean {
    const isNext = tokens[at]?.toLowerCase() === token;
    at += Number(isNext);
    return isNext;
  }

  function need(token: string): void {
    if (!take(token)) throw new NotUnderstood();
  }

  function separated<Item>(separator: string, item: () => Item): Item[] {
    const items = [item()];
    while (take(separator)) items.push(item());
    return items;
  }

  function connected(op: 'and' | 'or', operand: () => Expression): Expression {
    const args = separated(op, operand);
    return args.length === 1 ? args[0]! : { op, args };
  }

  const not = (operand: Expression): Expression => ({ op: 'not', args: [operand] });
  const disjunction = (): Expression => connected('or', () => connected('and', negation));
  const negation = (): Expression => (take('not') ? not(negation()) : predicate(sum()));

  function predicate(left: Expression): Expression {
    const how = COMPARISONS.get(tokens[at] ?? '');
    if (how && take(tokens[at]!)) return { op: 'compare', how, args: [left, sum()] };
    if (take('is')) {
      const op = take('not') ? 'isNotNull' : 'isNull';
      need('null');
      return { op, args: [left] };
    }
    const isNegated = take('not');
    const test = take('in') ? list(left) : take('between') ? range(left) : undefined;
    if (isNegated && !test) throw new NotUnderstood();
    return isNegated ? not(test!) : (test ?? left);
  }

  function list(left: Expression): Expression {
    need('(');
    const args = separated(',', (): Expression => ({ op: 'compare', how: 'eq', args: [left, sum()] }));
    need(')');
    return args.length === 1 ? args[0]! : { op: 'or', args };
  }

  function range(left: Expression): Expression {
    const low = sum();
    need('and');
    return { op: 'between', args: [left, low, sum()] };
  }

  function sum(): Expression {
    for (let left = product(); ; ) {
      const how = take('+') ? 'add' : take('-') ? 'sub' : undefined;
      if (!how) return left;
      left = { op: 'arithmetic', how, args: [left, product()] };
    }
  }

  function product(): Expression {
    return separated('*', operand).reduce((left, right) => ({ op: 'arithmetic', how: 'mul', args: [left, right] }));
  }

  function operand(): Expression {
    if (take('-')) return { op: 'neg', args: [operand()] };
    if (take('(')) {
      const inner = disjunction();
      need(')');
      return inner;
    }
    if (/^(?:date|timestamp)$/i.test(tokens[at] ?? '') && tokens[at + 1]?.startsWith("'")) at++;
    const literal = literalOf(tokens[at] ?? '');
    if (literal && ++at) return { op: 'literal', literal };
    if (tokens[at + 1] === '(' && take('length')) return { op: 'call', fn: 'length', args: [operand()], options: {} };
    return columnAt(spell(separated('.', identifier)));
  }

  function identifier(): string {
    const token = tokens[at++] ?? '';
    if (!/^[`a-z_]/i.test(token)) throw new NotUnderstood();
    return token.replaceAll('`', '');
  }

  try {
    const condition = disjunction();
    return at === tokens.length ? condition : undefined;
  } catch (error) {
    if (error instanceof NotUnderstood) return undefined;
    throw error;
  }
}

function literalOf(token: string): Literal | undefined {
  if (token.startsWith("'")) return { kind: 'text', value: token.slice(1, -1) };
  if (/^\d/.test(token)) return { kind: token.includes('.') ? 'number' : 'bigint', value: token };
  if (/^(?:true|false)$/i.test(token)) return { kind: 'bool', value: token.toLowerCase() === 'true' };
  return token.toLowerCase() === 'null' ? { kind: 'null' } : undefined;
}
