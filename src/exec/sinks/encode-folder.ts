// A plan as many files. Sorting by the partition keys means that one file is open at a time, however many there are.

import type { Batches } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import type { FileWriter } from '../../io/write/file-writer.js';
import { type FolderLayout, keyFields } from '../../io/write/folder-layout.js';
import type { FileStart, PartitionCheck } from '../../io/write/folder-write.js';
import { type PartitionFolders, type PartitionStart, partitionPieces } from '../../io/write/partition-pieces.js';
import { replay } from '../../ops/materialize.js';
import type { Field, Schema } from '../../types/data-type.js';
import type { OutputEncoding, Plan } from '../execute.js';
import { OperatorChain, onAllThreads } from '../executor/operator-chain.js';
import { materializeAll } from '../executor/shared.js';
import { NO_NODE } from '../metrics/run-metrics.js';
import { measured, waitedFor } from '../metrics/timing.js';
import type { Operation } from '../parallel/operators.js';
import type { Run } from '../run/run.js';
import type { FileFormat } from './encode-file.js';

/** A file with a largest size grows in steps of about this part of it. */
const STEP = 1 / 8;
/** Writers hold some bytes back, so a file ends when it has no room for this many more of its largest step. */
const STEPS_SPARE = 2;

/** The rows of each partition together. */
export function sortedBy(plan: Plan, names: readonly string[]): Plan {
  const keys = names.map(
    (name) => ({ expression: { op: 'column', name }, descending: false, nullsFirst: false }) as const,
  );
  return keys.length === 0 ? plan : { op: 'sort', input: plan, keys };
}

/** The same rows, buffered until each of their partitions has passed `check`. */
async function* checkedAhead(
  run: Run,
  context: Context,
  batches: Batches,
  schema: Schema,
  keys: readonly Field[],
  check: PartitionCheck,
): Batches {
  const rows = await materializeAll(run, NO_NODE, batches);
  const starts: PartitionStart[] = [];
  const enter = (start: PartitionStart): number => starts.push(start);
  for await (const _ of partitionPieces(replay(context, rows, 'again'), context, schema, { keys }, enter)) {
    for (const start of starts.splice(0)) await check({ ...start, keys });
  }
  yield* replay(context, rows, 'last');
}

/** Batches that the calling thread has cut, after an operator. */
function onEveryThread(run: Run, batches: Batches, schema: Schema, operator: Operation): Batches {
  const metrics = run.metrics.add(NO_NODE, 'output');
  const chain = new OperatorChain(schema, (operators) => onAllThreads(run, metrics, batches, operators));
  return chain.through(operator, run.metrics.add(NO_NODE, operator.op)).start();
}

/** How rows that are sorted by their partition keys are divided among files. */
export interface FileDivision extends Pick<PartitionFolders, 'folderOf'> {
  /** The keys among the result's columns. The files do not have them. */
  keysOf(schema: Schema): readonly Field[];
  readonly fileBytes: number;
  /** Whether a result without partitions or rows still has a file, to carry its schema. */
  readonly needsFile?: boolean;
}

/** The division of a folder in Hive's layout. */
export function hiveDivision({ keys, fileBytes }: FolderLayout): FileDivision {
  return { keysOf: (schema) => keyFields(keys, schema), fileBytes, needsFile: true };
}

/** As `encodeFiles`, in Hive's layout. */
export function encodeFolder(
  plan: Plan,
  format: FileFormat,
  layout: FolderLayout,
  checkAhead?: PartitionCheck,
): OutputEncoding<FileStart | Uint8Array> {
  return encodeFiles(sortedBy(plan, layout.keys), format, hiveDivision(layout), checkAhead);
}

/** The start of each file, followed by its bytes. Rows keep their order within a partition. */
export function encodeFiles(
  plan: Plan,
  format: Omit<FileFormat, 'extension'>,
  { keysOf, folderOf, fileBytes, needsFile }: FileDivision,
  checkAhead?: PartitionCheck,
): OutputEncoding<FileStart | Uint8Array> {
  const encode: OutputEncoding<FileStart | Uint8Array>['encode'] = async function* (run, [chain], count) {
    const { schema } = chain!;
    const batches = chain!.start();
    const keys = keysOf(schema);
    const stored = schema.filter((field) => !keys.includes(field));
    const stepBytes = STEP * fileBytes;
    const { context, open, close } = await format.start(run, stored, stepBytes);
    // Text takes a few times the room of the values that it spells.
    const limits = { ...context.limits, bytes: Math.min(context.limits.bytes, stepBytes / 4) };

    const rows = checkAhead ? checkedAhead(run, context, batches, schema, keys, checkAhead) : batches;
    // The operator runs ahead on all threads, and keeps the rows and their order, so a partition is known by its first row.
    const starts: PartitionStart[] = [];
    const pieces = partitionPieces(rows, { ...context, limits }, schema, { keys, folderOf }, (start) =>
      starts.push(start),
    );
    const encoded = format.operator ? onEveryThread(run, pieces, stored, format.operator) : pieces;
    let entered: PartitionStart = { values: [], folder: '', row: 0 };
    let written = 0;
    let file:
      | { readonly writer: FileWriter; readonly partition: PartitionStart; size: number; step: number }
      | undefined;
    async function* startFile(): AsyncGenerator<FileStart | Uint8Array, void> {
      if (file) yield* file.writer.end();
      file?.writer.free();
      file = undefined;
      file = { writer: open(), partition: entered, size: 0, step: 0 };
      yield { ...entered, keys };
    }

    try {
      for await (const batch of measured(waitedFor(encoded, context), context)) {
        if (starts[0]?.row === written) entered = starts.shift()!;
        written += batch.length;
        if (file?.partition !== entered || file.size + STEPS_SPARE * file.step > fileBytes) yield* startFile();
        const current = file!;
        const before = current.size;
        for await (const chunk of current.writer.write(batch)) {
          current.size += chunk.length;
          yield chunk;
        }
        current.step = Math.max(current.step, current.size - before);
        count(batch.length);
        await context.pause();
      }
      if (!file && needsFile && keys.length === 0) yield* startFile();
      if (file) yield* file.writer.end();
    } finally {
      await close?.();
      file?.writer.free();
    }
  };
  return { plans: [plan], encode };
}
