import { isUtf8 } from 'node:buffer';
import { type ErrorCode, quote, SpillwayError } from '../../errors/spillway-error.js';
import { Freeable } from '../../memory/freeable.js';
import type { Address, Heap } from '../../memory/heap.js';

export const LINE_FEED = 0x0a;
export const RETURN = 0x0d;
export const ENCODING_ADVICE = "Name the file's encoding, as in encoding: 'windows-1252' or 'utf-16le'.";

/** A stretch of a text file, as UTF-8 in the heap. Offsets count from its start. */
export abstract class TextSpan extends Freeable {
  readonly heap: Heap;
  /** The file's name, for messages. */
  readonly name: string;
  abstract readonly address: Address;
  abstract readonly length: number;
  /** Whether the file ends where the span does. */
  abstract readonly isLast: boolean;
  #firstLine: number;
  /** The last offset that was asked about, so that ascending ones take linear time. */
  #known: { offset: number; line: number };

  constructor(heap: Heap, name: string, line: number) {
    super();
    this.heap = heap;
    this.name = name;
    this.#firstLine = line;
    this.#known = { offset: 0, line };
  }

  /** A view, good until the span moves or is freed. */
  get bytes(): Buffer {
    return this.heap.bytes(this.address, this.length);
  }

  lineAt(offset: number): number {
    const from = this.#known.offset <= offset ? this.#known : { offset: 0, line: this.#firstLine };
    const line = from.line + this.heap.kernels.countLineBreaks(this.address, from.offset, offset);
    this.#known = { offset, line };
    return line;
  }

  /** Where the line starts that has this offset. */
  lineStart(offset: number): number {
    const { bytes } = this;
    let start = offset;
    while (start > 0 && bytes[start - 1] !== LINE_FEED && bytes[start - 1] !== RETURN) start--;
    return start;
  }

  /** Where the line after it starts, or else the end of the span. */
  lineEnd(offset: number): number {
    return this.heap.kernels.endOfLine(this.address, offset, this.length);
  }

  /** The offset of the first byte in a range that is not UTF-8, if there is one. */
  findBadByte(from: number, to: number): number | undefined {
    const bytes = this.bytes.subarray(from, to);
    if (isUtf8(bytes)) return undefined;
    // Decoding replaces just the bytes that are wrong.
    const again = Buffer.from(bytes.toString());
    const offset = bytes.findIndex((byte, index) => byte !== again[index]);
    return offset < 0 ? to - 1 : from + offset;
  }

  badByteError(offset: number): SpillwayError {
    return this.error('CORRUPT_DATA', offset, `there are bytes that are not UTF-8. ${ENCODING_ADVICE}`);
  }

  /** Fails unless the first bytes are UTF-8. */
  checkText(length: number): void {
    const offset = this.findBadByte(0, length);
    if (offset !== undefined) throw this.badByteError(offset);
  }

  placeAt(offset: number): string {
    return placeOf(this.name, this.lineAt(offset));
  }

  error(code: ErrorCode, offset: number, message: string): SpillwayError {
    return new SpillwayError(code, `${this.placeAt(offset)}: ${message}`);
  }

  /** For a span that is about to move on by so many bytes. */
  protected passLines(bytes: number): void {
    this.#firstLine = this.lineAt(bytes);
    this.#known = { offset: 0, line: this.#firstLine };
  }
}

/** How messages name a line. */
export function placeOf(file: string, line: number): string {
  return `${quote(file)}, line ${line}`;
}

/** The length of some bytes without the carriage returns at their end, which a line feed may yet follow. */
export function settledLength(bytes: Buffer): number {
  return bytes.length - (bytes.at(-1) !== RETURN ? 0 : bytes.at(-2) === RETURN ? 2 : 1);
}
