import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import { KIB, MIB } from '../../../memory/sizes.js';
import type { ChunkReader } from './chunk-reader.js';
import type { CodecMemory } from './codec-memory.js';

export type TextCompression = 'gzip' | 'zstd';

/** What is known so far of the file that is being read. */
export interface Inflation {
  compression: TextCompression | undefined;
  /** How many bytes each stored byte has given. */
  ratio: number;
}

/** What a decoder of one file works with. */
export interface CompressedFile {
  readonly name: string;
  /** Its stored size, unless it is a stream. */
  readonly size: number | undefined;
  readonly input: ChunkReader;
  readonly memory: CodecMemory;
  readonly inflation: Inflation;
}

/** Output up to this size is made in one blocking call, which costs less than setting up a stream for it. */
export const SMALL_OUTPUT = 256 * KIB;

/**
 * A trip to the thread pool makes one piece, and the next trip starts only when the event loop turns. A busy thread
 * lets it turn every 5 ms, so the largest piece is about that much work. A short file has few trips to save.
 */
const PIECE = { least: 256 * KIB, most: 2 * MIB, share: 1 / 64, partOfFile: 1 / 8 };
/** One is being read, two wait, and one is being made. */
const PIECES_HELD = 4;

/** How much output to make at a time, beside a window of the given size. Pieces over the least are charged for. */
export function pieceSize({ size = 0, memory }: CompressedFile, window = 0): number {
  const bytes = Math.floor(Math.min(PIECE.most, PIECE.share * memory.share, PIECE.partOfFile * size));
  return bytes > PIECE.least && memory.tryHold(window + PIECES_HELD * bytes) ? bytes : PIECE.least;
}

/** What a decoder's complaint means for the file. */
export function damaged({ name, inflation }: CompressedFile, cause: unknown): SpillwayError {
  const reason = (cause as Error).message.replace(/\.$/, '');
  const message = `${quote(name)} is ${inflation.compression} that is damaged or cut short: ${reason}.`;
  return new SpillwayError('CORRUPT_DATA', message, { cause });
}
