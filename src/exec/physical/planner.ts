import { columnReference } from '../../plan/bound/expressions.js';
import { OTHER_SIDE } from '../../plan/bound/joins.js';
import type { BoundPlan, BoundStep } from '../../plan/bound/plan.js';
import { keyFilters, mayJoin, pushDynamicFilters } from '../../plan/rules/dynamic-filters.js';
import { SortBound } from '../../plan/statistics/sort-bound.js';
import type { NodeRef, PhysicalNode, PhysicalStep, SortBoundUse } from './plan.js';

/** Turns the bound plans of one run into physical nodes: first any subplans, and then the plan that reads them. */
export class PhysicalPlanner {
  readonly nodes: PhysicalNode[] = [];
  /** The plans that may have several uses: those of subplans, and the inputs of shared steps. */
  readonly #roots = new Map<BoundPlan, NodeRef>();
  readonly #filtersDynamically: boolean;
  #ids = 0;

  constructor(filtersDynamically: boolean) {
    this.#filtersDynamically = filtersDynamically;
  }

  /** An id for a node, a slot or an opened source. */
  newId(): number {
    return this.#ids++;
  }

  /** Adds the nodes of a plan, unless that has been done, and gives the last. It recurses into whatever is new. */
  plan(bound: BoundPlan): NodeRef {
    if (!this.#roots.has(bound)) this.#roots.set(bound, this.#add(bound));
    return this.#roots.get(bound)!;
  }

  #node(step: PhysicalStep, id = this.newId()): NodeRef {
    this.nodes.push({ ...step, id });
    return { id, schema: step.schema };
  }

  /** `bounds` are those of the sort above, for as long as its key is a column that comes straight from a scan. */
  #add(step: BoundPlan, bounds: readonly SortBoundUse[] = []): NodeRef {
    switch (step.op) {
      case 'scan':
        return this.#node({ ...step, subplan: step.subplan && this.plan(step.subplan), sortBounds: bounds });
      case 'shared':
        return this.#node({ ...step, input: this.plan(step.input) });
      case 'outputs':
      case 'union': {
        const inputs = step.inputs.map((input) => this.#add(input, boundsBelow(step, input, bounds)));
        return this.#node({ ...step, inputs });
      }
      case 'ordered join':
        return this.#node({ ...step, left: this.#add(step.left), right: this.#add(step.right) });
      case 'join':
        return this.#addJoin(step);
      case 'sort': {
        const slot = this.newId();
        const column = SortBound.of(step)?.column;
        const input = this.#add(step.input, column === undefined ? [] : [{ slot, column }]);
        return this.#node({ ...step, input }, slot);
      }
      default:
        if (step.op === 'aggregate' && !step.sorted) return this.#addAggregate(step);
        if (step.op === 'aggregate' && step.input.op === 'sort' && step.keys.length > 0)
          return this.#node({ ...step, input: this.#add({ ...step.input, hashedKeys: step.keys.length }) });
        return this.#node({ ...step, input: this.#add(step.input, boundsBelow(step, step.input, bounds)) });
    }
  }

  #addAggregate(step: BoundStep<'aggregate'>): NodeRef {
    const { keys, aggregates, estimatedBytes = 0 } = step;
    const schema = step.schema.slice(0, keys.length);
    let input = this.#add(step.input);
    if (step.phase !== 'final') input = this.#node({ op: 'partial aggregate', input, schema, keys, aggregates });
    if (step.phase === 'partial') return input;
    input = this.#node({ op: 'repartition', input, schema, keys: schema.map(columnReference), estimatedBytes });
    return this.#node({ op: 'final aggregate', input, schema: step.schema, keys, aggregates });
  }

  #addJoin(join: BoundStep<'join'>): NodeRef {
    const [build, probe] = [join.build, OTHER_SIDE[join.build]];
    const slots =
      this.#filtersDynamically && !join.isFiltered
        ? keyFilters(join).map((keys) => ({ keys, slot: this.newId() }))
        : [];
    const dynamicFilters = slots.map(({ keys, slot }) => ({ slot, keys: keys[build] }));
    const conditions = slots.map(({ keys, slot }) => mayJoin(keys[probe], slot));
    const input = this.#add(join[build]);
    const built = this.#node({ op: 'join build', input, schema: input.schema, dynamicFilters });
    const probing = this.#add(pushDynamicFilters(join[probe], conditions));
    const [left, right] = build === 'left' ? [built, probing] : [probing, built];
    return this.#node({ ...join, op: 'join probe', left, right });
  }
}

/** The bounds on a step's columns, as bounds on those of one of its inputs. */
function boundsBelow(step: BoundPlan, input: BoundPlan, bounds: readonly SortBoundUse[]): readonly SortBoundUse[] {
  if (step.op === 'filter') return bounds;
  return bounds.flatMap(({ slot, column }) => {
    const position = step.schema.findIndex(({ name }) => name === column);
    if (step.op === 'union') return [{ slot, column: input.schema[position]!.name }];
    const source = step.op === 'project' ? step.expressions[position] : undefined;
    return source?.op === 'column' ? [{ slot, column: source.name }] : [];
  });
}
