import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import { choosesRow, gatherBy, keyOfAll } from '../../plan/bound/aggregates.js';
import type { BoundAggregate } from '../../plan/bound/plan.js';
import type { Column } from '../column/column.js';
import type { EvalContext } from '../expression/eval-context.js';
import type { Accumulator } from './accumulator.js';
import { ChosenRow } from './chosen-row.js';
import { createAccumulator, functionOf } from './functions.js';

/** Computes an aggregate from the exported states of all parts. */
type Result = (arena: Arena, states: readonly Column[]) => Column;

/** The accumulators that some aggregates need between them, each with its input, and the result of each aggregate. */
export interface AggregateLayout {
  readonly parts: readonly { readonly accumulator: Accumulator; read(arena: Arena, evaluation: EvalContext): Column }[];
  readonly results: readonly Result[];
}

export function layOut(account: Account, aggregates: readonly BoundAggregate[]): AggregateLayout {
  const parts: AggregateLayout['parts'][number][] = [];
  const chosen = new Map<BoundAggregate, Result>();
  for (const alike of gatherBy(aggregates.filter(choosesRow), ({ fn, by, where }) => fn + keyOfAll(by, where))) {
    const values = alike.map(({ input }) => input!);
    const accumulator = new ChosenRow(account, alike[0]!, values);
    const position = parts.push({ accumulator, read: (arena, evaluation) => accumulator.read(arena, evaluation) }) - 1;
    for (const [index, aggregate] of alike.entries())
      chosen.set(aggregate, (_, states) => states[position]!.children[1 + index]!);
  }

  const known = new Map<string, number>();
  function reduce(aggregate: BoundAggregate): Result {
    const { parts: needed, finish } = functionOf(aggregate);
    const positions = needed.map((part) => {
      const input = part === 'rows' ? undefined : aggregate.input;
      const key = part + keyOfAll(input);
      if (!known.has(key)) {
        known.set(key, parts.length);
        const accumulator = createAccumulator(account, part, input);
        parts.push({ accumulator, read: (_, evaluation) => (input && evaluation.evaluate(input))! });
      }
      return known.get(key)!;
    });
    return (arena, states) => {
      const own = positions.map((position) => states[position]!);
      return finish(arena, own, aggregate.input!, aggregate.type);
    };
  }

  return { parts, results: aggregates.map((aggregate) => chosen.get(aggregate) ?? reduce(aggregate)) };
}
