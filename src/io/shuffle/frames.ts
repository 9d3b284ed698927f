// A shuffle file is frames end to end. A frame is one packed batch, whose room for a link holds a header of u32:
//
//   | stored bytes | packed bytes | bytes without dictionaries | checksum | ... | the rest, perhaps as Snappy |
//
// Each size includes the header, and a frame is padded to a multiple of 16 bytes.

import { pickColumns } from '../../compute/cast/pick-columns.js';
import { BatchBuilder } from '../../compute/column/batch-builder.js';
import { flatBytes, splitRows } from '../../compute/column/batch-limits.js';
import type { Batch, Column } from '../../compute/column/column.js';
import { makeColumn, offsetSpan } from '../../compute/column/column.js';
import { sliceBatch } from '../../compute/column/take.js';
import type { Context } from '../../compute/context.js';
import { pack, unpack } from '../../compute/spill/pack.js';
import { SpillwayError } from '../../errors/spillway-error.js';
import { StorageType } from '../../kernels/codes.js';
import { Arena } from '../../memory/arena.js';
import type { Address, Span } from '../../memory/heap.js';
import { LINK_SIZE } from '../../memory/spill-file.js';
import type { Schema } from '../../types/data-type.js';
import { encodeSnappy } from '../codecs/snappy.js';
import { BLOCK_STATE, decodeWholeBlock } from '../parquet/decode/codecs/whole-block.js';
import { Codec } from '../parquet/format.js';

export const FRAME_HEADER = LINK_SIZE;

/** What a frame's header says. */
export interface FrameSizes {
  readonly stored: number;
  readonly packed: number;
  readonly flat: number;
  /** From its start to that of the next. */
  readonly padded: number;
}

export function frameSizes(header: Buffer): FrameSizes {
  const [stored, packed, flat] = [0, 4, 8].map((at) => header.readUInt32LE(at)) as [number, number, number];
  if (stored < FRAME_HEADER || stored > packed) throw damagedShuffle();
  return { stored, packed, flat, padded: 16 * Math.ceil(stored / 16) };
}

function damagedShuffle(): SpillwayError {
  return new SpillwayError('IO', 'A shuffle file in scratch is damaged. Run the job again.');
}

/** Some bytes as a column of one value, which is how they pass between threads. */
export function asOneValue(arena: Arena, { address, length }: Span): Column {
  return makeColumn(StorageType.Bytes, 1, 0, address, arena.words([0, length]));
}

function checksumOf({ kernels }: Arena, frame: Address, stored: number): number {
  return (kernels.checksum(frame, 12) ^ kernels.checksum(frame + FRAME_HEADER, stored - FRAME_HEADER)) >>> 0;
}

/** A batch as one frame, in a column of one value. */
export function encodeFrame(arena: Arena, batch: Batch, compresses: boolean): Column {
  const { block, size, flatSize } = pack(arena, batch, arena, { keepsDictionaries: true });
  const contents = { address: block + FRAME_HEADER, length: size - FRAME_HEADER };
  const compressed = compresses ? encodeSnappy(arena, contents, FRAME_HEADER) : contents;
  const { address, length } = compressed.length < contents.length ? compressed : contents;
  const [frame, stored] = [address - FRAME_HEADER, FRAME_HEADER + length];
  const header = arena.heap.view(Uint32Array, frame, FRAME_HEADER / 4).fill(0);
  header.set([stored, size, flatSize]);
  header[3] = checksumOf(arena, frame, stored);
  return asOneValue(arena, { address: frame, length: frameSizes(arena.heap.bytes(frame, FRAME_HEADER)).padded });
}

function unpackFrames(arena: Arena, frames: Column): Batch[] {
  const { heap } = arena;
  const state = arena.allocate(BLOCK_STATE);
  const batches: Batch[] = [];
  for (let frame = frames.values, end = frame + offsetSpan(heap, frames); frame < end; ) {
    const { stored, packed, padded } = frameSizes(heap.bytes(frame, FRAME_HEADER));
    if (checksumOf(arena, frame, stored) !== heap.u32(frame + 12)) throw damagedShuffle();
    const block = stored < packed ? arena.allocate(packed) : frame;
    const source = { address: frame + FRAME_HEADER, length: stored - FRAME_HEADER };
    const target = { address: block + FRAME_HEADER, length: packed - FRAME_HEADER };
    if (block !== frame && !decodeWholeBlock(heap, Codec.SNAPPY, state, source, target)) throw damagedShuffle();
    batches.push(unpack(heap, block));
    frame += padded;
  }
  return batches;
}

/** The rows of the frames in a column of one value: all their columns, or those of `fields`. Small frames are put together. */
export function* decodeFrames(
  { account, limits }: Context,
  frames: Column,
  { schema, fields }: { readonly schema: Schema; readonly fields: Schema | undefined },
): Generator<Batch, void> {
  using unpacked = new Arena(account);
  using arena = new Arena(account);
  using builder = new BatchBuilder(account);
  const batches = unpackFrames(unpacked, frames).map((batch) =>
    fields ? pickColumns(unpacked, batch, schema, fields) : batch,
  );
  const textBytes = (column: Column): number =>
    column.storage === StorageType.Bytes ? flatBytes(arena, column, 0, column.length) : 0;
  if (batches.length > 1) {
    const rows = batches.reduce((sum, { length }) => sum + length, 0);
    const dataBytes = batches[0]!.columns.map((_, at) =>
      Math.ceil(batches.reduce((sum, { columns }) => sum + textBytes(columns[at]!), 0)),
    );
    for (const batch of batches) builder.append(arena, batch, { rows, dataBytes });
    unpacked.free();
  }
  const all = batches.length > 1 ? builder.batch : batches[0]!;
  for (const { start, count } of splitRows(arena, all, { ...limits, bytes: 2 * limits.bytes })) {
    yield sliceBatch(arena, all, start, count);
    arena.reset();
  }
}
