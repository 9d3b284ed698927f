import { extreme, ofPairs, total } from '../../compute/window/aggregates.js';
import { framerOf } from '../../compute/window/frames.js';
import { membersOf } from '../../compute/window/members.js';
import { pick } from '../../compute/window/pick.js';
import { ranking } from '../../compute/window/ranking.js';
import type { WindowRuns } from '../../compute/window/runs.js';
import type { WindowEvaluator, WindowInput } from '../../compute/window/window-input.js';
import type { BoundWindow } from '../../plan/bound/window.js';
import { isRanking, wavers } from '../../plan/bound/windows.js';
import { collect } from './collect.js';

/** Where in its frame a function finds its value: 1 is the first row, and -1 the last. */
function positionOf({ fn, n, where }: BoundWindow): number {
  // Unless they skip rows, `lag` and `lead` have frames of one row.
  if (fn === 'lag' || fn === 'lead') return where && n! > 0 ? (fn === 'lag' ? -n! : n!) : 1;
  return fn === 'last' ? -1 : (n ?? 1);
}

export function createFunction(windowInput: WindowInput, window: BoundWindow, structure: WindowRuns): WindowEvaluator {
  const { fn } = window;
  if (isRanking(fn)) return ranking(fn, window.n, structure);
  const framer = framerOf(windowInput, window, structure);
  switch (fn) {
    case 'count':
    case 'sum':
    case 'avg':
    case 'variance':
    case 'stddev':
      return total(windowInput, window, framer);
    case 'corr':
    case 'covariance':
      return ofPairs(windowInput, window, framer);
    case 'min':
    case 'max':
    case 'minBy':
    case 'maxBy':
      return extreme(windowInput, window, framer);
    case 'first':
    case 'last':
    case 'nth':
    case 'lag':
    case 'lead':
      return pick(membersOf(windowInput, window, framer, false), positionOf(window), !wavers(window));
    case 'list':
    case 'set':
      return collect(windowInput, window, membersOf(windowInput, window, framer, false));
    case 'countDistinct':
    case 'approxCountDistinct':
    case 'quantile':
    case 'mode':
      return collect(windowInput, window, membersOf(windowInput, window, framer, true));
  }
}
