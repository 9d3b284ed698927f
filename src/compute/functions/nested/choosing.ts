import type { Address } from '../../../memory/heap.js';
import { isNested } from '../../../types/data-type.js';
import { both, either, except, invert } from '../../column/bitmap.js';
import { type Column, withValidity } from '../../column/column.js';
import type { Datum } from '../../column/operand.js';
import { choose } from '../../elementwise/choose.js';
import { compare } from '../../elementwise/compare.js';
import { comparable } from '../../keys/sort-keys.js';
import type { Implementation, Invocation } from '../implementation.js';
import { datumOf } from './datum.js';

/** The rows in which neither value is null and the comparison holds. Both have the type of the call's result. */
function holds({ arena, node, length }: Invocation, how: 'eq' | 'lt' | 'gt', left: Datum, right: Datum): Address {
  const flat = (datum: Datum): Datum => (isNested(node.type) ? comparable(arena, datum, node.type) : datum);
  const { values, validity } = compare(arena, how, flat(left), flat(right), length);
  return both(arena, values, validity, length);
}

/** The first of the arguments that no other is `gt` or `lt`, nulls aside. */
export function extreme(how: 'lt' | 'gt'): Implementation {
  return (invocation) => {
    const { arena, args, length } = invocation;
    let best = datumOf(invocation, 0);
    for (let position = 1; position < args.length; position++) {
      const next = datumOf(invocation, position);
      const isBetter = holds(invocation, how, next, best);
      const isTaken = best.validity ? either(arena, isBetter, invert(arena, best.validity, length), length) : isBetter;
      best = choose(arena, isTaken, next, best, length);
    }
    return best;
  };
}

export function nullIf(invocation: Invocation): Column {
  const { arena, args, length } = invocation;
  const isEqual = holds(invocation, 'eq', args[0], datumOf(invocation, 1));
  return withValidity(args[0], except(arena, args[0].validity, isEqual, length));
}
