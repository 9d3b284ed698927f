import { Ranking, StorageType } from '../../kernels/codes.js';
import type { RankingFunction } from '../../plan/bound/window.js';
import { makeColumn } from '../column/column.js';
import { rowAt } from './row-numbers.js';
import type { WindowRuns } from './runs.js';
import type { WindowEvaluator } from './window-input.js';

interface Method {
  readonly code: Ranking;
  readonly storage: StorageType;
  readonly peers?: 'starts' | 'ends';
  /** Whether it needs the size of the partition, and so must wait for all of it. */
  readonly sized?: boolean;
}

const METHODS: Record<RankingFunction, Method> = {
  rowNumber: { code: Ranking.RowNumber, storage: StorageType.I64 },
  rank: { code: Ranking.Rank, storage: StorageType.I64, peers: 'starts' },
  denseRank: { code: Ranking.DenseRank, storage: StorageType.I64, peers: 'starts' },
  percentRank: { code: Ranking.PercentRank, storage: StorageType.F64, peers: 'starts', sized: true },
  cumeDist: { code: Ranking.CumeDist, storage: StorageType.F64, peers: 'ends', sized: true },
  ntile: { code: Ranking.Ntile, storage: StorageType.I64, sized: true },
};

export function ranking(fn: RankingFunction, buckets: number | undefined, structure: WindowRuns): WindowEvaluator {
  const { code, storage, peers: side, sized } = METHODS[fn];
  const { partitions } = structure;
  const peers = side && structure.peers();
  if (sized) partitions.lookAhead(Infinity);
  if (side === 'ends') peers!.lookAhead(Infinity);
  let parameter = buckets ?? 0;
  return async function* (span) {
    const { arena, start, length } = span;
    const starts = await partitions.starts(span);
    const ends = sized ? await partitions.ends(span) : 0;
    const ranks = arena.allocate(8 * length);
    arena.kernels.rankRows(code, ranks, start, starts, ends, side ? await peers![side](span) : 0, parameter, length);
    if (fn === 'denseRank') parameter = rowAt(arena.heap, ranks, length - 1);
    yield makeColumn(storage, length, 0, ranks);
  };
}
