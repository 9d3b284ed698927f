import { isUtf8 } from 'node:buffer';
import { type ErrorCode, locate, quote, SpillwayError } from '../../errors/spillway-error.js';
import type { Account } from '../../memory/account.js';
import { Freeable } from '../../memory/freeable.js';
import type { Address, Heap } from '../../memory/heap.js';
import { Region } from '../../memory/region.js';
import { formatSize } from '../../memory/sizes.js';
import { yieldIfDue } from '../../streams/time-slice.js';
import type { ByteFile } from '../fetch/byte-source.js';

export interface TextWindowOptions {
  /** As `TextDecoder` names it. */
  readonly encoding: string;
  readonly maxRowSize: number;
  /** How many bytes to gather before rows are made of them. */
  readonly step: number;
  /** How long to wait for that many, if the source can stall. */
  readonly patienceMs: number | undefined;
  /** Ends the reading early, between two rows. */
  readonly hasEnough?: (window: TextWindow) => boolean;
}

export const LINE_FEED = 0x0a;
export const RETURN = 0x0d;

const BYTE_ORDER_MARK = Buffer.from('\ufeff');
const NO_BYTES: Uint8Array = new Uint8Array(0);
const ENCODING_ADVICE = "Name the file's encoding, as in encoding: 'windows-1252' or 'utf-16le'.";

/** The part of a text file that has arrived and is not yet made into rows, as UTF-8 in the heap. */
export class TextWindow extends Freeable {
  readonly file: ByteFile;
  length = 0;
  /** Whether the file ends where the window does. */
  isLast = false;
  /** Whether the last wait for bytes ran out of patience. */
  isQuiet = false;
  /** How many bytes lie before the window. */
  position = 0;
  #line = 1;
  #start = 0;
  readonly #heap: Heap;
  readonly #region: Region;
  readonly #options: TextWindowOptions;
  readonly #chunks: AsyncIterator<Uint8Array>;
  #pending: Promise<IteratorResult<Uint8Array>> | undefined;
  /** What is left of the last chunk. */
  #rest = NO_BYTES;

  /** Whoever makes a window must `open` it. */
  constructor(account: Account, file: ByteFile, options: TextWindowOptions) {
    super();
    this.file = file;
    this.#heap = account.heap;
    this.#region = new Region(account);
    this.#options = options;
    this.#chunks = (options.encoding === 'utf-8' ? file.chunks : this.#transcoded())[Symbol.asyncIterator]();
  }

  get address(): Address {
    return this.#region.address + this.#start;
  }

  /** A view, good until the window next advances. */
  get bytes(): Buffer {
    return this.#heap.bytes(this.address, this.length);
  }

  /** About how many of the file's stored bytes lie before the window. They may be gzip, or in another encoding. */
  get storedPosition(): number {
    return (this.file.storedBytes() * this.position) / (this.position + this.length + this.#rest.length);
  }

  /** Takes in the first bytes, less any byte order mark. */
  async open(): Promise<void> {
    while (this.length < BYTE_ORDER_MARK.length && !this.isLast) await this.fill(this.#options.step);
    if (BYTE_ORDER_MARK.equals(this.bytes.subarray(0, BYTE_ORDER_MARK.length))) this.consume(BYTE_ORDER_MARK.length);
  }

  /** Takes in more, since the window holds no whole row. Returns false if there is no more to be had. */
  async advance(): Promise<boolean> {
    if (this.isLast || this.#options.hasEnough?.(this)) return false;
    await this.extend();
    return true;
  }

  /** As `advance`, for a row that must be seen to its end whatever else has been read. */
  async extend(): Promise<void> {
    const { step, maxRowSize } = this.#options;
    if (this.length > maxRowSize) {
      const advice = 'Look for a quote that is never closed or for missing line breaks, or raise maxRowSize.';
      throw this.error('LIMIT_EXCEEDED', 0, `the row is longer than ${formatSize(maxRowSize)}. ${advice}`);
    }
    // Doubling keeps the search for the end of a long row linear.
    await this.fill(Math.min(Math.max(step, 2 * this.length), maxRowSize + 1));
  }

  /** Takes in bytes until the window has `size` of them, the file ends, or the source keeps it waiting. */
  async fill(size: number): Promise<void> {
    const { patienceMs, hasEnough } = this.#options;
    const before = this.length;
    await yieldIfDue();
    this.#makeRoom(size);
    this.isQuiet = false;
    let timer: NodeJS.Timeout | undefined;
    let giveUp = (): void => {};
    if (patienceMs !== undefined) {
      timer = setTimeout(() => {
        this.isQuiet = true;
        giveUp();
      }, patienceMs);
    }
    try {
      while (this.#copyIn(size) && !(this.isQuiet && (this.length > before || hasEnough?.(this)))) {
        this.#pending ??= this.#chunks.next();
        const next = await new Promise<IteratorResult<Uint8Array> | undefined>((resolve, reject) => {
          giveUp = () => resolve(undefined);
          this.#pending?.then(resolve, reject);
        });
        if (!next) continue;
        this.#pending = undefined;
        if (next.done) this.isLast = true;
        else this.#rest = next.value;
      }
    } finally {
      clearTimeout(timer);
    }
  }

  /** Moves on. The bytes must not end between a CR and its LF. */
  consume(bytes: number): void {
    this.#line = this.lineAt(bytes);
    this.#start += bytes;
    this.length -= bytes;
    this.position += bytes;
  }

  /** Moves on to a position that is known to lie in the file. */
  async skipTo(position: number): Promise<void> {
    while (this.position + this.length < position && !this.isLast) {
      if (this.length > 0 && this.bytes.at(-1) !== RETURN) this.consume(this.length);
      await this.fill(this.length + this.#options.step);
    }
    this.consume(position - this.position);
  }

  lineAt(offset: number): number {
    return this.#line + this.#heap.kernels.countLineBreaks(this.address, offset);
  }

  /** As `lineAt`, for offsets that ascend. */
  linesAt(offsets: readonly number[]): number[] {
    let [line, from] = [this.#line, 0];
    return offsets.map((offset) => {
      line += this.#heap.kernels.countLineBreaks(this.address + from, offset - from);
      from = offset;
      return line;
    });
  }

  /** Fails unless the first bytes are UTF-8. */
  checkText(length: number): void {
    const bytes = this.bytes.subarray(0, length);
    if (isUtf8(bytes)) return;
    // Decoding replaces just the bytes that are wrong.
    const again = Buffer.from(bytes.toString());
    const offset = bytes.findIndex((byte, index) => byte !== again[index]);
    throw this.error(
      'CORRUPT_DATA',
      offset < 0 ? length : offset,
      `there are bytes that are not UTF-8. ${ENCODING_ADVICE}`,
    );
  }

  placeAt(offset: number): string {
    return placeOf(this.file.name, this.lineAt(offset));
  }

  error(code: ErrorCode, offset: number, message: string): SpillwayError {
    return new SpillwayError(code, `${this.placeAt(offset)}: ${message}`);
  }

  free(): void {
    this.#region.free();
  }

  #makeRoom(size: number): void {
    if (this.#start > 0) this.#heap.kernels.copy(this.#region.address, this.address, this.length);
    this.#start = 0;
    try {
      this.#region.grow(size, this.length);
    } catch (error) {
      const isLongRow = size > this.#options.step && this.length > 0;
      throw isLongRow ? locate(error, `${this.placeAt(0)}, a row of over ${formatSize(this.length)}`) : error;
    }
  }

  /** Returns whether another chunk is wanted. */
  #copyIn(size: number): boolean {
    const part = this.#rest.subarray(0, Math.max(0, size - this.length));
    this.#heap.write(this.address + this.length, part);
    this.length += part.length;
    this.#rest = this.#rest.subarray(part.length);
    return this.length < size && !this.isLast;
  }

  async *#transcoded(): AsyncGenerator<Uint8Array> {
    const { encoding } = this.#options;
    const decoder = new TextDecoder(encoding, { fatal: true });
    const decode = (chunk?: Uint8Array): Uint8Array => {
      try {
        return Buffer.from(decoder.decode(chunk, { stream: chunk !== undefined }));
      } catch {
        const place = `${this.placeAt(this.length)} or later`;
        throw new SpillwayError(
          'CORRUPT_DATA',
          `${place}: there are bytes that are not ${encoding}. ${ENCODING_ADVICE}`,
        );
      }
    };
    for await (const chunk of this.file.chunks) yield decode(chunk);
    yield decode();
  }
}

/** How messages name a line. */
export function placeOf(file: string, line: number): string {
  return `${quote(file)}, line ${line}`;
}
