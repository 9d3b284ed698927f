import { invalidPlan } from '../../../errors/messages.js';
import { FLOAT64, INTEGER, namesOf } from '../../../types/data-type.js';
import { keyOfAll } from '../../bound/aggregates.js';
import { columnReference, columnsOf, expressionKey } from '../../bound/expressions.js';
import type { BoundExpression, BoundPlan } from '../../bound/plan.js';
import { sortKeyText } from '../../bound/sorts.js';
import type { BoundWindow, WindowFrame } from '../../bound/window.js';
import { expressionsOfWindow, isRanking, type WindowResult, windowStep } from '../../bound/windows.js';
import { freshName } from '../../fresh-name.js';
import type { LogicalCall, NamedExpression } from '../../logical/plan.js';
import { requireEquality } from '../../typing/comparability.js';
import { bindComparison } from '../../typing/comparison.js';
import { bindAggregateCall, canBeNull, resultOfCall } from './bind-aggregate-call.js';
import { bindCondition, bindExpression, bindSortKeys, when } from './bind-expression.js';
import { bindFrame, holdsCurrentRow, WHOLE_PARTITION } from './bind-frame.js';
import { rowScope, type Scope } from './scope.js';

type Call = LogicalCall<'window'>;
type Keys = Pick<BoundWindow, 'partitionBy' | 'orderBy'>;

/** The scope of the columns of `derive` and `select`. It collects the distinct windows that it meets. */
export class WindowScope implements Scope {
  readonly #input: BoundPlan;
  readonly #rows: Scope;
  /** A window that uses another's result is at a later level. */
  readonly #results = new Map<string, WindowResult & { readonly level: number }>();
  readonly #takenNames: Set<string>;
  /** A window that is a whole new column takes that column's name, which often leaves nothing to project. */
  readonly #outputNames: ReadonlyMap<unknown, string>;

  constructor(input: BoundPlan, columns: readonly NamedExpression[]) {
    const inputNames = namesOf(input.schema);
    const fresh = columns.filter(({ name }) => !inputNames.has(name));
    this.#input = input;
    this.#rows = rowScope(input.schema);
    this.#takenNames = new Set([...inputNames, ...columns.map(({ name }) => name)]);
    this.#outputNames = new Map(fresh.map(({ name, expression }) => [expression, name]));
  }

  /** The input, with a column for each window that has been met. */
  get plan(): BoundPlan {
    let plan = this.#input;
    for (let level = 0; ; level++) {
      const results = [...this.#results.values()].filter((result) => result.level === level);
      if (results.length === 0) return plan;
      plan = windowStep(plan, plan.schema, results);
    }
  }

  column(name: string): BoundExpression {
    return this.#rows.column(name);
  }

  aggregate({ fn }: LogicalCall<'aggregate'>): BoundExpression {
    throw invalidPlan(
      `${fn}() is an aggregate. Compute it in agg(), and use its column in the steps after that, or give it a window with .over().`,
    );
  }

  window(call: Call): BoundExpression {
    const { fn, n, over } = call;
    const keys = this.#keysOf(call);
    const frame = bindFrame(over.frame, keys.orderBy);
    const name = this.#outputNames.get(call);
    if (isRanking(fn)) {
      const type = fn === 'percentRank' || fn === 'cumeDist' ? FLOAT64 : INTEGER;
      return this.#add({ fn, ...(n && { n }), type, ...keys, frame: WHOLE_PARTITION }, false, name);
    }
    if (fn === 'lag' || fn === 'lead') return this.#neighbour(call, keys, name);
    if (fn === 'nth') return this.#add({ ...this.#aggregateOf(call, 'first'), fn, n: n!, ...keys, frame }, true, name);
    const aggregate = this.#aggregateOf(call, fn);
    const nullable = canBeNull(aggregate, holdsCurrentRow(frame));
    return resultOfCall(call, this.#add({ ...aggregate, ...keys, frame }, nullable, name));
  }

  #keysOf({ over: { partitionBy, orderBy } }: Call): Keys {
    const partitions = partitionBy.map((key) => requireEquality('partitionBy', bindExpression(key, this)));
    return {
      partitionBy: [...new Map(partitions.map((key) => [expressionKey(key), key])).values()],
      orderBy: bindSortKeys('orderBy', orderBy, this),
    };
  }

  #aggregateOf(call: Call, fn: LogicalCall<'aggregate'>['fn']) {
    const aggregate = bindAggregateCall({ ...call, op: 'aggregate', fn }, this);
    // A frame's values are at hand anyway, so its quantile is exact.
    return { ...aggregate, fn: aggregate.fn === 'approxQuantile' ? 'quantile' : aggregate.fn };
  }

  /** Binds `lag` or `lead`. A default is for where there is no such row, and not for where that row holds null. */
  #neighbour(call: Call, keys: Keys, name: string | undefined): BoundExpression {
    const { fn, n = 1, args } = call;
    const [value, fallback] = args;
    const input = bindExpression(value!, this);
    const where = call.where && bindCondition('where()', call.where, this);
    const skips = where !== undefined && n > 0;
    const nearest = { amount: String((fn === 'lag' ? -1 : 1) * (skips ? 1 : n)) };
    const frame: WindowFrame = {
      unit: 'rows',
      start: skips && fn === 'lag' ? null : nearest,
      end: skips && fn === 'lead' ? null : nearest,
    };
    const window = { fn: fn as 'lag' | 'lead', n, input, ...(where && { where }), type: input.type, ...keys, frame };
    if (!fallback) return this.#add(window, true, name);
    const rows = this.#add({ ...this.#aggregateOf({ ...call, args: [] }, 'count'), ...keys, frame }, false);
    const exists = bindComparison('gte', rows, { kind: 'number', value: String(skips ? n : 1) });
    const result = this.#add(window, true);
    return when([exists, result, fallback.op === 'literal' ? fallback.literal : bindExpression(fallback, this)]);
  }

  #add(window: BoundWindow, nullable: boolean, outputName?: string): BoundExpression {
    const { fn, n, fraction, frame, input, by, where, partitionBy, orderBy, type } = window;
    const order = orderBy.map(sortKeyText);
    const key = JSON.stringify([fn, n, fraction, frame, keyOfAll(input, by, where), keyOfAll(...partitionBy), order]);
    if (!this.#results.has(key)) {
      const used = columnsOf(expressionsOfWindow(window));
      const earlier = [...this.#results.values()].filter(({ field }) => used.has(field.name));
      const level = Math.max(0, ...earlier.map((result) => result.level + 1));
      const field = { name: outputName ?? freshName(fn, this.#takenNames), type, nullable };
      this.#results.set(key, { window, level, field });
    }
    return columnReference(this.#results.get(key)!.field);
  }
}
