import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import { choosesRow, equalityOf, gatherBy, isOfPairs, keyOfAll, operandsOf } from '../../plan/bound/aggregates.js';
import type { BoundAggregate, BoundExpression } from '../../plan/bound/plan.js';
import type { Column } from '../column/column.js';
import type { EvalContext } from '../expression/eval-context.js';
import type { Accumulator } from './accumulator.js';
import { ChosenRow } from './chosen-row.js';
import { createAccumulator, functionOf, inputOf } from './functions.js';
import { CoMoments, correlation, readPairs, sampleVariance } from './moments.js';
import { PivotCells } from './pivot-cells.js';

/** An accumulator, and how it gets its input from a batch. */
interface Part {
  readonly accumulator: Accumulator;
  /** What `read` evaluates. */
  readonly operands: readonly BoundExpression[];
  read(arena: Arena, evaluation: EvalContext): Column;
}

/** Some aggregates that are computed together, from the states of the parts at `positions`. */
interface Finisher {
  readonly aggregates: readonly BoundAggregate[];
  readonly positions: readonly number[];
  finish(arena: Arena, states: readonly Column[]): readonly Column[];
}

/** The accumulators that some aggregates need between them, and how their results are computed. */
export interface AggregateLayout {
  readonly parts: readonly Part[];
  readonly finishers: readonly Finisher[];
}

export function layOut(account: Account, aggregates: readonly BoundAggregate[]): AggregateLayout {
  const parts: Part[] = [];
  const known = new Map<string, number>();

  function pivot(alike: readonly BoundAggregate[]): Finisher {
    const accumulator = new PivotCells(account, alike);
    parts.push({ accumulator, operands: accumulator.operands, read: (_, evaluation) => accumulator.read(evaluation) });
    const finish: Finisher['finish'] = (arena, [state]) => accumulator.finish(arena, state!);
    return { aggregates: alike, positions: [parts.length - 1], finish };
  }

  function choose(alike: readonly BoundAggregate[]): Finisher {
    const values = alike.map(({ input }) => input!);
    const accumulator = new ChosenRow(account, alike[0]!, values);
    const operands = alike.flatMap(operandsOf);
    parts.push({ accumulator, operands, read: (arena, evaluation) => accumulator.read(arena, evaluation) });
    return { aggregates: alike, positions: [parts.length - 1], finish: (_, [state]) => state!.children.slice(1) };
  }

  function pair(alike: readonly BoundAggregate[]): Finisher {
    const [first] = alike as [BoundAggregate];
    const read: Part['read'] = (arena, evaluation) => readPairs(arena, evaluation, first);
    parts.push({ accumulator: new CoMoments(account), operands: operandsOf(first), read });
    function finish(arena: Arena, [state]: readonly Column[]): Column[] {
      const [counts, products, , , xSquares, ySquares] = state!.children;
      return alike.map(({ fn }) =>
        fn === 'corr'
          ? correlation(arena, counts!, products!, xSquares!, ySquares!)
          : sampleVariance(arena, counts!, products!),
      );
    }
    return { aggregates: alike, positions: [parts.length - 1], finish };
  }

  function reduce(aggregate: BoundAggregate): Finisher {
    const { parts: needed, finish } = functionOf(aggregate);
    const positions = needed.map((part) => {
      const input = inputOf(part, aggregate);
      const key = part + keyOfAll(input);
      if (!known.has(key)) {
        known.set(key, parts.length);
        parts.push({
          accumulator: createAccumulator(account, part, input),
          operands: input ? [input] : [],
          read: (_, evaluation) => (input && evaluation.evaluate(input))!,
        });
      }
      return known.get(key)!;
    });
    const { input, type, fraction } = aggregate;
    return {
      aggregates: [aggregate],
      positions,
      finish: (arena, states) => [finish(arena, states, input!, type, fraction)],
    };
  }

  const cells = aggregates.filter(({ sole }) => sole);
  const chosen = aggregates.filter((aggregate) => choosesRow(aggregate) && !aggregate.sole);
  const finishers = [
    ...gatherBy(cells, ({ where }) => keyOfAll(equalityOf(where!)!.subject)).map(pivot),
    ...gatherBy(chosen, ({ fn, by, where }) => fn + keyOfAll(by, where)).map(choose),
    ...gatherBy(aggregates.filter(isOfPairs), ({ input, by, where }) => keyOfAll(input, by, where)).map(pair),
    ...aggregates.filter((aggregate) => !choosesRow(aggregate) && !isOfPairs(aggregate)).map(reduce),
  ];
  return { parts, finishers };
}
