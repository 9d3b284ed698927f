// Some subplans give so few rows that these become a part of the plan above them: the value of a `scalar`, and the
// values that a pivot finds. They run to their end while that plan is still being bound.

import type { Batch } from '../compute/column/column.js';
import { scalarAt } from '../compute/column/scalars.js';
import { calculator } from '../compute/expression/calculator.js';
import { pack } from '../compute/spill/pack.js';
import { quote, SpillwayError } from '../errors/spillway-error.js';
import { Arena } from '../memory/arena.js';
import type { SubqueryRunner } from '../plan/binder/columns/callbacks.js';
import type { Demand } from '../plan/binder/columns/demand.js';
import { constant } from '../plan/bound/expressions.js';
import type { BoundCall, BoundExpression, BoundPlan } from '../plan/bound/plan.js';
import type { Scalar } from '../plan/literals/scalars.js';
import { fillScalars } from '../plan/rules/fill-scalars.js';
import { isNestedOrVariant, type Schema } from '../types/data-type.js';
import type { OperatorChain } from './executor/operator-chain.js';
import { NO_NODE } from './metrics/run-metrics.js';
import type { PhysicalPlan, ScalarSubplan } from './physical/plan.js';
import type { Run } from './run/run.js';

/** A subplan that is ready to run. */
interface Subplan {
  /** Set if it is to be explained with the plan above it. */
  readonly plan?: PhysicalPlan;
  readonly schema: Schema;
  chain(): OperatorChain;
}

/** Gives what is to stand in the place of a call of `scalar`. */
type ScalarValue = (call: BoundCall) => BoundExpression;

/** The subqueries of one run. */
export class Subqueries implements SubqueryRunner {
  readonly scalars: ScalarSubplan[] = [];
  readonly #run: Run;
  readonly #inspecting: boolean;
  readonly #plan: (bound: BoundPlan) => Promise<Subplan>;
  readonly #values = new Map<Scalar, ScalarValue>();
  #count = 0;

  /** With `inspecting`, a scalar is computed only if a schema depends on it. */
  constructor(run: Run, inspecting: boolean, plan: (bound: BoundPlan) => Promise<Subplan>) {
    this.#run = run;
    this.#inspecting = inspecting;
    this.#plan = plan;
  }

  async scalar(bound: BoundPlan, { inSubplan }: Demand): Promise<string> {
    const subplan = await this.#plan(bound);
    const name = `$${++this.#count}`;
    if (subplan.plan) this.scalars.push({ name, root: subplan.plan.root });
    if (!this.#inspecting || inSubplan === 'sampled') this.#values.set(name, await this.#onlyValue(subplan));
    return name;
  }

  async rows(bound: BoundPlan): Promise<Scalar[][]> {
    const { schema, chain } = await this.#plan(bound);
    const { heap } = this.#run.allocator;
    const rows: Scalar[][] = [];
    for await (const { length, columns } of chain().start()) {
      for (let row = 0; row < length; row++)
        rows.push(columns.map((column, position) => scalarAt(heap, column, schema[position]!.type, row)));
    }
    return rows;
  }

  /** The plan with the values of the scalars that have been computed. */
  fill(plan: BoundPlan): BoundPlan {
    if (this.#values.size === 0) return plan;
    const valueFor = (call: BoundCall): BoundExpression | undefined => {
      const [name] = call.args;
      return name?.op === 'literal' ? this.#values.get(name.value)?.(call) : undefined;
    };
    return fillScalars(plan, valueFor, calculator(this.#run.budget.account));
  }

  async #onlyValue({ schema, chain }: Subplan): Promise<ScalarValue> {
    let value: ScalarValue = ({ type }) => constant(null, type);
    let rows = 0;
    for await (const batch of chain().start()) {
      rows += batch.length;
      if (rows > 1) throw severalRows(schema);
      const type = schema[0]?.type;
      if (!type || type.kind === 'null') continue;
      if (isNestedOrVariant(type) || type.kind === 'interval') value = this.#stored(batch);
      else {
        const literal = constant(scalarAt(this.#run.allocator.heap, batch.columns[0]!, type, 0), type);
        value = () => literal;
      }
    }
    return value;
  }

  /** Keeps a value that no literal can hold in the heap, until the run closes. */
  #stored(batch: Batch): ScalarValue {
    const run = this.#run;
    const { account } = run.context(run.metrics.add(NO_NODE, 'scalar'));
    const memory = new Arena(account);
    run.defer(() => memory.free());
    const { block, size } = pack(memory, batch, memory);
    run.memory.reservedBytes += account.used;
    return (call) => ({ ...call, options: { block, blockBytes: size } });
  }
}

function severalRows([field]: Schema): SpillwayError {
  const column = field ? ` of ${quote(field.name)}` : '';
  return new SpillwayError(
    'INVALID_VALUE',
    `scalar() needs a pipeline of at most one row, but found several values${column}. ` +
      'Aggregate them with agg(), keep one with limit(1), or test for any of them with isIn().',
  );
}
