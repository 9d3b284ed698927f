import { locate, SpillwayError, withSentence } from '../../errors/spillway-error.js';
import type { Account } from '../../memory/account.js';
import type { Address } from '../../memory/heap.js';
import { Region } from '../../memory/region.js';
import { formatSize, MIB } from '../../memory/sizes.js';
import { unlessAborted } from '../../streams/abortable.js';
import { yieldIfDue } from '../../streams/time-slice.js';
import type { ByteFile } from '../fetch/byte-source.js';
import type { ChunkData } from './chunk.js';
import { ENCODING_ADVICE, RETURN, TextSpan } from './span.js';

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
  /** Ends a wait for bytes, with its reason. */
  readonly signal?: AbortSignal;
}

/** A run that wants only the first rows of a file reads no more than this. */
const FIRST_STEP = MIB;
const BYTE_ORDER_MARK = Buffer.from('\ufeff');
const NO_BYTES: Uint8Array = new Uint8Array(0);

/** The part of a text file that has arrived and is not yet made into rows, as UTF-8 in the heap. */
export class TextWindow extends TextSpan {
  readonly file: ByteFile;
  length = 0;
  isLast = false;
  /** Whether the last wait for bytes ran out of patience. */
  isQuiet = false;
  /** How many bytes lie before the window. */
  position = 0;
  #start = 0;
  readonly #account: Account;
  #region: Region;
  readonly #options: TextWindowOptions;
  readonly #chunks: AsyncIterator<Uint8Array>;
  #pending: Promise<IteratorResult<Uint8Array>> | undefined;
  /** What is left of the last chunk. */
  #rest = NO_BYTES;

  /** Whoever makes a window must `open` it. */
  constructor(account: Account, file: ByteFile, options: TextWindowOptions) {
    super(account.heap, file.name, 1);
    this.file = file;
    this.#account = account;
    this.#region = new Region(account);
    // No more than one row may hold is taken in at once, so that a longer one is noticed whatever the step.
    this.#options = { ...options, step: Math.min(options.step, options.maxRowSize + 1) };
    this.#chunks = (options.encoding === 'utf-8' ? file.chunks : this.#transcoded())[Symbol.asyncIterator]();
  }

  get address(): Address {
    return this.#region.address + this.#start;
  }

  /** About how many of the file's stored bytes lie before the window. They may be gzip, or in another encoding. */
  get storedPosition(): number {
    return (this.file.storedBytes() * this.position) / (this.position + this.length + this.#rest.length);
  }

  /** Whether the window is longer than a row may be. */
  get isTooLong(): boolean {
    return this.length > this.#options.maxRowSize;
  }

  /** Takes in the first bytes, less any byte order mark. */
  async open(): Promise<void> {
    const size = Math.min(this.#options.step, FIRST_STEP);
    while (this.length < BYTE_ORDER_MARK.length && !this.isLast) await this.fill(size);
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
    if (this.isTooLong) {
      const advice = 'Look for a quote that is never closed or for missing line breaks, or raise maxRowSize.';
      throw this.error('LIMIT_EXCEEDED', 0, `the row is longer than ${formatSize(maxRowSize)}. ${advice}`);
    }
    // Doubling keeps the search for the end of a long row linear.
    await this.fill(Math.min(Math.max(step, 2 * this.length), maxRowSize + 1));
  }

  /** Takes in bytes until the window has `size` of them, the file ends, or the source keeps it waiting. */
  async fill(size: number): Promise<void> {
    const { patienceMs, hasEnough, signal } = this.#options;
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
        this.#pending ??= signal ? unlessAborted(this.#chunks.next(), signal) : this.#chunks.next();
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
    this.passLines(bytes);
    this.#start += bytes;
    this.length -= bytes;
    this.position += bytes;
  }

  /** Moves on past whole rows, and gives them as a chunk. It is the file's last if nothing is left after `unread` bytes. */
  take<Details>(length: number, details: Details, unread = 0): ChunkData<Details> {
    const isLast = this.isLast && length + unread === this.length;
    const chunk = { name: this.name, address: this.address, length, line: this.lineAt(0), isLast, details };
    this.consume(length);
    return chunk;
  }

  /** Moves on to a position that is known to lie in the file. */
  async skipTo(position: number): Promise<void> {
    while (this.position + this.length < position && !this.isLast) {
      if (this.length > 0 && this.bytes.at(-1) !== RETURN) this.consume(this.length);
      await this.fill(this.length + this.#options.step);
    }
    this.consume(position - this.position);
  }

  free(): void {
    this.#region.free();
  }

  /** Puts the window at the start of a block of this size. A block whose chunks are still in use is left to them. */
  #makeRoom(size: number): void {
    const [from, old] = [this.address, this.#region];
    try {
      if (old.address !== 0 && !this.#account.allocator.isSole(old.address)) {
        const region = new Region(this.#account);
        this.heap.kernels.copy(region.grow(Math.max(size, this.length), 0), from, this.length);
        this.#region = region;
        old.free();
      } else if (this.#start > 0) this.heap.kernels.copy(old.address, from, this.length);
      this.#start = 0;
      this.#region.grow(size, this.length);
    } catch (error) {
      const isLongRow = size > this.#options.step && this.length > 0;
      if (!isLongRow) throw error;
      const advice = 'If no row should be so long, look for a quote that is never closed, or lower maxRowSize.';
      throw withSentence(locate(error, `${this.placeAt(0)}, a row of over ${formatSize(this.length)}`), advice);
    }
  }

  /** Returns whether another chunk is wanted. */
  #copyIn(size: number): boolean {
    const part = this.#rest.subarray(0, Math.max(0, size - this.length));
    this.heap.write(this.address + this.length, part);
    this.length += part.length;
    // Not even an empty view may outlive its chunk.
    this.#rest = part.length < this.#rest.length ? this.#rest.subarray(part.length) : NO_BYTES;
    const mayReadDirectly =
      this.#options.encoding === 'utf-8' && !this.#pending && !this.isLast && !this.#options.signal?.aborted;
    if (mayReadDirectly && this.file.readInto && this.length < size)
      this.length += this.file.readInto(this.heap.bytes(this.address + this.length, size - this.length));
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
