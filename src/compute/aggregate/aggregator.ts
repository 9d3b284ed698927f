import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import type { BoundAggregate, BoundExpression } from '../../plan/bound/plan.js';
import type { DataType } from '../../types/data-type.js';
import { selectRange } from '../column/bitmap.js';
import { type Batch, type Column, int32Column, storageOf } from '../column/column.js';
import { slice } from '../column/take.js';
import type { EvalContext } from '../expression/eval-context.js';
import type { GroupIds } from './accumulator.js';
import { Grouper } from './grouper.js';
import { type AggregateLayout, layOut } from './layout.js';

export interface Aggregation {
  readonly keys: readonly BoundExpression[];
  readonly aggregates: readonly BoundAggregate[];
}

/** A quantile, with the place of its values among exported columns, and that of its result among finished ones. */
interface PlacedQuantile {
  readonly aggregate: BoundAggregate;
  readonly column: number;
  readonly result: number;
}

/** Whether exported groups have the hashes of their keys as a last column. Other keys are as quick to hash again. */
export function carriesHashes(keyTypes: readonly DataType[]): boolean {
  return keyTypes.some((type) => storageOf(type) >= StorageType.Bytes);
}

/** The groups seen so far and their aggregates, in four steps: update, export, merge and finish. */
export class Aggregator extends Composite {
  /** The aggregates whose states grow with their groups. */
  readonly quantiles: readonly PlacedQuantile[];
  readonly #plan: Aggregation;
  readonly #account: Account;
  readonly #grouper: Grouper;
  readonly #layout: AggregateLayout;
  readonly #carriesHashes: boolean;

  /** With `mayRepeat`, several groups may have one key, as they can where states are merged later. */
  constructor(shared: Account, plan: Aggregation, constantHash: boolean, mayRepeat = false) {
    super();
    const account = shared.fork();
    const types = plan.keys.map(({ type }) => type);
    this.#account = account;
    this.#plan = plan;
    this.#carriesHashes = carriesHashes(types);
    this.#grouper = this.own(new Grouper(account, types, constantHash, mayRepeat));
    this.#layout = layOut(account, plan.aggregates);
    for (const { accumulator } of this.#layout.parts) this.own(accumulator);
    this.quantiles = this.#layout.finishers.flatMap(({ aggregates: [aggregate], positions: [position] }) => {
      if (aggregate!.fn !== 'quantile') return [];
      const result = types.length + plan.aggregates.indexOf(aggregate!);
      return [{ aggregate: aggregate!, column: types.length + position!, result }];
    });
  }

  /** All that `update` evaluates for each row. */
  get expressions(): BoundExpression[] {
    return [...this.#plan.keys, ...this.#layout.parts.flatMap(({ operands }) => operands)];
  }

  /** The number of columns of states. */
  get stateCount(): number {
    return this.#layout.parts.length;
  }

  /** Without keys there is one group, even when there are no rows. */
  get groupCount(): number {
    return this.#plan.keys.length === 0 ? 1 : this.#grouper.table.size;
  }

  /** Whether the keys ascend, so that later rows are unlikely to belong to the groups so far. */
  get isAscending(): boolean {
    return this.#grouper.isAscending;
  }

  /** The memory that the groups take. */
  get bytes(): number {
    return this.#account.regionBytes;
  }

  /** Makes slots for this many groups, so that the table need not grow. */
  reserve(groups: number): void {
    if (this.#plan.keys.length > 0) this.#grouper.table.reserve(groups);
  }

  update(arena: Arena, evaluation: EvalContext, length: number): void {
    const keys = this.#plan.keys.map((key) => evaluation.evaluate(key));
    const ids = keys.length === 0 ? 0 : this.#grouper.group(arena, keys, length);
    this.#update(arena, evaluation, { ids, length, count: this.groupCount });
  }

  /** Exports each row as a group of its own, without a table. There must be no groups, and `free` must follow. */
  exportRows(arena: Arena, evaluation: EvalContext, length: number): Batch {
    this.#update(arena, evaluation, { ids: selectRange(arena, 0, length).rows, length, count: length });
    const states = this.#layout.parts.map(({ accumulator }) => accumulator.export(arena, 0, length));
    const keys = this.#plan.keys.map((key) => evaluation.evaluate(key));
    if (this.#carriesHashes) states.push(int32Column(this.#grouper.table.hash(arena, keys, length), length));
    return { length, columns: [...keys, ...states] };
  }

  /** The keys of some groups, then their states, and then their hashes if they carry those. */
  export(arena: Arena, start: number, count: number): Batch {
    const { columns, hashes } = this.#grouper.table;
    const states = this.#layout.parts.map(({ accumulator }) => accumulator.export(arena, start, count));
    if (this.#carriesHashes) states.push(int32Column(hashes + 4 * start, count));
    return { length: count, columns: [...columns.map((column) => slice(arena, column, start, count)), ...states] };
  }

  /** Exported groups in as few bytes as will do for `merge`, though not for `finish`. */
  narrow(arena: Arena, { columns, length }: Batch): Batch {
    const keyCount = this.#plan.keys.length;
    const { parts } = this.#layout;
    return {
      length,
      columns: columns.map((column, at) => parts[at - keyCount]?.accumulator.narrow(arena, column) ?? column),
    };
  }

  merge(arena: Arena, { columns, length }: Batch): void {
    const keyCount = this.#plan.keys.length;
    const hashes = this.#carriesHashes ? columns.at(-1)!.values : 0;
    // Exported keys seldom repeat, so the grouper's shortcuts would not pay.
    const ids = keyCount === 0 ? 0 : this.#grouper.table.intern(arena, columns.slice(0, keyCount), length, hashes);
    const groups = { ids, length, count: this.groupCount };
    for (const [index, { accumulator }] of this.#layout.parts.entries())
      accumulator.merge(arena, groups, columns[keyCount + index]!);
  }

  /** Turns exported groups into their keys and results. */
  finish(arena: Arena, { columns, length }: Batch): Batch {
    const keyCount = this.#plan.keys.length;
    const results = new Map<BoundAggregate, Column>();
    for (const { aggregates, positions, finish } of this.#layout.finishers) {
      const states = positions.map((position) => columns[keyCount + position]!);
      for (const [index, result] of finish(arena, states).entries()) results.set(aggregates[index]!, result);
    }
    const ordered = this.#plan.aggregates.map((aggregate) => results.get(aggregate)!);
    return { length, columns: [...columns.slice(0, keyCount), ...ordered] };
  }

  #update(arena: Arena, evaluation: EvalContext, groups: GroupIds): void {
    for (const { accumulator, read } of this.#layout.parts) accumulator.update(arena, groups, read(arena, evaluation));
  }
}
