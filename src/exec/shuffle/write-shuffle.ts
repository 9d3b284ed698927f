// Writes the rows of one task as a shuffle file, in the order of their partitions.

import { offsetSpan } from '../../compute/column/column.js';
import type { SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { concatSpillable } from '../../compute/spill/spillable-batches.js';
import { frameSizes } from '../../io/shuffle/frames.js';
import { replay } from '../../ops/materialize.js';
import type { ShufflePartitioning } from '../../ops/shuffle.js';
import { collectPartitions, partitionCount } from '../../ops/shuffle.js';
import { HeldBlocks } from '../executor/held-blocks.js';
import { exhaust, OperatorChain, onAllThreads } from '../executor/operator-chain.js';
import { NO_NODE } from '../metrics/run-metrics.js';
import { PORTIONS } from '../run/memory-policy.js';
import type { Run } from '../run/run.js';

/** Where a shuffle file goes. */
export interface ShuffleTarget {
  /** Whether its bytes cost more to move than to compress. */
  readonly compresses: boolean;
  /** The bytes are good only until it settles. */
  write(bytes: Uint8Array): Promise<void>;
}

/** Where a file's rows are. */
export interface ShuffleFile {
  /**
   * The parts of it that a task can read by themselves, in the order of their rows. Each has the offsets at which its
   * partitions start, and the one at which the last ends.
   */
  readonly sections: readonly (readonly number[])[];
  /** The size that the rows of each partition have in memory. */
  readonly bytes: readonly number[];
}

interface Frame {
  readonly rows: number;
  /** Its place in the file. */
  readonly end: number;
  readonly flatBytes: number;
}

async function* writeFrames(run: Run, rows: OperatorChain, target: ShuffleTarget): AsyncGenerator<Frame, void> {
  const { heap } = run.allocator;
  const framed = rows.through({ op: 'frame', compresses: target.compresses }, run.metrics.add(NO_NODE, 'shuffle'));
  let end = 0;
  for await (const { length, columns } of framed.start()) {
    const bytes = heap.bytes(columns[0]!.values, offsetSpan(heap, columns[0]!));
    const { flat } = frameSizes(bytes);
    await target.write(bytes);
    end += bytes.length;
    run.metrics.countRows(length);
    yield { rows: length, end, flatBytes: flat };
  }
}

/** Writes rows as they come, in one partition, and starts a section after each `sectionBytes` of them. */
export async function writeInOrder(
  run: Run,
  rows: OperatorChain,
  sectionBytes: number,
  target: ShuffleTarget,
): Promise<ShuffleFile> {
  const sections: [start: number, end: number][] = [];
  let [bytes, nextSection] = [0, 0];
  for await (const { end, flatBytes } of writeFrames(run, rows, target)) {
    if (bytes >= nextSection) {
      sections.push([sections.at(-1)?.[1] ?? 0, end]);
      nextSection = bytes + sectionBytes;
    }
    sections.at(-1)![1] = end;
    bytes += flatBytes;
  }
  return { sections, bytes: [bytes] };
}

/** Partitions rows and writes them as one section. With `keepsOrder`, each partition has its rows in their order. */
export async function writePartitioned(
  run: Run,
  rows: OperatorChain,
  partitioning: ShufflePartitioning,
  keepsOrder: boolean,
  target: ShuffleTarget,
): Promise<ShuffleFile> {
  const count = partitionCount(partitioning);
  const metrics = run.metrics.add(NO_NODE, 'shuffle', 'blocking');
  const context = run.context(metrics);
  const numbered = rows.through({ op: 'choose partitions', partitioning }, run.metrics.add(NO_NODE, 'shuffle'));
  using held = new HeldBlocks(run.allocator);
  const collected: SpillableBatches[][] = [];
  const merge = (partitions: SpillableBatches[]): void => void collected.push(partitions.map((each) => held.add(each)));
  if (keepsOrder) {
    run.memory.grant([metrics], PORTIONS.materialize);
    merge(await collectPartitions(numbered.start(), context, count));
  } else await exhaust(numbered.through({ op: 'collect partitions', count, merge }, metrics).start());

  const partitions = Array.from({ length: count }, (_, index) => concatSpillable(collected.map((all) => all[index]!)));
  const inOrder = new OperatorChain(rows.schema, (operators) =>
    onAllThreads(
      run,
      run.metrics.add(NO_NODE, 'shuffle'),
      replay(context, concatSpillable(partitions), 'last'),
      operators,
    ),
  );
  const offsets = [0];
  let [rowsLeft, last] = [0, 0];
  for await (const { rows: length, end } of writeFrames(run, inOrder, target)) {
    for (; rowsLeft === 0; rowsLeft = partitions[offsets.length - 2]!.rows) offsets.push(last);
    rowsLeft -= length;
    last = offsets[offsets.length - 1] = end;
  }
  while (offsets.length <= count) offsets.push(last);
  return { sections: last > 0 ? [offsets] : [], bytes: partitions.map(({ bytes }) => bytes) };
}
