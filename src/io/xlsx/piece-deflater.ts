import { promisify } from 'node:util';
import { constants, deflateRaw, deflateRawSync } from 'node:zlib';
import { KIB } from '../../memory/sizes.js';

/** Deflating takes most of a workbook's time, and higher levels gain little on XML that is so repetitive. */
const LEVEL = 2;
/** A piece cannot refer to the one before, which at the largest size costs about 1% more bytes. */
const PIECE_BYTES = { least: 4 * KIB, most: 256 * KIB };
/** Node's thread pool has four threads by default, and files are read and written there too. */
const MOST_AT_ONCE = 3;
/** Such a piece ends on a whole byte without ending the stream. Most fit one chunk, and so one trip to the pool. */
const INNER_PIECE = { level: LEVEL, finishFlush: constants.Z_SYNC_FLUSH, chunkSize: PIECE_BYTES.most / 4 };

const deflateInPool = promisify(deflateRaw);

export interface DeflateLimits {
  /** How many may compress at once. */
  readonly threads: number;
  /** About how much may be held back. */
  readonly heldBytes: number;
}

/**
 * Makes one deflate stream of pieces that are compressed side by side in Node's thread pool. They have a fixed size, so
 * the result does not depend on the threads or on how the input was cut.
 */
export class PieceDeflater {
  readonly #atOnce: number;
  readonly #started: Promise<Uint8Array>[] = [];
  readonly #waiting: Uint8Array[] = [];
  readonly #pieceBytes: number;
  #room: number;

  constructor({ threads, heldBytes }: DeflateLimits) {
    const fitting = Math.floor(heldBytes / (MOST_AT_ONCE + 1));
    this.#pieceBytes = Math.min(Math.max(fitting, PIECE_BYTES.least), PIECE_BYTES.most);
    this.#room = this.#pieceBytes;
    this.#atOnce = Math.min(threads, MOST_AT_ONCE);
  }

  /** Takes some bytes for good, and gives the output that it had to wait for. */
  async push(bytes: Uint8Array): Promise<Uint8Array[]> {
    const output: Uint8Array[] = [];
    let rest = bytes;
    for (; rest.length >= this.#room; this.#room = this.#pieceBytes) {
      this.#waiting.push(rest.subarray(0, this.#room));
      rest = rest.subarray(this.#room);
      if (this.#started.length === this.#atOnce) output.push(await this.#started.shift()!);
      const piece = deflateInPool(this.#takeWaiting(), INNER_PIECE);
      piece.catch(() => {}); // Reported by `push` or `end`, if either is still called.
      this.#started.push(piece);
    }
    if (rest.length > 0) this.#waiting.push(rest);
    this.#room -= rest.length;
    return output;
  }

  /** The rest of the output. The last piece is often the only one, and too small to be worth a trip to the pool. */
  end(): Promise<Uint8Array[]> {
    return Promise.all([...this.#started, deflateRawSync(this.#takeWaiting(), { level: LEVEL })]);
  }

  #takeWaiting(): Uint8Array {
    return this.#waiting.length === 1 ? this.#waiting.pop()! : Buffer.concat(this.#waiting.splice(0));
  }
}
