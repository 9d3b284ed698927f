// What a piece of a callback's source is sure to be. Wherever there is doubt, the answer is that nothing is known.
import { isGroup, isMark, splitAt, type Token, type Tokens } from './tokens.js';

/**
 * `columns` is what a callback is given. A `lookup` is a column by a computed name or through `?.`: it is an
 * expression, but its type may make a caller test it for `undefined`.
 */
export type Known = 'columns' | 'lookup' | 'expression' | undefined;

/** What the names in scope are known to hold. */
export type KnownNamesInScope = ReadonlyMap<string, Known>;

/** What the callback did when it ran. A minifier renames `col` and `count`, so their results identify them. */
export interface CallbackTrace {
  /** The methods and functions by which it built conditions, such as `eq` and `or`. */
  readonly conditions: ReadonlySet<string>;
  /** The names that it gave to `col` or `grouping`, and an empty one if it called a function like `count`. */
  readonly names: ReadonlySet<string>;
}

const WITHOUT_OPERANDS = new Set(['col', 'grouping', 'count']);
const WITH_OPERANDS = new Set(['and', 'or', 'when', 'coalesce', 'concat', 'lit']);
/** The methods of an expression that do not give one. */
const OTHER_METHODS = new Set([...Object.getOwnPropertyNames(Object.prototype), 'toJSON']);

/** A name or a pair of brackets, and the properties and calls after it. */
interface Chain {
  readonly head: Token;
  readonly links: readonly Link[];
  readonly isOptional: boolean;
}

/** A call has `args`. A property has its `name`, unless that is computed. */
interface Link {
  readonly name?: string | undefined;
  readonly args?: Tokens;
}

interface Callee {
  readonly name: string | undefined;
  readonly isMethod: boolean;
}

/** Where the chain that ends before `end` starts. */
export function chainStart(tokens: Tokens, end: number): number {
  let start = end;
  while (start > 0) {
    const [token, before] = [tokens[start - 1]!, tokens[start - 2]];
    if (token.kind !== 'word' && !isGroup(token, '(', '[')) break;
    start--;
    if (isMark(before, '.', '?.')) start--;
    else if (token.kind === 'word' || isMark(tokens[start - 2], 'if', 'for', 'while')) break;
  }
  return start;
}

/** Where the chain that starts at `start` ends. */
export function chainEnd(tokens: Tokens, start: number): number {
  let end = start + 1;
  while (isGroup(tokens[end], '(', '[') || isMark(tokens[end], '.', '?.')) end += tokens[end]!.kind === 'mark' ? 2 : 1;
  return end;
}

/** The name of the method that the tokens end by calling. */
export function lastMethodOf(tokens: Tokens): string | undefined {
  return isGroup(tokens.at(-1), '(') && isMark(tokens.at(-3), '.', '?.') ? tokens.at(-2)!.text : undefined;
}

function chainOf(tokens: Tokens): Chain | undefined {
  const [head, ...rest] = tokens;
  if (!head || chainEnd(tokens, 0) !== tokens.length) return undefined;
  const links = rest
    .filter(({ kind }) => kind !== 'mark')
    .map((token): Link => {
      if (isGroup(token, '(')) return { args: token.items };
      return { name: isGroup(token, '[') ? onlyString(token.items) : token.text };
    });
  return { head, links, isOptional: rest.some((token) => isMark(token, '?.')) };
}

function onlyString([first, second]: Tokens): string | undefined {
  return first?.kind === 'string' && !second ? first.text : undefined;
}

/** Tells what the pieces of one callback's source are. */
export class Operands {
  readonly #built: CallbackTrace;
  /** Whether the source calls the functions by their own names, so that other calls are not of them. */
  readonly #hasNames: boolean;

  constructor(built: CallbackTrace, words: ReadonlySet<string>) {
    this.#built = built;
    this.#hasNames = words.has('col');
  }

  /** What an expression of JavaScript gives. */
  kindOf(expression: Tokens, scope: KnownNamesInScope): Known {
    const tokens = splitAt(expression, ',').at(-1)!;
    if (tokens.some((token) => isMark(token, '=', '=>'))) return undefined;
    const all = (parts: readonly Tokens[]): Known =>
      parts.every((part) => this.kindOf(part, scope) === 'expression') ? 'expression' : undefined;
    // In `a ? b : c ? d : e`, the results are the parts that no `?` follows.
    const branches = splitAt(tokens, ':');
    if (branches.length > 1) {
      const results = branches.map((branch) => splitAt(branch, '?').at(-1)!);
      return all(results);
    }
    const alternatives = splitAt(tokens, '||', '??');
    if (alternatives.length > 1) return all(alternatives.slice(-1));
    const chain = chainOf(tokens);
    return chain && this.#kindOfChain(chain, scope);
  }

  #kindOfChain({ head, links, isOptional }: Chain, scope: KnownNamesInScope): Known {
    let kind = head.kind === 'word' ? scope.get(head.text) : undefined;
    if (isGroup(head, '(')) kind = this.kindOf(head.items, scope);
    let rest = links;
    if (kind === 'columns' && links.length > 0) {
      if (links[0]!.args) return undefined;
      kind = links[0]!.name === undefined ? 'lookup' : 'expression';
      rest = links.slice(1);
    } else if (kind === undefined) {
      if (isOptional) return undefined;
      const call = links.findIndex(({ args }) => args);
      // A bundler calls an import as `(0, module.col)(…)`.
      const callee = { name: call > 0 ? links[call - 1]!.name : (head.items.at(-1) ?? head).text, isMethod: call > 0 };
      rest = links.slice(call + 1);
      if (call < 0 || !this.#isOurCall(callee, links[call]!.args!, rest.at(-2)?.name, scope)) return undefined;
      kind = 'expression';
    }
    const areMethods = rest.every(({ name, args }, index) => (index % 2 ? args : name && !OTHER_METHODS.has(name)));
    if (!areMethods || rest.length % 2 === 1) return undefined;
    if (kind === 'columns' || rest.length === 0) return kind;
    return isOptional ? 'lookup' : 'expression';
  }

  /** `method` is the last that is called on the result. */
  #isOurCall(
    { name: callee = '', isMethod }: Callee,
    args: Tokens,
    method: string | undefined,
    scope: KnownNamesInScope,
  ): boolean {
    const { conditions, names } = this.#built;
    const endsInCondition = method !== undefined && conditions.has(method);
    const name = args.length === 0 ? '' : onlyString(args);
    const wasBuilt = name !== undefined && names.has(name);
    if (WITHOUT_OPERANDS.has(callee)) return endsInCondition ? names.size > 0 : wasBuilt && callee === 'col';
    if (wasBuilt && endsInCondition && !isMethod && !this.#hasNames) return true;

    const operands = splitAt(args, ',').filter((operand) => operand.length > 0);
    const ours = operands.filter((operand) => this.kindOf(operand, scope) === 'expression');
    // A function of the caller's could make a string of an expression, which has `startsWith` too.
    if (ours.length > 0 && (WITH_OPERANDS.has(callee) || (endsInCondition && !(method in String.prototype))))
      return true;
    const combines = ours.length > 1 && operands.every((operand) => conditions.has(lastMethodOf(operand) ?? ''));
    return combines && (conditions.has('and') || conditions.has('or'));
  }
}
