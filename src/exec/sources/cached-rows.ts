// The rows of one run, kept for later ones. They have a place of their own in the budget, and a spill file of their own.

import { pickColumns } from '../../compute/cast/pick-columns.js';
import type { Batch, Batches } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import {
  concatSpillable,
  NO_BATCHES,
  releaseSpillable,
  type SpillableBatches,
  SpillableWriter,
} from '../../compute/spill/spillable-batches.js';
import { invalidPlan } from '../../errors/messages.js';
import { SpillwayError } from '../../errors/spillway-error.js';
import type { TableVersion } from '../../io/lakehouse/snapshot.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import { type BudgetShare, joinBudget, MAX_BUDGET, type MemoryBudget } from '../../memory/budget.js';
import { SpillFile } from '../../memory/spill-file.js';
import { replay } from '../../ops/materialize.js';
import { bounded, reshape } from '../../ops/reshape.js';
import { workspaces } from '../../ops/workspaces.js';
import { assumeColumns, mayLackColumns } from '../../plan/binder/columns/assumed-columns.js';
import type { Schema } from '../../types/data-type.js';
import { timed } from '../metrics/timing.js';
import { batchSplits } from '../parallel/split-source.js';
import type { Engine } from '../run/engine.js';
import type { Run } from '../run/run.js';
import type { OpenSource, SourceOpening } from './source.js';

/** All caches together keep at most this part of a budget, and of the heap, so that runs can still do their work. */
const CACHES_SHARE = 1 / 4;
/** A batch is kept only while the budget has room for this many, since other runs may be guaranteed most of it. */
const SPARE_BATCHES = 8;

/** The bytes that caches hold in each budget, and in each engine's heap. */
const held = new WeakMap<MemoryBudget | Engine, number>();

export class CachedRows {
  /** The versions of tables that the rows come from. */
  readonly versionsRead: readonly TableVersion[];
  readonly #schema: Schema;
  /** Holding it keeps the heap that the rows are in. */
  readonly #engine: Engine;
  readonly #budget: MemoryBudget;
  readonly #share: BudgetShare;
  readonly #account: Account;
  readonly #spill: SpillFile;
  #rows: SpillableBatches = NO_BATCHES;
  #counted = 0;
  /** The runs that hold it, and one more until it is disposed of. */
  #holders = 1;
  #isDisposed = false;

  /** Whoever makes one must `dispose` of it. It takes its budget and its spill options from the run. */
  constructor({ engine, allocator, options, versionsRead }: Run, schema: Schema) {
    this.versionsRead = [...versionsRead.values()].flat();
    this.#schema = schema;
    this.#engine = engine;
    this.#budget = options.budget;
    this.#share = joinBudget(options.budget, allocator);
    this.#account = this.#share.openAccount();
    this.#spill = SpillFile.create(allocator, options.spill);
  }

  /** Copies the first batches to the heap, and the rest to disk. Gives the number of rows. */
  async fill(batches: Batches, context: Context): Promise<number> {
    using kept = new SpillableWriter({ ...context, account: this.#account }, { keepsDictionaries: true });
    using spilled = new SpillableWriter({ ...context, spill: this.#spill }, { keepsDictionaries: true });
    for await (const { batch, arena } of workspaces(bounded(batches, context), context, [])) {
      const keep = spilled.rows === 0 && this.#hasRoom(context.limits.bytes);
      (keep ? kept : spilled).add(arena, batch, keep);
      this.#count();
      await context.pause();
    }
    this.#rows = concatSpillable([kept.finish(), spilled.finish()]);
    return this.#rows.rows;
  }

  /** Keeps the rows, even if they are disposed of, until the returned function is called. */
  hold(): () => Promise<void> {
    if (this.#isDisposed)
      throw invalidPlan('This cache has been disposed of. Use it before dispose(), or call cache() again.');
    this.#holders++;
    return () => this.#release();
  }

  /** The rows as a source, for a run that holds them. */
  open({ run, id, demand }: SourceOpening): OpenSource {
    if (run.engine !== this.#engine)
      throw new SpillwayError('IO', 'This cache was lost when a worker thread died. Call cache() again.');
    const known = this.#schema;
    const schema = this.#rows.rows === 0 && mayLackColumns(known) ? assumeColumns(known, demand, known) : known;
    const metrics = run.metrics.add(id, 'scan');
    return {
      label: 'cache',
      schema,
      statistics: { rows: this.#rows.rows, columns: new Map() },
      metrics,
      scan: ({ fields }) => {
        const context = { ...run.context(metrics), spill: this.#spill };
        const progress = { fraction: 0 };
        run.metrics.progress.push(progress);
        const pick = (arena: Arena, batch: Batch): Batch => {
          progress.fraction += batch.length / this.#rows.rows;
          return pickColumns(arena, batch, schema, fields);
        };
        const batches = reshape(replay(context, this.#rows, 'again'), context, pick);
        return { input: { kind: 'batches' }, splits: batchSplits(run, timed(batches, context)) };
      },
    };
  }

  /** Gives back the memory and the file, as soon as no run reads them. */
  async dispose(): Promise<void> {
    if (this.#isDisposed) return;
    this.#isDisposed = true;
    await this.#release();
  }

  #hasRoom(bytes: number): boolean {
    const fits = (owner: MemoryBudget | Engine, limit: number): boolean =>
      (held.get(owner) ?? 0) + bytes <= CACHES_SHARE * limit;
    return (
      fits(this.#budget, this.#budget.limit) &&
      fits(this.#engine, MAX_BUDGET) &&
      this.#share.available() >= SPARE_BATCHES * bytes
    );
  }

  #count(bytes = this.#account.used): void {
    for (const owner of [this.#budget, this.#engine]) held.set(owner, (held.get(owner) ?? 0) + bytes - this.#counted);
    this.#counted = bytes;
  }

  async #release(): Promise<void> {
    if (--this.#holders > 0) return;
    releaseSpillable(this.#engine.allocator, this.#rows);
    this.#count(0);
    this.#account.close();
    this.#share.leave();
    await this.#spill.close();
  }
}
