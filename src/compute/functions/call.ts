import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import type { BoundCall } from '../../plan/bound/plan.js';
import { both, selectRange } from '../column/bitmap.js';
import { type Column, holdColumn, makeEncoded, makeList, offsetSpan } from '../column/column.js';
import { type Checked, repeatScalar } from '../column/operand.js';
import { takeByCodes } from '../column/take.js';
import { growthOf, resultBytes } from './growth.js';
import type { Invocation } from './implementation.js';
import { IMPLEMENTATIONS } from './implementations.js';

/** Batches can be cut to fit the budget and a dictionary cannot, so its results must be small or near its own size. */
const KEPT = { bytes: 256 * 1024, timesDictionary: 5 };

/** One call, over batch after batch. If its only varying argument has a dictionary, it runs once for each entry. */
export class CallEvaluator extends Composite {
  readonly #node: BoundCall;
  /** The position of the one argument that is not a literal with a value, or -1. */
  readonly #subject: number;
  readonly #kept: Arena;
  #dictionary: Column | undefined;
  #rowsSeen = 0;
  #results: Column | undefined;

  constructor(account: Account, node: BoundCall) {
    super();
    const varying = node.args.flatMap(({ op, nullable }, position) => (op === 'literal' && !nullable ? [] : position));
    this.#node = node;
    this.#subject = varying.length === 1 ? varying[0]! : -1;
    this.#kept = this.own(new Arena(account));
  }

  /** The result for a batch of `length` rows, whose arguments are made only if they are needed. */
  over(arena: Arena, length: number, argumentAt: (position: number) => Column): Checked {
    const subject = this.#subject < 0 ? undefined : argumentAt(this.#subject);
    // A function that makes something of null has no entry to keep that in.
    const results = subject?.dictionary && (this.#node.nullable || subject.validity === 0) && this.#resultsFor(subject);
    if (!results) {
      const args = this.#node.args.map((_, position) => (position === this.#subject ? subject! : argumentAt(position)));
      return this.#compute(arena, args, length);
    }
    return { column: takeByCodes(arena, holdColumn(arena, results), subject), failed: 0 };
  }

  /** The result for each entry of a column's dictionary, once as many rows have used it as it has entries. */
  #resultsFor(column: Column): Column | undefined {
    const kept = this.#kept;
    const entries = column.dictionary!;
    if (entries !== this.#dictionary) {
      kept.free();
      [this.#dictionary, this.#rowsSeen, this.#results] = [entries, 0, undefined];
    }
    this.#rowsSeen += column.length;
    if (this.#results || this.#rowsSeen < entries.length || !this.#canKeep(entries)) return this.#results;
    const args = this.#node.args.map((argument) =>
      argument.op === 'literal' ? repeatScalar(kept, argument.type, argument.value, entries.length) : entries,
    );
    const results = this.#compute(kept, args, entries.length).column;
    this.#results = results.storage === StorageType.List ? encodeItems(kept, results) : results;
    return this.#results;
  }

  #canKeep(entries: Column): boolean {
    const growth = growthOf(this.#node);
    if (!growth) return true;
    const size = offsetSpan(this.#kept.heap, entries);
    const sizes = this.#node.args.map((arg) => (arg.op === 'literal' ? resultBytes(arg, []) : size / entries.length));
    return growth(sizes) * entries.length <= KEPT.bytes + KEPT.timesDictionary * size;
  }

  #compute(arena: Arena, args: readonly Column[], length: number): Checked {
    const node = this.#node;
    const validity = args.reduce((valid, argument) => both(arena, valid, argument.validity, length), 0);
    const result = IMPLEMENTATIONS[node.fn]({ arena, node, args: args as Invocation['args'], length, validity });
    return 'column' in result ? result : { column: result, failed: 0 };
  }
}

/** The same lists of text, with codes for items, so that repeating a list does not repeat its bytes. */
function encodeItems(arena: Arena, { length, offsets, children }: Column): Column {
  const items = children[0]!;
  const codes = selectRange(arena, 0, items.length).rows;
  return makeList(length, 0, offsets, makeEncoded(items.length, 0, codes, items));
}
