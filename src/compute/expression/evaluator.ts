import type { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import { Freeable } from '../../memory/freeable.js';
import { canFail, expressionKey } from '../../plan/bound/expressions.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import type { Schema } from '../../types/data-type.js';
import type { Batch, Column } from '../column/column.js';
import { constantOf } from '../column/operand.js';
import { KeyBitmapTest } from '../keys/key-bitmap.js';
import { DictionaryResults, subjectsOf } from './dictionary-results.js';
import { EvalContext, type Position, type Prepared } from './eval-context.js';
import { labelsOf } from './labels.js';
import { valueSetOf } from './value-set.js';

/** Each constant takes a block, so those of a very large expression are made again for each batch. */
const KEPT_CONSTANTS = 1024;

/** Evaluates expressions over the batches of one schema, and keeps what is the same for all of them. */
export class Evaluator extends Freeable {
  readonly #positions: Map<string, number>;
  readonly #constants: Arena;
  readonly #byKey = new Map<string, Prepared>();
  readonly #byNode = new Map<BoundExpression, Prepared>();
  readonly #dictionaryResults = { bytes: 0 };
  #constantCount = 0;

  constructor(account: Account, schema: Schema) {
    super();
    this.#positions = new Map(schema.map(({ name }, position) => [name, position]));
    this.#constants = new Arena(account);
  }

  /** Starts on a batch, whose first row is at `position` in the step's input. Results live in `arena`. */
  over(arena: Arena, batch: Batch, position?: Position): EvalContext {
    return this.overLazy(arena, batch.length, (index) => batch.columns[index]!, position);
  }

  /** As `over`, for a batch whose columns are only made when asked for. */
  overLazy(arena: Arena, length: number, columnAt: (index: number) => Column, position?: Position): EvalContext {
    return new EvalContext(
      arena,
      length,
      (name) => columnAt(this.#positions.get(name)!),
      (node) => this.#prepare(arena, node),
      position,
    );
  }

  free(): void {
    for (const { set, byEntry } of this.#byKey.values()) {
      set?.free();
      for (const results of byEntry) results.free();
    }
    this.#constants.free();
  }

  /** Equal expressions get the same object, which is how an evaluation context computes them only once. */
  #prepare(scratch: Arena, node: BoundExpression): Prepared {
    let prepared = this.#byNode.get(node);
    if (prepared) return prepared;
    const key = expressionKey(node);
    prepared = this.#byKey.get(key) ?? {
      canFail: canFail(node),
      byEntry: subjectsOf(node).map(
        (subject) => new DictionaryResults(this.#constants.account, node, subject, this.#dictionaryResults),
      ),
      labels:
        node.op === 'when' && this.#constantCount++ < KEPT_CONSTANTS ? labelsOf(this.#constants, node) : undefined,
      set: node.op === 'isIn' ? valueSetOf(scratch, node.args[0].type, node.values) : undefined,
      bitmap: node.op === 'mayJoin' ? new KeyBitmapTest(node.keys!.bitmap) : undefined,
      constant:
        node.op === 'literal' && typeof node.value === 'string' && this.#constantCount++ < KEPT_CONSTANTS
          ? constantOf(this.#constants, node.type, node.value)
          : undefined,
    };
    this.#byKey.set(key, prepared);
    this.#byNode.set(node, prepared);
    return prepared;
  }
}
