import { quantileSpan } from '../../compute/aggregate/quantiles.js';
import { asOneList, resultsOf } from '../../compute/aggregate/sorted-groups.js';
import { ColumnBuilder } from '../../compute/column/builder.js';
import { type Column, storageOf, visitBlocks } from '../../compute/column/column.js';
import { nullColumn } from '../../compute/column/operand.js';
import { slice } from '../../compute/column/take.js';
import { type Context, canKeep } from '../../compute/context.js';
import { readSpillable, releaseSpillable, SpillableWriter } from '../../compute/spill/spillable-batches.js';
import { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import type { BoundAggregate } from '../../plan/bound/plan.js';

/** The values of a group that may go on in the next batch, for some aggregates that all take the same ones. */
export class OpenGroup {
  readonly aggregates: readonly BoundAggregate[];
  readonly #context: Context;
  readonly #writer: SpillableWriter;

  constructor(context: Context, aggregates: readonly BoundAggregate[]) {
    this.aggregates = aggregates;
    this.#context = context;
    this.#writer = new SpillableWriter(context);
  }

  /** Adds the items of one of the lists. */
  add(arena: Arena, { offsets, children: [items] }: Column, row: number): void {
    const start = arena.heap.u32(offsets + 4 * row);
    const length = arena.heap.u32(offsets + 4 * (row + 1)) - start;
    if (length === 0) return;
    const keep = this.#writer.rows === 0 || canKeep(this.#context);
    this.#writer.add(arena, { length, columns: [slice(arena, items!, start, length)] }, keep);
  }

  /** Ends the group, and gives each aggregate's result as one row. Each loads only the values that decide it. */
  async close(arena: Arena): Promise<Column[]> {
    const context = this.#context;
    const spillable = this.#writer.finish();
    if (spillable.rows === 0) return this.aggregates.map(({ type }) => nullColumn(arena, type, 1));
    using scope = new Composite();
    scope.own({ free: () => releaseSpillable(context.account.allocator, spillable) });
    using scratch = new Arena(context.account);
    const readers = this.aggregates.map((aggregate) => ({
      aggregate,
      span: aggregate.fn === 'quantile' ? quantileSpan(spillable.rows, aggregate.fraction!) : undefined,
      values: scope.own(new ColumnBuilder(context.account, storageOf(aggregate.input!.type))),
    }));
    for (const { span, values } of readers) if (!span) values.reserve(spillable.rows, spillable.dataBytes[0]!);
    let first = 0;
    for (const { length, columns } of readSpillable(context, spillable, 'last')) {
      for (const { span, values } of readers) {
        const start = Math.max(0, (span?.start ?? 0) - first);
        const end = Math.min(length, (span?.end ?? spillable.rows) - first);
        if (start < end) values.append(scratch, slice(scratch, columns[0]!, start, end - start));
      }
      first += length;
      scratch.reset();
      await context.pause();
    }
    return readers.map(({ aggregate, span, values: { column } }) => {
      visitBlocks(column, (address) => arena.hold(address));
      return resultsOf(arena, span ? { ...aggregate, fraction: span.fraction } : aggregate, asOneList(arena, column));
    });
  }

  free(): void {
    this.#writer.free();
  }
}
