import type { BoundExpression } from '../../../plan/bound/plan.js';
import type { FilePart } from '../../table/pinned.js';
import { Candidate, type FileColumns } from './row-groups.js';

/** Consecutive row groups of one file that its footer does not rule out. They share their requests. */
export interface RowGroupBatch {
  readonly columns: FileColumns;
  readonly candidates: readonly Candidate[];
  /** How many others among them the footer did rule out. */
  readonly skipped: number;
  /** Whether the footer has ruled out any of the file's row groups so far, a sign that its rows are in some order. */
  readonly clustered: boolean;
  readonly lastOfFile: boolean;
}

/** A file's row groups, or one of so many parts of them, in at least one batch. Both functions are asked afresh for each row group. */
export function* rowGroupBatchesOf(
  columns: FileColumns,
  conditions: () => readonly BoundExpression[],
  most: () => number,
  [part, parts]: FilePart = [0, 1],
): Generator<RowGroupBatch> {
  const { rowGroupCount } = columns.open.metadata;
  let candidates: Candidate[] = [];
  let [skipped, firstRow, clustered] = [0, 0, false];

  function take(lastOfFile: boolean): RowGroupBatch {
    const groupBatch = { columns, candidates, skipped, clustered, lastOfFile };
    [candidates, skipped] = [[], 0];
    return groupBatch;
  }

  for (let index = 0; index < rowGroupCount; index++) {
    if (candidates.length >= most()) yield take(false);
    try {
      const candidate = new Candidate(columns, index, firstRow);
      firstRow += candidate.rows;
      if (Math.floor((index * parts) / rowGroupCount) !== part) continue;
      if (candidate.rows > 0 && candidate.mayMatch(conditions())) {
        void candidate.chunks; // A fault in them is found now, in its row group's turn.
        candidates.push(candidate);
      } else {
        skipped++;
        clustered ||= candidate.rows > 0;
      }
    } catch (error) {
      yield take(false); // The rows before a fault come before it.
      throw error;
    }
  }
  yield take(true);
}
