import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import type { BoundAggregate, BoundExpression } from '../../plan/bound/plan.js';
import { ORDINAL } from '../../plan/bound/sorts.js';
import { BINARY, decimal, INT64, MAX_PRECISION } from '../../types/data-type.js';
import { both } from '../column/bitmap.js';
import { type Column, makeColumn, makeStruct, storageOf, withValidity } from '../column/column.js';
import { toStorage } from '../column/take.js';
import type { EvalContext } from '../expression/eval-context.js';
import { encodeSortKeys, keyPart } from '../keys/sort-keys.js';
import { Accumulator, type GroupIds } from './accumulator.js';
import { BestRows } from './best-rows.js';

const EARLIEST_FIRST = keyPart(INT64, false);
const WIDE_INTEGER = decimal(MAX_PRECISION, 0);

/** Whether rows are compared by a number and an ordinal, which fit one key of 128 bits. */
function hasNumberKey({ by, leastOfTies }: BoundAggregate): boolean {
  return !leastOfTies && [StorageType.I32, StorageType.I64, StorageType.F64].includes(storageOf(by!.type));
}

/**
 * Some values of one row in each group: the first, the last, or that with the least or greatest `by`. Rows are compared
 * by a key that ends in their ordinal, or with `leastOfTies` in their value, so the same one wins however they are divided
 * among threads and spills.
 *
 * Input and state alike are a struct of that key, which is null where there is no row to choose, and then the values.
 */
export class ChosenRow extends Accumulator {
  readonly #choice: BoundAggregate;
  readonly #values: readonly BoundExpression[];
  readonly #best: BestRows;

  /** `choice` is any of the aggregates that choose this row. */
  constructor(account: Account, choice: BoundAggregate, values: readonly BoundExpression[]) {
    super(account);
    this.#choice = choice;
    this.#values = values;
    const { fn, by } = choice;
    const key = by ? (hasNumberKey(choice) ? WIDE_INTEGER : BINARY) : INT64;
    const greatest = key !== BINARY && (fn === 'last' || fn === 'maxBy');
    this.#best = this.own(new BestRows(account, [key, ...values.map(({ type }) => type)], greatest));
  }

  /** The input that a batch gives. */
  read(arena: Arena, evaluation: EvalContext): Column {
    const { fn, input, by, where, leastOfTies } = this.#choice;
    let candidates = where ? evaluation.test(where) : 0;
    let keys = evaluation.evaluate(leastOfTies ? input! : ORDINAL, candidates);
    const { length } = keys;
    if (by) {
      const measure = evaluation.evaluate(by, candidates);
      candidates = both(arena, candidates, measure.validity, length);
      if (hasNumberKey(this.#choice)) {
        const { storage, values } = toStorage(arena, measure, Math.max(measure.storage, StorageType.I64));
        const ranks = arena.allocate(16 * length);
        arena.kernels.pairWithOrdinals(storage, ranks, fn === 'maxBy', values, keys.values, length);
        keys = makeColumn(StorageType.I128, length, 0, ranks);
      } else {
        const order = keyPart(by.type, false, fn === 'maxBy');
        const ties = leastOfTies ? keyPart(input!.type, true) : EARLIEST_FIRST;
        keys = encodeSortKeys(arena, [order, ties], [measure, keys], length);
      }
    }
    const values = this.#values.map((value) => evaluation.evaluate(value, candidates));
    return makeStruct(length, 0, [withValidity(keys, candidates), ...values]);
  }

  update(arena: Arena, groups: GroupIds, { children }: Column): void {
    this.#best.update(arena, groups, children);
  }

  export(arena: Arena, start: number, count: number): Column {
    const fields = Array.from({ length: 1 + this.#values.length }, (_, position) =>
      this.#best.export(arena, position, start, count),
    );
    return makeStruct(count, 0, fields);
  }
}
