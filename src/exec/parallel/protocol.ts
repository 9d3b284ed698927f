import type { MessagePort } from 'node:worker_threads';
import { type ErrorCode, SpillwayError } from '../../errors/spillway-error.js';
import type { Address } from '../../memory/heap.js';
import type { SpillSettings } from '../../memory/spill-file.js';
import type { Report } from './driver.js';
import type { Fragment } from './fragment.js';

const NEXT_SPLIT = 0;
const CANCELLED = 1;
const SLOTS = 2;

/** The few words of shared memory that the drivers of one fragment must agree on without waiting for a message. */
export class SharedState {
  readonly words: Int32Array;

  static create(slots: number): SharedState {
    return new SharedState(new Int32Array(new SharedArrayBuffer(4 * (SLOTS + slots))));
  }

  constructor(words: Int32Array) {
    this.words = words;
  }

  /** How many splits have been taken. */
  get claimed(): number {
    return Atomics.load(this.words, NEXT_SPLIT);
  }

  get cancelled(): boolean {
    return Atomics.load(this.words, CANCELLED) === 1;
  }

  cancel(): void {
    Atomics.store(this.words, CANCELLED, 1);
  }

  /** Takes the earliest free split, if it is among the first `known`. */
  claim(known: number): number | undefined {
    for (let next = this.claimed; next < known; next = this.claimed) {
      if (Atomics.compareExchange(this.words, NEXT_SPLIT, next, next + 1) === next) return next;
    }
    return undefined;
  }

  /** Whether the worker for a slot has loaded, or has been withdrawn. */
  isTaken(slot: number): boolean {
    return Atomics.load(this.words, SLOTS + slot) === 1;
  }

  /**
   * Whether this thread is the first to take a driver's slot. The worker takes it before it touches the run's memory.
   * The calling thread takes it to withdraw a worker that is still loading, which then never starts.
   */
  takeSlot(slot: number): boolean {
    return Atomics.exchange(this.words, SLOTS + slot, 1) === 0;
  }
}

/** Asks a worker to run one driver. All else about it goes through `port`. */
export interface Job {
  readonly fragment: Fragment;
  readonly state: Int32Array;
  readonly slot: number;
  readonly drivers: number;
  readonly firstSplit: number;
  readonly spill: SpillSettings;
  /** How many bytes of batches the driver may have waiting for the consumer. */
  readonly credit: number;
  readonly port: MessagePort;
}

export type ToWorker =
  /** Every worker hears of every split, so it travels as text that only the taker parses. */
  | { readonly kind: 'split'; readonly index: number; readonly json: string }
  | { readonly kind: 'no more splits' }
  | { readonly kind: 'consumed'; readonly bytes: number }
  | { readonly kind: 'read done'; readonly id: number; readonly error?: WireError };

export type FromWorker =
  | Exclude<Report, { kind: 'error' }>
  /** For the `merge` of the sink at this place among `piecesOf` the fragment. */
  | { readonly kind: 'result'; readonly place: number; readonly result: unknown }
  | { readonly kind: 'error'; readonly split: number | undefined; readonly error: WireError }
  | {
      readonly kind: 'read';
      readonly id: number;
      readonly file: number;
      readonly start: number;
      readonly length: number;
      readonly target: Address;
    };

/** Cloning an error would drop its class and its code. */
export interface WireError {
  readonly code: ErrorCode | undefined;
  readonly message: string;
  readonly cause: Error | undefined;
}

export function toWire(error: unknown): WireError {
  if (error instanceof SpillwayError) {
    return { code: error.code, message: error.message, cause: error.cause instanceof Error ? error.cause : undefined };
  }
  return { code: undefined, message: String(error), cause: error instanceof Error ? error : undefined };
}

export function fromWire({ code, message, cause }: WireError): Error {
  return code ? new SpillwayError(code, message, cause && { cause }) : (cause ?? new Error(message));
}
