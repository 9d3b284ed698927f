import type { MessagePort } from 'node:worker_threads';
import { type ErrorCode, SpillwayError } from '../../errors/spillway-error.js';
import type { Address } from '../../memory/heap.js';
import type { SpillSettings } from '../../memory/spill-file.js';
import type { Report } from './driver.js';
import type { Fragment } from './fragment.js';

const NEXT_UNIT = 0;
const CANCELLED = 1;
const SEATS = 2;

enum Seat {
  Open,
  Taken,
  Withdrawn,
}

/** The few words of shared memory that the lanes of one fragment must agree on without waiting for a message. */
export class Board {
  readonly words: Int32Array;

  static create(seats: number): Board {
    return new Board(new Int32Array(new SharedArrayBuffer(4 * (SEATS + seats))));
  }

  constructor(words: Int32Array) {
    this.words = words;
  }

  /** How many units have been taken. */
  get claimed(): number {
    return Atomics.load(this.words, NEXT_UNIT);
  }

  get cancelled(): boolean {
    return Atomics.load(this.words, CANCELLED) === 1;
  }

  cancel(): void {
    Atomics.store(this.words, CANCELLED, 1);
  }

  /** Takes the earliest free unit, if it is among the first `known`. */
  claim(known: number): number | undefined {
    for (let next = this.claimed; next < known; next = this.claimed) {
      if (Atomics.compareExchange(this.words, NEXT_UNIT, next, next + 1) === next) return next;
    }
    return undefined;
  }

  /** A worker takes its seat before it touches the run's memory. It may have taken so long to load that it is too late. */
  takeSeat(seat: number): boolean {
    return Atomics.compareExchange(this.words, SEATS + seat, Seat.Open, Seat.Taken) === Seat.Open;
  }

  /** True if the worker had not started, and now never will. */
  withdrawSeat(seat: number): boolean {
    return Atomics.compareExchange(this.words, SEATS + seat, Seat.Open, Seat.Withdrawn) === Seat.Open;
  }
}

/** Asks a worker to run one lane. All else about it goes through `port`. */
export interface Job {
  readonly fragment: Fragment;
  readonly board: Int32Array;
  readonly seat: number;
  readonly lanes: number;
  readonly firstUnit: number;
  readonly spill: SpillSettings;
  /** How many bytes of batches the lane may have waiting for the consumer. */
  readonly credit: number;
  readonly port: MessagePort;
}

export type ToWorker =
  /** Every worker hears of every unit, so it travels as text that only the taker parses. */
  | { readonly kind: 'unit'; readonly index: number; readonly json: string }
  | { readonly kind: 'no more units' }
  | { readonly kind: 'consumed'; readonly bytes: number }
  | { readonly kind: 'read done'; readonly id: number; readonly error?: WireError };

export type FromWorker =
  | Exclude<Report, { kind: 'error' }>
  | { readonly kind: 'error'; readonly unit: number | undefined; readonly error: WireError }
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
