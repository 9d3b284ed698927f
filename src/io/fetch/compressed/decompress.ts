import { KIB } from '../../../memory/sizes.js';
import { ChunkReader, type StoredChunks } from './chunk-reader.js';
import type { CompressedFile, TextCompression } from './decoding.js';
import { gunzip } from './gunzip.js';
import { unzstd } from './unzstd.js';

/** The most that a reader gets at once, and so the most that anyone has to copy. */
export const CHUNK_BYTES = 256 * KIB;

const DECODERS = { gzip: gunzip, zstd: unzstd };

/** zstd may start with a skippable frame, of which there are sixteen kinds. */
const MAGIC_NUMBERS: readonly (readonly [TextCompression, readonly number[]])[] = [
  ['gzip', [0x1f, 0x8b, 0x08]],
  ['zstd', [0x28, 0xb5, 0x2f, 0xfd]],
  ...Array.from({ length: 16 }, (_, kind) => ['zstd', [0x50 + kind, 0x2a, 0x4d, 0x18]] as const),
];

/** A file's bytes, decompressed if they start as gzip or zstd does. Chunks are borrowed on both sides. */
export async function* decompressed(
  file: Omit<CompressedFile, 'input'>,
  chunks: StoredChunks,
): AsyncGenerator<Uint8Array, void> {
  const input = new ChunkReader(chunks);
  try {
    const compression = await compressionOf(input);
    Object.assign(file.inflation, { compression, ratio: 1 });
    if (!compression) {
      for (let chunk = await input.next(); chunk; chunk = await input.next()) yield* cut(chunk);
      return;
    }
    for await (const piece of DECODERS[compression]({ ...file, input })) yield* cut(piece);
  } finally {
    input.close();
  }
}

function* cut(piece: Uint8Array): Generator<Uint8Array, void> {
  for (let at = 0; at < piece.length; at += CHUNK_BYTES) yield piece.subarray(at, at + CHUNK_BYTES);
}

/** It waits only for bytes that could complete a magic number, since a live stream may start with a very short line. */
async function compressionOf(input: ChunkReader): Promise<TextCompression | undefined> {
  while (true) {
    const { rest } = input;
    const found = MAGIC_NUMBERS.find(([, magic]) => magic.every((byte, at) => (rest[at] ?? byte) === byte));
    if (!found || rest.length >= found[1].length) return found?.[0];
    // A file that ends inside a magic number is cut short, unless that much of it is text.
    if (!(await input.extend())) return input.rest.some((byte) => byte > 0x7f) ? found[0] : undefined;
  }
}
