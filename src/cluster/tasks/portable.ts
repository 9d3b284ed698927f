// A plan may refer to three things in its run's heap: long `isIn` lists, scalars that no literal can hold, and key bitmaps.
// On its way to a task, it has them in itself or names their files, and the task puts them into its own heap.

import { storeLongList } from '../../exec/long-lists.js';
import { NO_NODE } from '../../exec/metrics/run-metrics.js';
import { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import type { BuildKeys } from '../../plan/bound/plan.js';
import type { ScalarCallOptions } from '../../plan/calls/scalar.js';
import { LongList } from '../../plan/literals/long-list.js';
import { postOrder } from '../../plan/post-order.js';
import type { ScratchFile } from '../protocol/protocol.js';
import { freshFileName } from '../run/files.js';
import type { OperationScope } from '../run/scope.js';
import type { StoredBitmap } from '../stages/stage.js';

interface StoredValues extends Pick<LongList, 'type' | 'hasNull' | 'bytes'> {
  readonly valuesFile: ScratchFile;
}

/** The objects in some data, each once. A plan is flat, so this goes no deeper than an expression does. */
function objectsIn(root: object): Record<string, unknown>[] {
  const partsOf = (object: object): object[] =>
    object instanceof LongList
      ? []
      : Object.values(object).filter((value) => typeof value === 'object' && value !== null);
  return postOrder([root], partsOf) as Record<string, unknown>[];
}

/** Writes plans to scratch, and each of their long lists once. */
export class PlanWriter {
  readonly #scope: OperationScope;
  readonly #lists = new Map<string, StoredValues>();

  constructor(scope: OperationScope) {
    this.#scope = scope;
  }

  /** Call it for all that has expressions, before it is written. */
  async prepare(plan: object): Promise<void> {
    for (const list of objectsIn(plan)) {
      if (!(list instanceof LongList) || this.#lists.has(list.id)) continue;
      const valuesFile = await this.#scope.scratch.writeJson(freshFileName('list'), [...list.scalars()]);
      this.#lists.set(list.id, { type: list.type, hasNull: list.hasNull, bytes: list.bytes, valuesFile });
    }
  }

  write(name: string, value: unknown): Promise<ScratchFile> {
    const { run, scratch } = this.#scope;
    return scratch.writeJson(name, value, (key, part) => {
      if (part instanceof LongList) return this.#lists.get(part.id);
      const { block, blockBytes } = (key === 'options' ? part : {}) as ScalarCallOptions;
      return block ? { blockBytes, packed: run.allocator.heap.bytes(block, blockBytes!).toString('base64') } : part;
    });
  }
}

/** Puts what plans refer to into the heap of one run, until that closes. */
export class PlanLoader {
  readonly #scope: OperationScope;
  readonly #lists = new Map<string, LongList>();
  readonly #blocks = new Map<string, Address>();
  #memory: Arena | undefined;

  constructor(scope: OperationScope) {
    this.#scope = scope;
  }

  /** Changes a plan so that it refers to this run's heap. */
  async load(plan: object): Promise<void> {
    for (const object of objectsIn(plan)) {
      const { op, values, packed } = object as { op?: string; values?: StoredValues; packed?: string };
      if (op === 'isIn' && values?.valuesFile) object.values = await this.#list(values);
      if (typeof packed === 'string') object.block = this.#scalar(packed);
      if (op === 'mayJoin' && object.keys) object.keys = await this.#keys(object.keys as BuildKeys);
    }
  }

  #allocate(bytes: number): Address {
    const { run } = this.#scope;
    if (!this.#memory) {
      this.#memory = new Arena(run.context(run.metrics.add(NO_NODE, 'plan')).account);
      run.defer(() => this.#memory!.free());
    }
    run.memory.reservedBytes += bytes;
    return this.#memory.allocate(bytes);
  }

  async #list(stored: StoredValues): Promise<LongList> {
    const { run, scratch } = this.#scope;
    const { name } = stored.valuesFile;
    if (!this.#lists.has(name))
      this.#lists.set(name, await storeLongList(run, LongList.of(await scratch.readJson(stored.valuesFile), stored)));
    return this.#lists.get(name)!;
  }

  #scalar(packed: string): Address {
    if (!this.#blocks.has(packed)) {
      const bytes = Buffer.from(packed, 'base64');
      this.#blocks.set(packed, this.#allocate(bytes.length));
      this.#scope.run.allocator.heap.write(this.#blocks.get(packed)!, bytes);
    }
    return this.#blocks.get(packed)!;
  }

  async #keys({ bitmap, known }: BuildKeys): Promise<BuildKeys> {
    const { scratch } = this.#scope;
    const { file } = bitmap as StoredBitmap;
    if (!this.#blocks.has(file.name)) {
      const address = this.#allocate(file.size);
      await scratch.fetcher.fill(scratch.range(file), { start: 0, end: file.size, address });
      this.#blocks.set(file.name, address);
    }
    return { bitmap: { ...bitmap, bits: this.#blocks.get(file.name)! }, known };
  }
}
