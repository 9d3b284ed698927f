import { type Batches, makeColumn } from '../../compute/column/column.js';
import { type Context, roomOf } from '../../compute/context.js';
import { type JoinSpec, Prober } from '../../compute/join/prober.js';
import { TableBuilder, tableBytes } from '../../compute/join/table.js';
import { readCoalesced } from '../../compute/spill/coalesce.js';
import { bitsFor } from '../../compute/spill/partitioner.js';
import {
  NO_BATCHES,
  readSpillable,
  type SpillableBatches,
  SpillableWriter,
} from '../../compute/spill/spillable-batches.js';
import { StorageType } from '../../kernels/codes.js';
import { Arena } from '../../memory/arena.js';
import { partitionAll } from '../hash-partitioner.js';
import { paced } from '../paced.js';
import type { RowsSize } from '../repartition.js';

/** A partition that keeps this much of its parent is mostly one key, so partitioning it again would not help. */
const SKEWED_SHARE = 0.75;

/** The rows of both sides that have the keys of one partition. They are all on disk. */
export interface PartitionPair {
  readonly build: SpillableBatches;
  readonly probe: SpillableBatches;
}

/** Whether any row can come of a pair. */
export function canGiveRows(
  { probeRows, buildRows }: JoinSpec,
  { build, probe }: { build: Pick<SpillableBatches, 'rows'>; probe: Pick<SpillableBatches, 'rows'> },
): boolean {
  if (build.rows === 0) return probe.rows > 0 && (probeRows === 'unmatched' || probeRows === 'marked');
  return probe.rows > 0 || buildRows === 'unmatched';
}

export async function* joinPartition(
  context: Context,
  spec: JoinSpec,
  pair: PartitionPair,
  level = 1,
  divisible = true,
): Batches {
  if (!canGiveRows(spec, pair)) return;
  const room = roomOf(context);
  if (tableBytes(pair.build, spec.build) <= room) {
    yield* joinWhole(context, spec, pair);
    return;
  }
  if (!divisible || spec.build.keys.length === 0 || pair.build.rows === 1) {
    yield* joinInParts(context, spec, pair);
    return;
  }
  context.counters.add('extraPasses', 1);
  const finer = { level, bits: bitsFor(tableBytes(pair.build, spec.build), room / 2, 2), purpose: 'join' } as const;
  const builds = await partitionAll(context, { ...finer, ...spec.build }, pair.build);
  const probes = await partitionAll(context, { ...finer, ...spec.probe }, pair.probe);
  for (const [index, build] of builds.entries()) {
    const isSkewed = build.rows >= SKEWED_SHARE * pair.build.rows;
    yield* joinPartition(context, spec, { build, probe: probes[index]! }, level + 1, !isSkewed);
  }
}

async function* joinWhole(context: Context, spec: JoinSpec, { build, probe }: PartitionPair): Batches {
  using prober = new Prober(context, spec);
  using builder = new TableBuilder(context, spec.build);
  await builder.addAll(build);
  const table = await builder.finish(roomOf(context));
  for (const batch of readCoalesced(context, probe)) {
    yield* paced(context, prober.join(table, batch));
    await context.pause();
  }
  yield* paced(context, prober.buildRows(table));
}

/**
 * Makes a table of as much of the build side as fits, and streams the probe side past each such table.
 * Which probe rows have matched is carried from table to table as flags on disk.
 */
async function* joinInParts(context: Context, spec: JoinSpec, { build, probe }: PartitionPair): Batches {
  using prober = new Prober(context, spec);
  using builder = new TableBuilder(context, spec.build);
  using scratch = new Arena(context.account);
  const batches = readSpillable(context, build, 'last');
  const room = roomOf(context);
  // The table's columns grow by doubling, and each is held twice while it moves.
  const hasRoom = (size: RowsSize): boolean => tableBytes(size, spec.build) + 2 * size.bytes < room;
  let flags = NO_BATCHES;
  try {
    for (let left = build.rows, last = false; !last; builder.free()) {
      while (left > 0 && (builder.size.rows === 0 || hasRoom(builder.size))) {
        const batch = batches.next().value!;
        builder.add(batch);
        left -= batch.length;
        await context.pause();
      }
      last = left === 0;
      if (!last) context.counters.add('extraPasses', 1);
      const table = await builder.finish(room);
      const [earlier, later] = [readSpillable(context, flags, 'last'), new SpillableWriter(context)];
      try {
        for (const batch of readSpillable(context, probe, last ? 'last' : 'again')) {
          const { length } = batch;
          const matchedBefore = earlier.next().value?.columns[0]?.values ?? 0;
          const matched = yield* paced(context, prober.match(table, batch, matchedBefore));
          const alone = last && prober.probeRows(batch, matched);
          if (alone) yield alone;
          if (!last && spec.probeRows !== 'none')
            later.add(scratch, { length, columns: [makeColumn(StorageType.Bit, length, 0, matched)] }, false);
          scratch.reset();
          await context.pause();
        }
      } finally {
        earlier.return();
      }
      flags = later.finish();
      yield* paced(context, prober.buildRows(table));
    }
  } finally {
    batches.return();
  }
}
