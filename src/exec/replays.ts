// A shared step beneath a callback or a subquery is a subplan, which its uses scan as they would a source.

import { pickColumns } from '../compute/cast/pick-columns.js';
import type { Batch, Batches } from '../compute/column/column.js';
import type { Context } from '../compute/context.js';
import type { Arena } from '../memory/arena.js';
import { reshape } from '../ops/reshape.js';
import type { BoundPlan, BoundStep } from '../plan/bound/plan.js';
import type { Schema } from '../types/data-type.js';
import type { OperatorChain } from './executor/operator-chain.js';
import type { Pacing } from './executor/pacing.js';
import { Tee, usesBeneath } from './executor/tee.js';
import { inputsOfNode, nodeFinder, type PhysicalNode, type PhysicalPlan } from './physical/plan.js';
import type { Run } from './run/run.js';
import type { OpenSource } from './sources/source.js';

type PlanSubplan = (bound: BoundPlan) => Promise<{ chain(): OperatorChain }>;

/** The shared subplans of one run. With `pacing` their rows stream to their uses, and otherwise are materialized first. */
export class Replays {
  readonly #run: Run;
  readonly #pacing: Pacing | undefined;
  /** By the ids of their sources. */
  readonly #tees = new Map<number, Tee>();

  constructor(run: Run, pacing: Pacing | undefined) {
    this.#run = run;
    this.#pacing = pacing;
  }

  /** A shared step as the source with this id. `schema` also has the columns that no use needs. */
  async open(id: number, schema: Schema, step: BoundStep<'shared'>, plan: PlanSubplan): Promise<OpenSource> {
    const read = await this.#reader(id, step, plan);
    return {
      label: 'Replay',
      schema,
      scan({ id: use, fields }) {
        const pick = (arena: Arena, batch: Batch): Batch => pickColumns(arena, batch, step.schema, fields);
        return { batches: (context) => reshape(read(use, context), context, pick) };
      },
    };
  }

  /** Call it once the whole run is planned. */
  findUses(plan: PhysicalPlan): void {
    if (this.#tees.size === 0) return;
    const find = nodeFinder(plan);
    const inputsOf = (node: PhysicalNode): PhysicalNode[] => inputsOfNode(node).map(find);
    const uses = usesBeneath(inputsOf(find(plan.root)), inputsOf, (node) =>
      node.op === 'scan' ? node.source : undefined,
    );
    for (const [source, tee] of this.#tees) tee.expect(uses.get(source) ?? new Map());
  }

  async #reader(
    id: number,
    step: BoundStep<'shared'>,
    plan: PlanSubplan,
  ): Promise<(use: number, context: Context) => Batches> {
    if (this.#pacing) {
      const tee = new Tee(this.#run, id, (await plan(step.input)).chain, this.#pacing);
      this.#tees.set(id, tee);
      return (use, context) => tee.read(use, context);
    }
    const planned = await plan(step);
    // The one chain materializes the rows as it first starts, and replays them each time.
    let chain: OperatorChain | undefined;
    return () => {
      chain ??= planned.chain();
      return chain.start();
    };
  }
}
