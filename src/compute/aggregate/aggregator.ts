import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import type { BoundAggregate, BoundExpression } from '../../plan/bound/plan.js';
import { selectRange } from '../column/bitmap.js';
import type { Batch, Column } from '../column/column.js';
import { slice } from '../column/take.js';
import type { EvalContext } from '../expression/eval-context.js';
import type { GroupIds } from './accumulator.js';
import { Grouper } from './grouper.js';
import { type AggregateLayout, layOut } from './layout.js';

export interface Aggregation {
  readonly keys: readonly BoundExpression[];
  readonly aggregates: readonly BoundAggregate[];
}

/** The groups seen so far and their aggregates, in four steps: update, export, merge and finish. */
export class Aggregator extends Composite {
  readonly #plan: Aggregation;
  readonly #account: Account;
  readonly #grouper: Grouper;
  readonly #layout: AggregateLayout;

  constructor(shared: Account, plan: Aggregation, constantHash: boolean) {
    super();
    const account = shared.fork();
    const types = plan.keys.map(({ type }) => type);
    this.#account = account;
    this.#plan = plan;
    this.#grouper = this.own(new Grouper(account, types, constantHash));
    this.#layout = layOut(account, plan.aggregates);
    for (const { accumulator } of this.#layout.parts) this.own(accumulator);
  }

  /** Without keys there is one group, even when there are no rows. */
  get groupCount(): number {
    return this.#plan.keys.length === 0 ? 1 : this.#grouper.table.size;
  }

  /** The memory that the groups take. */
  get bytes(): number {
    return this.#account.regionBytes;
  }

  update(arena: Arena, evaluation: EvalContext, length: number): void {
    const keys = this.#plan.keys.map((key) => evaluation.evaluate(key));
    this.#update(arena, evaluation, this.#group(arena, keys, length));
  }

  /** Exports each row as a group of its own, without hashing. There must be no groups, and `free` must follow. */
  exportRows(arena: Arena, evaluation: EvalContext, length: number): Batch {
    this.#update(arena, evaluation, { ids: selectRange(arena, 0, length).rows, length, count: length });
    const states = this.#layout.parts.map(({ accumulator }) => accumulator.export(arena, 0, length));
    return { length, columns: [...this.#plan.keys.map((key) => evaluation.evaluate(key)), ...states] };
  }

  /** The keys of some groups, then their states. */
  export(arena: Arena, start: number, count: number): Batch {
    const keys = this.#grouper.table.columns.map((column) => slice(arena, column, start, count));
    return {
      length: count,
      columns: [...keys, ...this.#layout.parts.map(({ accumulator }) => accumulator.export(arena, start, count))],
    };
  }

  merge(arena: Arena, { columns, length }: Batch): void {
    const keyCount = this.#plan.keys.length;
    const groups = this.#group(arena, columns.slice(0, keyCount), length);
    for (const [index, { accumulator }] of this.#layout.parts.entries())
      accumulator.merge(arena, groups, columns[keyCount + index]!);
  }

  /** Turns exported groups into their keys and results. */
  finish(arena: Arena, { columns, length }: Batch): Batch {
    const keyCount = this.#plan.keys.length;
    const states = columns.slice(keyCount);
    const results = this.#layout.results.map((result) => result(arena, states));
    return { length, columns: [...columns.slice(0, keyCount), ...results] };
  }

  #update(arena: Arena, evaluation: EvalContext, groups: GroupIds): void {
    for (const { accumulator, read } of this.#layout.parts) accumulator.update(arena, groups, read(arena, evaluation));
  }

  #group(arena: Arena, keys: readonly Column[], length: number): GroupIds {
    const ids = keys.length === 0 ? 0 : this.#grouper.group(arena, keys, length);
    return { ids, length, count: this.groupCount };
  }
}
