import { SpillwayError } from '../../errors/spillway-error.js';
import { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import type { Calculator } from '../../plan/rules/fold-calls.js';
import { scalarAt } from '../column/scalars.js';
import { Evaluator } from './evaluator.js';

/** A value that needs more than this to compute is too large for a plan, which goes to every thread. */
const MOST_BYTES = 256 * 1024;

/** Computes single values for the planner, with memory from `parent`. */
export function calculator(parent: Account): Calculator {
  return (expression) => {
    const account = Account.open(parent.allocator, MOST_BYTES, parent);
    try {
      using arena = new Arena(account);
      using evaluator = new Evaluator(account, []);
      const column = evaluator.over(arena, { length: 1, columns: [] }).evaluate(expression);
      return scalarAt(arena.heap, column, expression.type, 0);
    } catch (error) {
      if (error instanceof SpillwayError) return undefined;
      throw error;
    } finally {
      account.close();
    }
  };
}
