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
import { inputsOfNode, type NodeRef, type PhysicalNode } from '../physical/plan.js';
import { PORTIONS } from '../run/memory-policy.js';
import { type Execution, OperatorChain, onAllThreads } from './operator-chain.js';
import type { Pacing } from './pacing.js';

/** How far one use may be ahead of another before it waits. */
const SEGMENTS_AHEAD = 4;
/** A segment in the heap is one batch. One on disk holds this many, so that the list of segments stays short. */
const BATCHES_ON_DISK = 32;

interface Reader {
  /** The results that depend on this use. */
  readonly results: number[];
  /** The segment that it is reading, or will read next. */
  position: number;
  hasStarted: boolean;
}

/** A tee for each shared input that several results depend on, by the id of that input. */
export function teesOf(execution: Execution, results: readonly NodeRef[], pacing: Pacing): Map<number, Tee> {
  const { find } = execution;
  const inputsOf = (node: PhysicalNode): PhysicalNode[] => (node.op === 'scan' ? [] : inputsOfNode(node).map(find));
  const uses = new Map<number, Map<number, Reader>>();
  results.forEach((result, position) => {
    for (const node of postOrder([find(result)], inputsOf)) {
      if (node.op !== 'shared' || node.streams) continue;
      const readers = uses.get(node.input.id) ?? new Map<number, Reader>();
      uses.set(node.input.id, readers);
      if (!readers.has(node.id)) readers.set(node.id, { results: [], position: 0, hasStarted: false });
      readers.get(node.id)!.results.push(position);
    }
  });
  const common = [...uses].filter(
    ([, readers]) => new Set([...readers.values()].flatMap((use) => use.results)).size > 1,
  );
  return new Map(common.map(([input, readers]) => [input, new Tee(execution, readers, pacing)]));
}

class Tee {
  readonly #execution: Execution;
  /** The uses that may still want rows, by the ids of their nodes. */
  readonly #readers: Map<number, Reader>;
  readonly #pacing: Pacing;
  readonly #segments = new Map<number, SpillableBatches>();
  #firstHeld = 0;
  #made = 0;
  #input: { readonly batches: AsyncIterator<Batch>; readonly context: Context } | undefined;
  #pulling: Promise<void> | undefined;
  #hasEnded = false;

  constructor(execution: Execution, readers: Map<number, Reader>, pacing: Pacing) {
    this.#execution = execution;
    this.#readers = readers;
    this.#pacing = pacing;
    // A use never starts if, for example, the other side of its join is empty.
    pacing.onFinish(() => this.#drop(({ results }) => results.every((result) => pacing.hasFinished(result))));
    execution.run.deferFirst(() => this.#drop(() => true));
  }

  chainFor(node: PhysicalNode<'shared'>): OperatorChain {
    const { run } = this.#execution;
    return new OperatorChain(node.schema, (operators) => {
      const metrics = run.metrics.add(node.id, 'replay');
      return onAllThreads(run, metrics, this.#read(node, run.context(metrics)), operators);
    });
  }

  async *#read(node: PhysicalNode<'shared'>, context: Context): Batches {
    const reader = this.#readers.get(node.id)!;
    reader.hasStarted = true;
    try {
      while (await this.#reach(node, reader.position)) {
        const isLast = [...this.#readers.values()].every(
          (other) => other === reader || other.position > reader.position,
        );
        yield* replay(context, this.#segments.get(reader.position)!, isLast ? 'last' : 'again');
        reader.position++;
        this.#freePassed();
      }
    } finally {
      await this.#drop((other) => other === reader);
    }
  }

  /** Waits until a segment is there, or gives false at the end of the rows. */
  async #reach(node: PhysicalNode<'shared'>, segment: number): Promise<boolean> {
    while (segment === this.#made) {
      if (this.#hasEnded) return false;
      if (this.#pulling) await this.#pacing.waitFor(this.#pulling);
      else if (this.#isFarAhead && this.#pacing.mayWait) await this.#pacing.wait();
      else {
        this.#pulling = this.#pull(node);
        await this.#pulling;
      }
    }
    return true;
  }

  get #isFarAhead(): boolean {
    return [...this.#readers.values()].some(
      ({ hasStarted, position }) => hasStarted && this.#made - position >= SEGMENTS_AHEAD,
    );
  }

  /** After a failure `#pulling` stays, so that every use gets the error. */
  async #pull(node: PhysicalNode<'shared'>): Promise<void> {
    this.#input ??= this.#start(node);
    const { batches, context } = this.#input;
    this.#hasEnded = !(await timeOf(context, () => this.#addSegment(batches, context)));
    this.#pulling = undefined;
    this.#pacing.notify();
  }

  #start({ id, input }: PhysicalNode<'shared'>): { batches: AsyncIterator<Batch>; context: Context } {
    const { run, chainOf } = this.#execution;
    const metrics = run.metrics.add(id, 'tee', 'blocking');
    run.memory.grant([metrics], PORTIONS.materialize);
    const context = run.context(metrics);
    const chain = chainOf(input);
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
    const needed = Math.min(this.#made, ...[...this.#readers.values()].map(({ position }) => position));
    for (; this.#firstHeld < needed; this.#firstHeld++) {
      releaseSpillable(this.#execution.run.allocator, this.#segments.get(this.#firstHeld)!);
      this.#segments.delete(this.#firstHeld);
    }
    this.#pacing.notify();
  }

  /** Forgets some uses. After the last, the input is closed, so that limits on all results end the reading. */
  async #drop(isOver: (reader: Reader) => boolean): Promise<void> {
    for (const [id, reader] of this.#readers) if (isOver(reader)) this.#readers.delete(id);
    this.#freePassed();
    if (this.#readers.size === 0) await this.#input?.batches.return?.();
  }
}
