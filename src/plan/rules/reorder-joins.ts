// Finds a cheap order for each tree of inner, semi and anti joins, by dynamic programming over the sets of its
// relations: the best plan for a set is the cheapest join of the best plans for two halves of it. Trees may be bushy,
// and two parts are joined only where a condition links them.

import { mapInputs } from '../bound/inputs.js';
import type { BoundPlan } from '../bound/plan.js';
import { project } from '../bound/projections.js';
import { rewriteTrees } from '../bound/shared.js';
import { rowWidth } from '../estimates/estimate.js';
import type { Estimator } from '../nodes/definitions.js';
import { JoinEdges, type JoinedRelations } from './join-edges.js';
import { JoinGraph } from './join-graph.js';

/** Two relations have only one order, and a set of them must fit the bits of a small integer. */
const RELATIONS = { least: 3, most: 30 };
/** Divided by the square of the number of relations, this is how many of the cheapest sets of each size are kept. */
const SEARCH_EFFORT = 4096;
/**
 * The cost of a row, where one that comes out costs 1. A probe is cheap, since the build side's keys turn most rows
 * that will not match away at their scan. Each byte that comes out adds a little, so that of two joins that keep as many rows,
 * the one that adds wide columns comes last.
 */
const COST = { build: 3, probe: 0.3, byte: 0.005 };
/** The width of so few rows costs nothing, and is no reason to leave the order in which joins were written. */
const FEW_ROWS = 100;

/** The search takes longest for the largest trees, and a generated plan may have hundreds. It stops after this many. */
const LARGE_TREES = { relations: 16, searched: 4 };

interface Candidate extends JoinedRelations {
  readonly cost: number;
  readonly rows: number;
}

export function reorderJoins(root: BoundPlan, estimateOf: Estimator): BoundPlan {
  let largeTrees = 0;
  function search(graph: JoinGraph): BoundPlan | undefined {
    const count = graph.relations.length;
    if (count < RELATIONS.least || count > RELATIONS.most) return undefined;
    const edges = new JoinEdges(graph);
    if (!edges.areComplete) return undefined;
    if (count >= LARGE_TREES.relations) largeTrees++;
    return cheapestOrder(graph, edges, estimateOf);
  }

  function visit(plan: BoundPlan): BoundPlan {
    const graph = largeTrees < LARGE_TREES.searched ? JoinGraph.of(plan) : undefined;
    const best = graph && search(graph);
    // A tree with a cross product in it keeps its last join, and the rest is tried again.
    if (!best) return mapInputs(plan, visit);
    const relations = new Set(graph.relations.map((relation) => relation.plan));
    const finish = (step: BoundPlan): BoundPlan => mapInputs(step, relations.has(step) ? visit : finish);
    return project(finish(best), graph.result);
  }
  return rewriteTrees(root, visit);
}

function cheapestOrder(graph: JoinGraph, edges: JoinEdges, estimateOf: Estimator): BoundPlan | undefined {
  const count = graph.relations.length;
  const singles = graph.relations.map(({ plan }, at) => ({ set: 1 << at, plan, cost: 0, rows: estimateOf(plan).rows }));
  const bySize: Candidate[][] = [[], singles];
  for (let size = 2; size <= count; size++) {
    // All plans for a set give the same rows, so those are estimated and charged only for the plan that wins.
    const best = new Map<number, Omit<Candidate, 'rows'>>();
    forEachHalves(bySize, size, (first, second) => {
      const set = first.set | second.set;
      const toBeat = best.get(set)?.cost ?? Infinity;
      const built = first.cost + second.cost + COST.build * Math.min(first.rows, second.rows);
      const byKeys = built + COST.probe * Math.max(first.rows, second.rows);
      const plan = byKeys < toBeat && edges.join(first, second);
      if (!plan) return;
      const cost = plan.keys.length > 0 ? byKeys : built + first.rows * second.rows;
      if (cost < toBeat) best.set(set, { set, plan, cost });
    });
    const ranked = [...best.values()].map(({ set, plan, cost }): Candidate => {
      const result = estimateOf(plan);
      const { rows } = result;
      const bytes = rows > FEW_ROWS ? rows * rowWidth(result, plan.schema) : 0;
      return { set, plan, rows, cost: cost + rows + COST.byte * bytes };
    });
    bySize.push(
      ranked.sort((first, second) => first.cost - second.cost).slice(0, Math.ceil(SEARCH_EFFORT / count ** 2)),
    );
  }
  return bySize[count]![0]?.plan;
}

/** Visits each pair of candidates that share no relation and have `size` together, once. */
function forEachHalves(
  bySize: readonly Candidate[][],
  size: number,
  visit: (first: Candidate, second: Candidate) => void,
): void {
  for (let smaller = 1; 2 * smaller <= size; smaller++) {
    for (const first of bySize[size - smaller]!) {
      for (const second of bySize[smaller]!) {
        if ((first.set & second.set) === 0 && (2 * smaller < size || first.set < second.set)) visit(first, second);
      }
    }
  }
}
