// The tasks of a scan.

import type { Progression } from '../../io/range.js';
import { partsOf } from '../../io/range.js';
import type { PinnedFile } from '../../io/table/pinned.js';
import type { Schema } from '../../types/data-type.js';
import type { Division } from './division.js';
import { bytesOfTasks, packNeighbours, sum, taskCountFor, tasksOf } from './division.js';
import type { SealedStage, StageTask } from './stage.js';
import { checkTaskCount } from './stage.js';

/** A row of a range counts as so much input. */
const RANGE_ROW_BYTES = 8;

/** What the binder has opened. */
export type JobInput =
  /** With `hasParts`, a large file can be read by several tasks. */
  | {
      readonly kind: 'table';
      readonly files: readonly PinnedFile[];
      readonly constants: Schema;
      readonly hasParts: boolean;
    }
  | { readonly kind: 'range'; readonly values: Progression }
  | { readonly kind: 'memory'; readonly bytes: number }
  /** `rows` are those of the subplan. */
  | { readonly kind: 'callback'; readonly rows: Division }
  | { readonly kind: 'shared'; readonly stage: SealedStage; readonly schema: Schema };

export function sizeOfInput(input: JobInput): number {
  if (input.kind === 'table') return sum(input.files.map(({ size }) => size));
  if (input.kind === 'range') return RANGE_ROW_BYTES * input.values.count;
  if (input.kind === 'callback') return bytesOfTasks(tasksOf(input.rows));
  return input.kind === 'memory' ? input.bytes : sum(input.stage.bytes);
}

/** Tasks of about `taskSize` bytes. Small files share one, and a large one is read in parts. */
export function fileTasks(
  source: number,
  files: readonly PinnedFile[],
  hasParts: boolean,
  taskSize: number,
): StageTask[] {
  const countOf = ({ size }: PinnedFile): number => (hasParts ? taskCountFor(size, taskSize) : 1);
  checkTaskCount(sum(files.map(countOf).filter((count) => count > 1)));
  const tasks: StageTask[] = [];
  let small: PinnedFile[] = [];
  function packSmall(): void {
    const sizes = small.map(({ size }) => size);
    for (const { first, end } of small.length > 0 ? packNeighbours(sizes, taskSize) : [])
      tasks.push({ slices: { [source]: { files: small.slice(first, end) } }, bytes: sum(sizes.slice(first, end)) });
    small = [];
  }
  for (const file of files) {
    const count = countOf(file);
    if (count === 1) {
      small.push(file);
      continue;
    }
    packSmall();
    for (let part = 0; part < count; part++)
      tasks.push({ slices: { [source]: { files: [{ ...file, part: [part, count] }] } }, bytes: file.size / count });
  }
  packSmall();
  return tasks;
}

export function rangeTasks(source: number, values: Progression, taskSize: number): StageTask[] {
  const count = checkTaskCount(Math.ceil((RANGE_ROW_BYTES * values.count) / taskSize));
  const parts = count > 1 ? [...partsOf(values, Math.ceil(values.count / count))] : [values];
  return parts.map((part) => ({ slices: { [source]: part }, bytes: RANGE_ROW_BYTES * part.count }));
}
