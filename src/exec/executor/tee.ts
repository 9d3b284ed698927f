// Streams the rows of a shared step to several results that are computed side by side. The rows are buffered in
// segments, and each segment is freed once every use has passed it. The use that is furthest ahead pulls more, but only a
// few segments beyond the slowest that has started, which is how a slow destination holds the source back. It goes on
// regardless, and spills, where waiting could never end: for a use that has yet to start, or if all other results wait too.

import type { Batch, Batches } from '../../compute/column/column.js';
import { type Context, canKeep } from '../../compute/context.js';
import { releaseSpillable, type SpillableBatches, SpillableWriter } from '../../compute/spill/spillable-batches.js';
import { Arena } from '../../memory/arena.js';
import { replay } from '../../ops/materialize.js';
import { bounded } from '../../ops/reshape.js';
import { postOrder } from '../../plan/post-order.js';
import { onFreshStack } from '../../streams/fresh-stack.js';
import { timeOf, waitedFor } from '../metrics/timing.js';
import type { PhysicalNode } from '../physical/plan.js';
import { PORTIONS } from '../run/memory-policy.js';
import type { Run } from '../run/run.js';
import type { OperatorChain } from './operator-chain.js';
import type { Pacing } from './pacing.js';

/** How far one use may be ahead of another before it waits. */
const SEGMENTS_AHEAD = 4;
/** A segment in the heap is one batch. One on disk holds this many, so that the list of segments stays short. */
const BATCHES_ON_DISK = 32;

interface Reader {
  /** The segment that it is reading, or will read next. */
  position: number;
  state: 'waiting' | 'started' | 'over';
}

/** For each use of a shared step, by the id of its node: the positions of the results that depend on it. */
export type Uses = Map<number, number[]>;

/**
 * The uses of each shared step in a plan. `stepOf` gives the id of the step that a node uses, if it uses one, and the
 * search goes on through `inputsOf`.
 */
export function usesBeneath(
  results: readonly PhysicalNode[],
  inputsOf: (node: PhysicalNode) => readonly PhysicalNode[],
  stepOf: (node: PhysicalNode) => number | undefined,
): Map<number, Uses> {
  const steps = new Map<number, Uses>();
  for (const [position, result] of results.entries()) {
    for (const node of postOrder([result], inputsOf)) {
      const step = stepOf(node);
      if (step === undefined) continue;
      const uses: Uses = steps.get(step) ?? new Map();
      steps.set(step, uses.set(node.id, [...(uses.get(node.id) ?? []), position]));
    }
  }
  return steps;
}

export class Tee {
  readonly #run: Run;
  readonly #id: number;
  readonly #chain: () => OperatorChain;
  readonly #pacing: Pacing;
  /** By the ids of their nodes. */
  readonly #readers = new Map<number, Reader>();
  /** Until all its uses are known, it keeps every row. */
  #knowsUses = false;
  readonly #segments = new Map<number, SpillableBatches>();
  #firstHeld = 0;
  #made = 0;
  #input: { readonly batches: AsyncIterator<Batch>; readonly context: Context } | undefined;
  #pulling: Promise<void> | undefined;
  #hasEnded = false;

  /** `chain` makes its input. Its metrics go under `id`. */
  constructor(run: Run, id: number, chain: () => OperatorChain, pacing: Pacing) {
    this.#run = run;
    this.#id = id;
    this.#chain = chain;
    this.#pacing = pacing;
    run.deferFirst(() => {
      this.#knowsUses = true;
      return this.#end([...this.#readers.values()]);
    });
  }

  /** Says which uses there are. Some may have started already, to give a callback its sample. */
  expect(uses: Uses): void {
    const readers = [...uses].map(([id, results]) => ({ reader: this.#readerOf(id), results }));
    this.#knowsUses = true;
    // A use never starts if, for example, the other side of its join is empty.
    this.#pacing.onFinish(() => {
      const unwanted = readers.filter(({ results }) => results.every((result) => this.#pacing.hasFinished(result)));
      return this.#end(unwanted.map(({ reader }) => reader).filter(({ state }) => state === 'waiting'));
    });
  }

  /** The rows, for the use with this node. */
  async *read(id: number, context: Context): Batches {
    const reader = this.#readerOf(id);
    if (reader.state !== 'waiting') throw new Error('A use of a shared step was started twice.');
    reader.state = 'started';
    try {
      while (await this.#reach(reader.position)) {
        const isLast =
          this.#knowsUses && this.#unfinished.every((other) => other === reader || other.position > reader.position);
        yield* replay(context, this.#segments.get(reader.position)!, isLast ? 'last' : 'again');
        reader.position++;
        this.#freePassed();
      }
    } finally {
      await this.#end([reader]);
    }
  }

  #readerOf(id: number): Reader {
    if (!this.#readers.has(id)) this.#readers.set(id, { position: 0, state: 'waiting' });
    return this.#readers.get(id)!;
  }

  get #unfinished(): Reader[] {
    return [...this.#readers.values()].filter(({ state }) => state !== 'over');
  }

  /** Waits until a segment is there, or gives false at the end of the rows. */
  async #reach(segment: number): Promise<boolean> {
    while (segment === this.#made) {
      if (this.#hasEnded) return false;
      if (this.#pulling) await this.#pacing.waitFor(this.#pulling);
      else if (this.#isFarAhead && this.#pacing.mayWait) await this.#pacing.wait();
      else {
        this.#pulling = this.#pull();
        await this.#pulling;
      }
    }
    return true;
  }

  get #isFarAhead(): boolean {
    return this.#unfinished.some(
      ({ state, position }) => state === 'started' && this.#made - position >= SEGMENTS_AHEAD,
    );
  }

  /** After a failure `#pulling` stays, so that every use gets the error. */
  async #pull(): Promise<void> {
    this.#input ??= this.#start();
    const { batches, context } = this.#input;
    this.#hasEnded = !(await timeOf(context, () => this.#addSegment(batches, context)));
    this.#pulling = undefined;
    this.#pacing.notify();
  }

  #start(): { batches: AsyncIterator<Batch>; context: Context } {
    const run = this.#run;
    const metrics = run.metrics.add(this.#id, 'tee', 'blocking');
    run.memory.grant([metrics], PORTIONS.materialize);
    const context = run.context(metrics);
    const chain = this.#chain();
    const rows = waitedFor(
      onFreshStack(() => chain.start()),
      context,
    );
    return { batches: bounded(rows, context)[Symbol.asyncIterator](), context };
  }

  /** Whether more rows may follow. */
  async #addSegment(batches: AsyncIterator<Batch>, context: Context): Promise<boolean> {
    using writer = new SpillableWriter(context, { keepsDictionaries: true });
    using arena = new Arena(context.account);
    // Rows that the others will soon have passed are not worth a trip to the disk.
    const keep = this.#segments.size <= SEGMENTS_AHEAD || canKeep(context);
    let hasMore = true;
    do {
      const next = await batches.next();
      if (next.done) hasMore = false;
      else writer.add(arena, next.value, keep);
      arena.reset();
    } while (hasMore && !keep && writer.bytes < BATCHES_ON_DISK * context.limits.bytes);
    this.#segments.set(this.#made++, writer.finish());
    return hasMore;
  }

  #freePassed(): void {
    if (!this.#knowsUses) return;
    const needed = Math.min(this.#made, ...this.#unfinished.map(({ position }) => position));
    for (; this.#firstHeld < needed; this.#firstHeld++) {
      releaseSpillable(this.#run.allocator, this.#segments.get(this.#firstHeld)!);
      this.#segments.delete(this.#firstHeld);
    }
    this.#pacing.notify();
  }

  /** Ends some uses. After the last, the input is closed, so that limits on all results end the reading. */
  async #end(readers: readonly Reader[]): Promise<void> {
    for (const reader of readers) reader.state = 'over';
    this.#freePassed();
    if (this.#knowsUses && this.#unfinished.length === 0) await this.#input?.batches.return?.();
  }
}
