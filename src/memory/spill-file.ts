// A run spills to one file that only it can read, and that has no name from the moment it is open, so that it goes
// however the process ends. The file is divided into extents:
//
//   | link to the next extent of its chain | a block's bytes, perhaps compressed |
//   link:  | offset: f64 | stored size: u32 | size: u32 | checksum of the stored bytes: u32 | unused |
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { compressBlock, compressBound } from 'lz4js';
import { quote, SpillwayError } from '../errors/spillway-error.js';
import { Account } from './account.js';
import type { Allocator } from './allocator.js';
import { EXTENTS_SIZE, Extents } from './extents.js';
import type { Address, Heap } from './heap.js';
import { Region } from './region.js';
import { formatSize } from './sizes.js';

/** A block that is to be spilled starts with this many bytes of room. */
export const LINK_SIZE = 32;

// The shared state:  | descriptor + 1: u32 | why the file could not be made: 28 bytes of text | extents |
const FAILURE = 4;
const EXTENTS = 32;
const LZ4_PRODUCED = 4;
const FULL = new Set(['ENOSPC', 'EDQUOT', 'EFBIG']);

/** Where a block lies in the file. */
export interface Link {
  readonly offset: number;
  readonly storedSize: number;
  readonly size: number;
  readonly checksum: number;
}

/** What any thread needs to use a run's spill file. */
export interface SpillSettings {
  readonly state: Address;
  readonly directory: string;
  readonly maxBytes: number;
  readonly compress: boolean;
}

let matchTable: Uint32Array | undefined;

export class SpillFile {
  readonly settings: SpillSettings;
  readonly #allocator: Allocator;
  readonly #heap: Heap;
  readonly #extents: Extents;
  readonly #isOwner: boolean;

  /** For the calling thread, which alone opens and closes the file: a worker's descriptors are closed when it exits. */
  static create(allocator: Allocator, options: Omit<SpillSettings, 'state'>): SpillFile {
    const state = new Account(allocator, 0).allocate(EXTENTS + EXTENTS_SIZE);
    allocator.heap.kernels.fill(state, 0, EXTENTS);
    Extents.clear(allocator.heap, state + EXTENTS);
    return new SpillFile(allocator, { ...options, state }, true);
  }

  constructor(allocator: Allocator, settings: SpillSettings, isOwner = false) {
    this.settings = settings;
    this.#allocator = allocator;
    this.#heap = allocator.heap;
    this.#extents = new Extents(allocator.heap, settings.state + EXTENTS);
    this.#isOwner = isOwner;
  }

  /** Makes the file, if need be. A failure is kept until something has to be spilled, which may be never. */
  open(): void {
    const { state, directory } = this.settings;
    if (this.#heap.u32(state) !== 0) return;
    try {
      const path = join(directory, `spillway-${randomUUID()}`);
      this.#heap.setU32(state, fs.openSync(path, 'wx+', 0o600) + 1);
      fs.unlinkSync(path);
    } catch (error) {
      this.#failure.write(String((error as NodeJS.ErrnoException).code));
    }
  }

  /** The system takes a while to drop a large file, so that is not done on the event loop. */
  async close(): Promise<void> {
    const descriptor = this.#heap.u32(this.settings.state) - 1;
    this.#allocator.release(this.settings.state);
    if (descriptor >= 0) await promisify(fs.close)(descriptor);
  }

  /** Writes a block, and links it from the one before it in its chain. */
  write(account: Account, block: Address, size: number, previous: Link | undefined): Link {
    using packed = new Region(account);
    const stored = this.#compress(packed, block, size) ?? this.#heap.bytes(block, size);
    const { maxBytes } = this.settings;
    const offset = this.#extents.take(stored.length, maxBytes);
    if (offset === undefined) {
      throw new SpillwayError(
        'SPILL_FULL',
        `The run needs to spill more than spill.maxBytes, ${formatSize(maxBytes)}. Raise it, or the memory option.`,
      );
    }
    const link = { offset, storedSize: stored.length, size, checksum: this.#checksumOf(stored, size) };
    this.#transfer('write', stored.fill(0, 0, LINK_SIZE), offset);
    if (previous) this.#transfer('write', encodeLink(link), previous.offset);
    return link;
  }

  /** Reads a block of no more than `largest` bytes into a region, and returns the link that follows it. */
  read(account: Account, link: Link, largest: number, target: Region): Link {
    const { offset, storedSize, size, checksum } = link;
    if (
      !(Number.isSafeInteger(offset) && offset >= 0 && LINK_SIZE < storedSize && storedSize <= size && size <= largest)
    )
      throw this.#damaged();
    using packed = new Region(account);
    const block = target.renew(size);
    const address = storedSize < size ? packed.renew(storedSize) : block;
    const stored = this.#heap.bytes(address, storedSize);
    this.#transfer('read', stored, offset);
    if (this.#checksumOf(stored, size) !== checksum) throw this.#damaged();
    if (address !== block) {
      // The block's room for a link is unused here, so it serves the decoder as its state.
      const { kernels } = this.#heap;
      const [out, room] = [block + LINK_SIZE, size - LINK_SIZE];
      kernels.startLz4(block);
      const decoded = kernels.lz4Decode(block, out, out, room, address + LINK_SIZE, storedSize - LINK_SIZE);
      if (!decoded || this.#heap.u32(block + LZ4_PRODUCED) !== room) throw this.#damaged();
    }
    return decodeLink(stored);
  }

  /** Lets an extent be written over. */
  discard({ offset, storedSize }: Link): void {
    this.#extents.give(offset, storedSize);
  }

  get #failure(): Buffer {
    return this.#heap.bytes(this.settings.state + FAILURE, EXTENTS - FAILURE);
  }

  /** It covers `size` too, which says whether the bytes are compressed. */
  #checksumOf({ byteOffset, length }: Buffer, size: number): number {
    return (this.#heap.kernels.checksum(byteOffset + LINK_SIZE, length - LINK_SIZE) ^ size) >>> 0;
  }

  #compress(target: Region, block: Address, size: number): Buffer | undefined {
    if (!this.settings.compress) return undefined;
    const room = compressBound(size);
    const bytes = this.#heap.bytes(target.renew(LINK_SIZE + room), LINK_SIZE + room);
    // lz4js corrupts its output unless the table is cleared, and gives 0 if it finds no match.
    matchTable ??= new Uint32Array(2 ** 16);
    const source = this.#heap.bytes(block + LINK_SIZE, size - LINK_SIZE);
    const length = compressBlock(source, bytes.subarray(LINK_SIZE), 0, source.length, matchTable.fill(0));
    return length > 0 && length < source.length ? bytes.subarray(0, LINK_SIZE + length) : undefined;
  }

  #transfer(direction: 'read' | 'write', bytes: Buffer, offset: number): void {
    if (this.#isOwner) this.open();
    const descriptor = this.#heap.u32(this.settings.state) - 1;
    if (descriptor < 0) throw this.#failed('make', this.#failure.toString().replaceAll('\0', ''));
    for (let done = 0, step = 0; done < bytes.length; done += step) {
      try {
        const range = [descriptor, bytes, done, bytes.length - done, offset + done] as const;
        step = direction === 'read' ? fs.readSync(...range) : fs.writeSync(...range);
      } catch (cause) {
        throw this.#failed(direction, String((cause as NodeJS.ErrnoException).code), cause);
      }
      if (step === 0) throw this.#damaged();
    }
  }

  #failed(action: string, code: string, cause?: unknown): SpillwayError {
    const advice = 'Set spill.directory to a writable folder with room, or raise the memory option.';
    const message = `Cannot ${action} a spill file in ${quote(this.settings.directory)} (${code}). ${advice}`;
    return new SpillwayError(FULL.has(code) ? 'SPILL_FULL' : 'IO', message, cause ? { cause } : undefined);
  }

  #damaged(): SpillwayError {
    return new SpillwayError(
      'CORRUPT_DATA',
      `A spill file in ${quote(this.settings.directory)} does not read back as it was written. Check that disk.`,
    );
  }
}

function encodeLink({ offset, storedSize, size, checksum }: Link): Buffer {
  const bytes = Buffer.allocUnsafe(20);
  bytes.writeDoubleLE(offset);
  bytes.writeUInt32LE(storedSize, 8);
  bytes.writeUInt32LE(size, 12);
  bytes.writeUInt32LE(checksum, 16);
  return bytes;
}

function decodeLink(bytes: Buffer): Link {
  return {
    offset: bytes.readDoubleLE(),
    storedSize: bytes.readUInt32LE(8),
    size: bytes.readUInt32LE(12),
    checksum: bytes.readUInt32LE(16),
  };
}
