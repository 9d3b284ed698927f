import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import { countBits, selectBits } from '../column/bitmap.js';
import type { Column, Selection } from '../column/column.js';
import { take, takeRows } from '../column/take.js';
import type { Context } from '../context.js';
import type { EvalContext } from './eval-context.js';
import type { Evaluator } from './evaluator.js';
import { slicerOf } from './slicer.js';

/** Once no more than this part of the rows is alive, picking them out costs less than going on with them all. */
const FEW = 0.3;

/** The rows of a batch that have passed its filters so far. Columns are made on demand, and only for live rows. */
export class RowSelection {
  count: number;
  /** The rows in play, unless that is all of them. After `narrow` they are exactly the rows that passed. */
  selection: Selection | undefined;
  readonly #arena: Arena;
  readonly #evaluator: Evaluator;
  readonly #make: (position: number, selection: Selection | undefined) => Column;
  /** Each column, and how many of the narrowings it has been through. */
  readonly #columns: ({ column: Column; narrowings: number } | undefined)[] = [];
  readonly #narrowings: Selection[] = [];
  #inPlay: number;
  #live: Address = 0;
  #evaluation: EvalContext | undefined;

  constructor(
    arena: Arena,
    evaluator: Evaluator,
    length: number,
    make: (position: number, selection: Selection | undefined) => Column,
  ) {
    this.count = this.#inPlay = length;
    this.#arena = arena;
    this.#evaluator = evaluator;
    this.#make = make;
  }

  has(position: number): boolean {
    return this.#columns[position] !== undefined;
  }

  /** A column at the rows in play. */
  column(position: number): Column {
    const narrowings = this.#narrowings.length;
    const known = this.#columns[position] ?? { column: this.#make(position, this.selection), narrowings };
    while (known.narrowings < narrowings)
      known.column = take(this.#arena, known.column, this.#narrowings[known.narrowings++]!);
    this.#columns[position] = known;
    return known.column;
  }

  /** `needs` holds the places of the condition's columns. */
  async filter(condition: BoundExpression, needs: readonly number[], context: Context): Promise<void> {
    const isFew = this.count <= FEW * this.#inPlay;
    if (isFew && (slicerOf(condition).readsBytes || needs.some((position) => !this.has(position)))) this.narrow();
    this.#evaluation ??= this.#evaluator.overLazy(this.#arena, this.#inPlay, (position) => this.column(position));
    this.keep(await this.#evaluation.testWithPauses(condition, this.#live, context));
  }

  /** Says which of the rows in play have passed. */
  keep(live: Address): void {
    this.#live = live;
    this.count = countBits(this.#arena, live, this.#inPlay);
  }

  /** Takes the rows that have failed out of play. */
  narrow(): void {
    if (this.count === this.#inPlay) return;
    const kept = selectBits(this.#arena, this.#live, this.#inPlay);
    this.selection = this.selection ? takeRows(this.#arena, this.selection, kept) : kept;
    this.#narrowings.push(kept);
    this.#inPlay = kept.count;
    this.#live = 0;
    this.#evaluation = undefined;
  }
}
