import { SpillwayError } from '../errors/spillway-error.js';
import { FIRST_BLOCK, HEAP_END, HeapFault } from '../kernels/heap-layout.js';
import type { Kernels } from '../kernels/module.generated.js';

/** An offset into the heap. It means the same on every thread. 0 is no address. */
export type Address = number;

/** Bytes in the heap. */
export interface Span {
  readonly address: Address;
  readonly length: number;
}

const WASM_PAGE = 65536;
/** Growing interrupts every thread, so it is done in large steps. Pages cost nothing until they are touched. */
const GROWTH = 32 * 2 ** 20;
/** Kernels read whole vectors and groups, and load bytes into the cache early, so they read a little past the last block. */
const READ_MARGIN = 4096;

/** What another thread needs to use the same heap. */
export interface SharedHeap {
  readonly memory: WebAssembly.Memory;
  readonly module: WebAssembly.Module;
}

function fail(fault: HeapFault): never {
  throw fault === HeapFault.LockAbandoned
    ? new SpillwayError('IO', 'A thread stopped while it held the memory allocator.')
    : new Error('A block of the heap was released twice.');
}

/** One thread's window on the shared memory that holds all data, with the kernels that work on it. */
export class Heap {
  readonly shared: SharedHeap;
  readonly kernels: Kernels;
  #buffer!: ArrayBufferLike;
  #words!: Uint32Array;
  #floats!: Float64Array;
  #size = 0;

  static create(module: WebAssembly.Module): Heap {
    try {
      const memory = new WebAssembly.Memory({
        initial: (FIRST_BLOCK + GROWTH) / WASM_PAGE,
        maximum: 65536,
        shared: true,
      });
      return new Heap({ memory, module });
    } catch (cause) {
      if (!(cause instanceof RangeError)) throw cause;
      const message =
        'The heap could not be reserved. It takes about 10 GiB of address space, of which only what a run uses is ' +
        "memory. Lift the process's limit on virtual memory, as with `ulimit -v unlimited` or systemd's LimitAS=infinity.";
      throw new SpillwayError('OUT_OF_MEMORY', message, { cause });
    }
  }

  constructor(shared: SharedHeap) {
    this.shared = shared;
    const host = { fail, growTo: (end: number) => this.#growTo(end >>> 0) };
    const instance = new WebAssembly.Instance(shared.module, { env: { memory: shared.memory }, host });
    this.kernels = instance.exports as unknown as Kernels;
    this.#reach(1);
  }

  u32(at: Address): number {
    if (at >= this.#size) this.#reach(at + 4);
    return this.#words[at >>> 2]!;
  }

  setU32(at: Address, value: number): void {
    if (at >= this.#size) this.#reach(at + 4);
    this.#words[at >>> 2] = value;
  }

  f64(at: Address): number {
    if (at >= this.#size) this.#reach(at + 8);
    return this.#floats[at >>> 3]!;
  }

  setF64(at: Address, value: number): void {
    if (at >= this.#size) this.#reach(at + 8);
    this.#floats[at >>> 3] = value;
  }

  /** A view, not a copy. It stays good while its block is held, however the heap grows. */
  bytes(at: Address, length: number): Buffer {
    this.#reach(at + length);
    return Buffer.from(this.#buffer, at, length);
  }

  /** As `bytes`, for `count` elements of a typed array. */
  view<View>(
    type: { new (buffer: ArrayBufferLike, offset: number, count: number): View; BYTES_PER_ELEMENT: number },
    at: Address,
    count: number,
  ): View {
    this.#reach(at + count * type.BYTES_PER_ELEMENT);
    return new type(this.#buffer, at, count);
  }

  /** Copies bytes in. `fill` does so at full speed, where `set` moves shared memory a byte at a time. */
  write(at: Address, source: Uint8Array): void {
    if (source.length > 0) this.bytes(at, source.length).fill(source);
  }

  /** Copies bytes out, to memory that the garbage collector owns. */
  read(at: Address, length: number): Buffer {
    return Buffer.allocUnsafeSlow(length).fill(length > 0 ? this.bytes(at, length) : 0);
  }

  /** Makes addresses below `end` exist, unless the system refuses. It is called under the allocator's lock. */
  #growTo(end: Address): boolean {
    this.#reach(end + READ_MARGIN);
    const missing = end + READ_MARGIN - this.#size;
    if (missing <= 0) return true;
    const step = Math.min(missing + GROWTH, HEAP_END + WASM_PAGE - this.#size);
    try {
      this.shared.memory.grow(Math.ceil(step / WASM_PAGE));
      return true;
    } catch {
      return false;
    }
  }

  /** This thread's views lag behind another thread's growth until `grow(0)` renews them. */
  #reach(end: Address): void {
    if (end <= this.#size) return;
    const { memory } = this.shared;
    if (end > memory.buffer.byteLength) memory.grow(0);
    this.#buffer = memory.buffer;
    this.#size = this.#buffer.byteLength;
    this.#words = new Uint32Array(this.#buffer);
    this.#floats = new Float64Array(this.#buffer);
  }
}
