import { ZONE_SPAN_BITS, ZONE_SPAN_WANTED, ZONE_SPANS } from '../../../kernels/codes.js';
import type { Arena } from '../../../memory/arena.js';
import type { Address } from '../../../memory/heap.js';
import { changesOf, FIRST_ZONE_CHANGE, type Offsets, offsetsOf } from '../../../types/time-zones.js';

const SPAN_SECONDS = 2 ** ZONE_SPAN_BITS;
/** No offset in the time zone database has lasted less than this. */
const SAMPLE_SECONDS = 3 * 86_400;
/** A server may be asked for any zone, and each has a formatter of Intl's and a table of up to 20 KiB. */
const MOST_TABLES = 64;

const tables = new Map<string, ZoneTable>();

/** A zone's offsets as kernels read them (see `text/zone.ts`). Intl is slow, so only the years in use are traced. */
export class ZoneTable {
  readonly #offsetAt: Offsets;
  #words = new Int32Array(ZONE_SPANS);

  /** This thread's table for a zone that is known to exist. */
  static of(zone: string): ZoneTable {
    const table = tables.get(zone) ?? new ZoneTable(offsetsOf(zone)!);
    if (tables.size > MOST_TABLES) tables.clear();
    tables.set(zone, table);
    return table;
  }

  private constructor(offsetAt: Offsets) {
    this.#offsetAt = offsetAt;
  }

  /** Runs a kernel with the table, and again for as long as it misses some span. The last run's result is right. */
  apply<Result>(arena: Arena, run: (table: Address) => Result): Result {
    for (;;) {
      const table = arena.copyOf(new Uint8Array(this.#words.buffer));
      const result = run(table);
      const directory = arena.heap.view(Int32Array, table, ZONE_SPANS);
      if (!directory.includes(ZONE_SPAN_WANTED)) return result;
      const words = [...this.#words];
      for (const [span, entry] of directory.entries()) {
        if (entry !== ZONE_SPAN_WANTED) continue;
        words[span] = words.length;
        words.push(...this.#trace(span));
      }
      this.#words = Int32Array.from(words);
    }
  }

  #trace(span: number): number[] {
    const start = FIRST_ZONE_CHANGE + span * SPAN_SECONDS;
    const end = start + SPAN_SECONDS;
    const ends = [...changesOf(this.#offsetAt, start, end - 1, SAMPLE_SECONDS), end];
    return ends.flatMap((second) => [second - start, this.#offsetAt(second - 1)]);
  }
}
