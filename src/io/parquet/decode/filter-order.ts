import { argumentsOf, canFail, columnsOf } from '../../../plan/bound/expressions.js';
import type { BoundExpression } from '../../../plan/bound/plan.js';

/** The cost of a filter for each row, by the parts that it has. */
const COST = { column: 1, textColumn: 2, call: 8 };
/** The order is revised after the first batch, and then once in this many. */
const BATCHES_PER_REVISION = 8;

/** Neighbouring filters on the same columns, such as the two ends of a range. They stay together. */
interface Unit {
  readonly indices: number[];
  /** A unit moves only among those with the same number. */
  readonly section: number;
  cost: number;
  tested: number;
  dropped: number;
}

/**
 * The order in which one driver applies a scan's filters: first those that have dropped the most rows for their cost.
 * No filter moves past one that can fail, so such a filter sees the same rows in any order.
 */
export class FilterOrder {
  #indices: readonly number[];
  readonly #units: Unit[] = [];
  readonly #unitOf: Unit[] = [];
  #batches = 0;

  constructor(filters: readonly BoundExpression[]) {
    this.#indices = filters.map((_, index) => index);
    let [section, lastColumns, lastFails] = [0, '', false];
    for (const [index, filter] of filters.entries()) {
      const [columns, fails] = [JSON.stringify([...columnsOf(filter)]), canFail(filter)];
      if (fails || lastFails) section++;
      if (fails || lastFails || columns !== lastColumns)
        this.#units.push({ indices: [], section, cost: 0, tested: 0, dropped: 0 });
      const unit = this.#units.at(-1)!;
      unit.indices.push(index);
      unit.cost = Math.max(unit.cost, costOf(filter));
      this.#unitOf.push(unit);
      [lastColumns, lastFails] = [columns, fails];
    }
  }

  /** The places of the filters, in the order for the next batch. */
  next(): readonly number[] {
    if (this.#units.length > 1 && this.#batches++ % BATCHES_PER_REVISION === 1) this.#revise();
    return this.#indices;
  }

  /** Notes how many rows were alive before a filter and after it. */
  note(index: number, before: number, after: number): void {
    const unit = this.#unitOf[index]!;
    if (unit.indices[0] === index) unit.tested += before;
    unit.dropped += before - after;
  }

  /** Goes back to the written order for good. Returns whether the order was another. */
  restore(): boolean {
    const hasMoved = this.#indices.some((index, place) => index !== place);
    this.#indices = this.#indices.map((_, place) => place);
    this.#units.length = 0;
    return hasMoved;
  }

  #revise(): void {
    this.#units.sort((first, second) => first.section - second.section || gainOf(second) - gainOf(first));
    this.#indices = this.#units.flatMap(({ indices }) => indices);
    // Recent batches count most, since what a filter drops may change along a file.
    for (const unit of this.#units) {
      unit.tested /= 2;
      unit.dropped /= 2;
    }
  }
}

function gainOf({ dropped, tested, cost }: Unit): number {
  return dropped / (tested * cost || 1);
}

function costOf(node: BoundExpression): number {
  if (node.op === 'column') return node.type.kind === 'string' ? COST.textColumn : COST.column;
  return argumentsOf(node).reduce((sum, argument) => sum + costOf(argument), node.op === 'call' ? COST.call : 0);
}
