import { setMaxListeners } from 'node:events';
import type { BudgetShare } from '../../../../memory/budget.js';
import type { RequestCounters } from '../../store.js';
import { ClientLease, type StoreOptions } from '../client.js';
import { S3Connection } from '../connection.js';
import { contentTypeOf } from './content-types.js';
import { PartMemory } from './part-memory.js';
import { checkWriteOptions, PART_SIZE, type WriteOptions, type WriteSettings } from './write-options.js';

/** What every writer takes, for an `s3://` destination. */
export interface UploadOptions extends StoreOptions {
  /** Tunes the upload. */
  readonly write?: WriteOptions;
}

export const UPLOAD_OPTIONS: readonly (keyof UploadOptions)[] = ['s3', 'anonymous', 'write'];

/** What a run lends to its uploads. */
export interface RunResources {
  readonly budget: BudgetShare;
  readonly counters: RequestCounters;
  /** How many outputs of the run are written at once, if several. */
  readonly outputs?: number;
}

/** Cleaning up holds back the failure that led to it, so it gets little more time than one silent request. */
const CLEAN_UP_MS = 15_000;

/**
 * What the S3 sinks and folders of one write share: a client, and memory for parts. It costs nothing unless one is
 * opened. Destinations are opened before their run begins and committed after it ends, so this outlives the run on both
 * sides.
 */
export class Uploader {
  readonly #settings: WriteSettings;
  #lease: ClientLease;
  #counters: RequestCounters = { requests: 0, retries: 0, bytesRead: 0 };
  #budget: BudgetShare | undefined;
  #memory: PartMemory | undefined;
  #isUsed = false;

  /** Whoever makes one must `close` it. The `extension` of the format's files gives the objects their content type. */
  constructor(options: UploadOptions = {}, extension = '') {
    const settings = checkWriteOptions(options.write);
    const objectOptions = { ContentType: contentTypeOf(extension), ...settings.objectOptions };
    this.#settings = { ...settings, objectOptions };
    this.#lease = new ClientLease(options, this.#settings.concurrency);
  }

  /** The run's, once it has begun. They go on counting after its end. */
  get counters(): RequestCounters {
    return this.#counters;
  }

  /** The memory for parts. No byte can be written before `attach`. */
  get memory(): PartMemory {
    if (!this.#budget) throw new Error('An upload was written to before its run began.');
    this.#memory ??= new PartMemory(this.#budget, this.#settings);
    return this.#memory;
  }

  /** The memory that the run must be sure of before it starts: a part to fill, and one to send. */
  get needs(): { least: number; wanted: number }[] {
    const bytes = 2 * (this.#settings.partSize ?? PART_SIZE.least);
    return this.#isUsed ? [{ least: bytes, wanted: 2 * bytes }] : [];
  }

  /** Call it as the run begins: later, a blocking step could have left no memory for parts. */
  attach({ budget, counters, outputs }: RunResources): void {
    counters.requests += this.#counters.requests;
    counters.retries += this.#counters.retries;
    this.#counters = counters;
    this.#budget = budget;
    if (this.#isUsed) this.#memory = new PartMemory(budget, this.#settings, outputs);
  }

  /** Takes the memory for further parts from another run of the same write. No upload may be under way. */
  moveTo(budget: BudgetShare): void {
    this.detach();
    this.#budget = budget;
  }

  /** Has the run set memory aside for uploads, though no destination on S3 is open yet. */
  expectUploads(): void {
    this.#isUsed = true;
  }

  /** Sets the memory for parts aside now, in a run that was attached before any destination was open. */
  reserveParts(): void {
    this.#memory ??= new PartMemory(this.#budget!, this.#settings);
  }

  /** Makes later connections with another client. None may be in use. */
  useClient(options: StoreOptions): void {
    this.#lease.release();
    this.#lease = new ClientLease(options, this.#settings.concurrency);
  }

  /** Says that no more bytes will come, though the run goes on. */
  finishParts(): void {
    this.#memory?.endReservation();
  }

  /** Returns the run's memory. A run that starts again may be attached again. */
  detach(): void {
    this.#memory?.close();
    this.#memory = this.#budget = undefined;
  }

  /** A connection to S3 whose requests end with `signal`. */
  connect(signal: AbortSignal): S3Connection {
    this.#isUsed = true;
    setMaxListeners(0, signal); // Every request listens.
    const counters = () => this.#counters;
    return new S3Connection(this.#lease, {
      signal,
      settings: this.#settings,
      get counters() {
        return counters();
      },
    });
  }

  /** A connection for undoing what a write has begun, which works after an abort too. */
  connectForCleanUp(): S3Connection {
    return this.connect(AbortSignal.timeout(CLEAN_UP_MS));
  }

  /** Call it once every sink is committed or discarded. */
  close(): void {
    this.#lease.release();
    this.detach();
  }
}
