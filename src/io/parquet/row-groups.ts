import { locate, quote } from '../../errors.js';
import { mayMatch, type Summary, summaryOfConstant } from '../../plan/pruning.js';
import type { NumberedFile } from './footers.js';
import type { Chunk, RowGroup } from './metadata.js';
import { leavesOf, type Origin } from './origins.js';
import { summarizeChunk } from './statistics.js';
import type { ScanTask, Unit } from './unit.js';

/** A row group that may have rows for a scan. */
export interface Candidate extends Pick<Unit, 'place' | 'firstRow' | 'rows' | 'origins' | 'chunks'> {
  /** How much of the file lies behind once it is read, from 0 to 1. */
  readonly progress: number;
}

function summaryOf(group: RowGroup, origin: Origin): Summary | undefined {
  if (origin.kind === 'constant') return summaryOfConstant(origin.value, origin.slot.type);
  return origin.kind === 'leaf' ? summarizeChunk(group, origin.leaf, origin.slot.type) : undefined;
}

/** The row groups of a file that statistics do not rule out. `onSkip` is called for each of the others. */
export function* candidatesOf(
  open: NumberedFile,
  origins: readonly Origin[],
  { fields, filters }: ScanTask,
  prune: boolean,
  onSkip: () => void,
): Generator<Candidate> {
  const { metadata, file } = open;
  const leaves = origins.map((origin) => leavesOf([origin]));
  const positions = new Map(fields.map(({ name }, position) => [name, position]));
  let nextRow = 0;

  function examine(index: number): Candidate | undefined {
    const place = `${quote(file.name)}, row group ${index}`;
    let column: string | undefined;
    try {
      const group = metadata.rowGroup(index);
      const { rows } = group;
      nextRow += rows;
      const summaries = (name: string): Summary | undefined => {
        column = name;
        return summaryOf(group, origins[positions.get(name)!]!);
      };
      if (rows === 0 || (prune && !filters.every((filter) => mayMatch(filter, summaries)))) return undefined;
      const chunks: Record<number, Chunk> = {};
      for (const [position, { name }] of fields.entries()) {
        column = name;
        for (const leaf of leaves[position]!) chunks[leaf.index] = group.chunk(leaf);
      }
      return { place, firstRow: nextRow - rows, rows, origins, chunks, progress: (index + 1) / metadata.rowGroupCount };
    } catch (error) {
      throw locate(error, column === undefined ? place : `${place}, column ${quote(column)}`);
    }
  }

  for (let index = 0; index < metadata.rowGroupCount; index++) {
    const candidate = examine(index);
    if (candidate) yield candidate;
    else onSkip();
  }
}
