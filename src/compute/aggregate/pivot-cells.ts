import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { equalityOf } from '../../plan/bound/aggregates.js';
import { expressionKey } from '../../plan/bound/expressions.js';
import type { BoundAggregate, BoundExpression } from '../../plan/bound/plan.js';
import { concat } from '../column/builder.js';
import { type Column, makeStruct } from '../column/column.js';
import { nullColumn } from '../column/operand.js';
import { columnOfScalars } from '../column/scalars.js';
import { take, trimList } from '../column/take.js';
import type { EvalContext } from '../expression/eval-context.js';
import { findKeys, KeyTable } from '../keys/key-table.js';
import { Collector } from './collector.js';

/**
 * Computes the `sole` aggregates whose conditions compare one subject with literals. It collects each group's rows, as
 * structs of the subject and the inputs, and only its results have a place for every literal.
 */
export class PivotCells extends Collector {
  /** The subject, and then each different input. */
  readonly operands: readonly BoundExpression[];
  readonly #aggregates: readonly BoundAggregate[];
  /** The place of each aggregate's input among the operands. */
  readonly #fields: readonly number[];

  constructor(account: Account, aggregates: readonly BoundAggregate[]) {
    const inputs = new Map(aggregates.map(({ input }) => [expressionKey(input!), input!]));
    const operands = [equalityOf(aggregates[0]!.where!)!.subject, ...inputs.values()];
    const fields = operands.map(({ type }, index) => ({ name: String(index), type, nullable: true }));
    super(account, { kind: 'struct', fields });
    const keys = [...inputs.keys()];
    this.operands = operands;
    this.#aggregates = aggregates;
    this.#fields = aggregates.map(({ input }) => 1 + keys.indexOf(expressionKey(input!)));
  }

  /** The input that a batch gives. */
  read(evaluation: EvalContext): Column {
    const fields = this.operands.map((operand) => evaluation.evaluate(operand));
    return makeStruct(fields[0]!.length, 0, fields);
  }

  /** The result of each aggregate, from exported states. */
  finish(arena: Arena, states: Column): Column[] {
    const { length: count, offsets, children } = trimList(arena, states);
    const fields = children[0]!.children;
    const subjects = fields[0]!;
    const { type } = this.operands[0]!;
    const literals = this.#aggregates.map(({ where }) => equalityOf(where!)!.value);
    using table = new KeyTable(arena.account, [type]);
    const columns = table.intern(arena, [columnOfScalars(arena, type, literals)], literals.length);
    const cells = arena.filled(4 * count * table.size, 0);
    arena.kernels.locateCells(cells, findKeys(arena, table.index, [subjects], subjects.length), offsets, count);
    // A cell without a row points at the null in front.
    const values = fields.map((field, index) =>
      concat(arena, [nullColumn(arena, this.operands[index]!.type, 1), field]),
    );
    return this.#fields.map((field, index) => {
      const rows: Address = cells + 4 * count * arena.heap.u32(columns + 4 * index);
      return take(arena, values[field]!, { rows, count });
    });
  }
}
