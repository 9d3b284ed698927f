import type { BoundPlan } from '../../plan/bound/plan.js';
import { type Box, draw } from '../../plan/explain/draw.js';
import { describe } from '../../plan/nodes/definitions.js';
import { isDynamic } from '../../plan/rules/dynamic-filters.js';
import { inputsOfNode, nodeFinder, type PhysicalNode, type PhysicalPlan } from './plan.js';

/** Lines that say what some nodes did, which are shown as one step. It is undefined if they never started. */
export type Analysis = (nodes: readonly PhysicalNode[]) => readonly string[] | undefined;

/** The nodes that are shown as a part of the one that they feed. */
const PHASES: ReadonlySet<PhysicalNode['op']> = new Set(['partial aggregate', 'repartition', 'join build']);

/**
 * A plan as people read it. Dynamic filters show only in an analysis, where they have been filled.
 *
 * @example
 * explain(plan, 'text');
 * // Limit 10
 * // └─ Scan "sales.parquet"
 * //      columns: region, price
 * //      filter: qty > 5
 * //      limit: 10
 */
export function explain(plan: PhysicalPlan, format: 'text' | 'mermaid', analysis?: Analysis): string {
  const find = nodeFinder(plan);
  const phasesOf = (node: PhysicalNode): PhysicalNode[] =>
    inputsOfNode(node)
      .map(find)
      .flatMap((input) => (PHASES.has(input.op) ? [...phasesOf(input), input] : []));
  /** The number of each shared input that has been drawn, by its id. */
  const numbers = new Map<number, number>();
  const top: Box[] = [];
  // Each step comes before its inputs. A plan may be too deep to recurse through.
  const scalars = (plan.scalars ?? []).map(({ name, root }) => {
    const box: Box = { title: `Scalar ${name}`, details: [], inputs: [] };
    return { box, node: find(root), siblings: box.inputs };
  });
  const pending = [...scalars.toReversed(), { node: find(plan.root), siblings: top }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    let { node, siblings } = next;
    let inputs = inputsOfNode(node);
    const notes = analysis?.([...phasesOf(node), node]);
    const isUnfilled = node.op === 'filter' && isDynamic(node.condition) && !notes;
    if (!PHASES.has(node.op) && !isUnfilled && !(node.op === 'shared' && node.streams)) {
      let { title, details } = describe(stepOf(node, notes !== undefined));
      if (node.op === 'shared') {
        const isDrawn = numbers.has(node.input.id);
        if (isDrawn) inputs = [];
        else numbers.set(node.input.id, numbers.size + 1);
        title += ` ${numbers.get(node.input.id)}${isDrawn ? ', again' : ''}`;
      }
      if (node.op === 'if empty' && node.fromFooters) inputs = inputsOfNode(find(inputs[0]!));
      const box: Box = { title, details: [...details, ...(notes ?? (analysis ? ['never started'] : []))], inputs: [] };
      siblings.push(box);
      siblings = box.inputs;
    }
    for (const input of inputs.toReversed()) pending.push({ node: find(input), siblings });
  }
  top[0]!.inputs.push(...scalars.map(({ box }) => box));
  return draw(top[0]!, format);
}

/** The step that a node carries out, as far as `describe` looks: it reads no more of an input than its schema. */
function stepOf(node: PhysicalNode, hasStarted: boolean): BoundPlan {
  const op = node.op === 'final aggregate' ? 'aggregate' : node.op === 'join probe' ? 'join' : node.op;
  const unfilled = node.op === 'scan' &&
    !hasStarted && { filters: node.filters.filter((filter) => !isDynamic(filter)) };
  return { ...node, op, ...unfilled } as BoundPlan;
}
