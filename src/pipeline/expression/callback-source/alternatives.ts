// An `||` between conditions on a name that the source does not define, such as a variable from outside the callback or
// the parameter of a function inside it.
import { type CallbackTrace, chainEnd, lastMethodOf } from './operands.js';
import { allTokens, innerFunctionAt, isGroup, splitAt, type Tokens, unwrapped } from './tokens.js';

/**
 * Whether the callback, or a function inside it, returns something like `qty.eq(1) || qty.eq(2)`. The callback has
 * built a condition by that method, which it calls nowhere else.
 */
export function returnsAlternatives(body: Tokens, { conditions }: CallbackTrace): boolean {
  const tokens = [...allTokens(body)];
  function returnsThem(functionBody: Tokens): boolean {
    return resultsOf(functionBody).some((result) => {
      const alternatives = splitAt(unwrapped(result), '||').map(unwrapped);
      const methods = alternatives.map((part) => (chainEnd(part, 0) === part.length ? lastMethodOf(part) : undefined));
      const [first] = methods;
      if (alternatives.length < 2 || first === undefined || !conditions.has(first)) return false;
      // Only the callback itself is known to have returned an expression. A function inside it may be testing strings.
      if (methods.includes(undefined) || (functionBody !== body && first in String.prototype)) return false;
      const calls = tokens.filter(([{ kind, text }]) => kind === 'word' && text === first);
      const receivers = alternatives.filter((_, index) => methods[index] === first).map(receiverOf);
      // With two receivers, the first could be a string or a big number, and the second have built the condition.
      return calls.length === receivers.length && new Set(receivers).size === 1;
    });
  }
  const inner = tokens.flatMap(([, index, level]) => innerFunctionAt(level, index) ?? []);
  return returnsThem(body) || inner.some((found) => returnsThem(found.body));
}

function resultsOf(body: Tokens): Tokens[] {
  const [block] = body;
  if (!isGroup(block, '{')) return [body];
  return splitAt(block.items, ';').flatMap((statement) => splitAt(statement, 'return').slice(1));
}

function receiverOf(chain: Tokens): string {
  return JSON.stringify(chain.slice(0, -3));
}
