import { SpillwayError } from '../../../../errors/spillway-error.js';
import type { Account } from '../../../../memory/account.js';
import { blockSize } from '../../../../memory/allocator.js';
import type { BudgetShare } from '../../../../memory/budget.js';
import type { Address } from '../../../../memory/heap.js';
import { formatSize, MIB } from '../../../../memory/sizes.js';
import { unlessAborted } from '../../../../streams/abortable.js';
import { PART_SIZE, type WriteSettings } from './write-options.js';

export const MOST_PARTS = 10_000;

/** Uploads take at most this part of the run's memory, which is two parts under a budget of 32 MiB. */
const SHARE = 1 / 3;
/** One is filled while the other is sent. Any more come out of spare memory. */
const PARTS_RESERVED = 2;
/** Larger parts save few requests, and cost more to send again. */
const USUAL_PART = 8 * MIB;
/** Parts are smaller than usual, as far as S3 allows, where fewer than this many would fit. */
const PARTS_WANTED = 4;
/** Some stores want equal parts, so they stay equal up to 24 GiB or more. Doubling then passes 2 TiB, given memory. */
const GROWTH = { after: 5000, every: 500 };

/** The size of the part with this index, from 0, where uploads may hold `allowance` bytes. */
export function partSizeAt(index: number, allowance: number): number {
  const wholeMebibytes = (bytes: number) => Math.max(PART_SIZE.least, Math.floor(bytes / MIB) * MIB);
  const first = wholeMebibytes(Math.min(USUAL_PART, allowance / PARTS_WANTED));
  const doublings = Math.max(0, Math.ceil((index + 1 - GROWTH.after) / GROWTH.every));
  return wholeMebibytes(Math.min(first * 2 ** doublings, allowance, PART_SIZE.most));
}

/** The blocks of all the uploads of a run. It keeps the run's place in the budget until `close`, even past its end. */
export class PartMemory {
  readonly account: Account;
  readonly #budget: BudgetShare;
  readonly #settings: WriteSettings;
  /** Fixed, so that the parts of an object stay equal as other runs come and go. */
  readonly #allowance: number;
  readonly #reserved: number;
  readonly #giveBack: () => void;
  readonly #inFlight = new Set<Promise<void>>();

  constructor(budget: BudgetShare, settings: WriteSettings, outputs = 1) {
    this.account = budget.openAccount();
    this.#budget = budget;
    this.#settings = settings;
    this.#allowance = (SHARE * budget.fairShare()) / outputs;
    const wanted = Math.min(PARTS_RESERVED * blockSize(this.partSize(0)), this.#allowance);
    this.#reserved = this.account.tryReserve(wanted) ? wanted : 0;
    this.#giveBack = budget.lend(this.#reserved);
  }

  partSize(index: number): number {
    return this.#settings.partSize ?? partSizeAt(index, this.#allowance);
  }

  /** A block, once enough parts have been sent to make room. It waits only for the network, never for other holders. */
  async allocate(bytes: number, signal: AbortSignal): Promise<Address> {
    while (this.#inFlight.size > 0) {
      const address = this.#hasRoom(blockSize(bytes)) ? this.account.tryAllocate(bytes) : 0;
      if (address !== 0) return address;
      await unlessAborted(Promise.race(this.#inFlight), signal);
    }
    try {
      return this.account.allocate(bytes);
    } catch (cause) {
      const message = `The memory budget has no room for a part of ${formatSize(bytes)} on its way to S3.`;
      throw new SpillwayError('OUT_OF_MEMORY', `${message} Raise the memory option.`, { cause });
    }
  }

  /** Releases a block once the request that reads it has settled. */
  releaseAfter(address: Address, sending: Promise<void>): Promise<void> {
    const sent = sending.finally(() => {
      this.#inFlight.delete(released);
      this.account.allocator.release(address);
    });
    const released: Promise<void> = sent.catch(() => {});
    this.#inFlight.add(released);
    return sent;
  }

  /** Leaves its reserved bytes to the rest of the run. Call it at most once, when every part has been sent. */
  endReservation(): void {
    this.account.tryReserve(0);
    this.#giveBack();
  }

  /** Call it once every upload is committed or discarded. */
  close(): void {
    this.account.close();
    this.#budget.leave();
  }

  #hasRoom(bytes: number): boolean {
    const held = this.account.used + bytes;
    const fits = held <= this.#reserved || (held <= this.#allowance && bytes <= this.#budget.spare());
    return fits && this.#inFlight.size < this.#settings.concurrency;
  }
}
