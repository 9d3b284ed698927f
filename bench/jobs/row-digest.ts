// What the jobs of the rows suite share. It loads no engine.
import type { Answer } from '../harness/answer.js';

export const COLUMNS = [
  'l_orderkey',
  'l_linenumber',
  'l_quantity',
  'l_extendedprice',
  'l_shipdate',
  'l_shipmode',
  'l_comment',
] as const;

const MILLISECONDS_PER_DAY = 86_400_000;

/** Uses every value of every row, so that no engine can leave one unmade. */
export class Digest {
  readonly #totals = { rows: 0, last: 0n, lines: 0, revenue: 0, days: 0, characters: 0 };

  get answer(): Answer {
    return [this.#totals];
  }

  add(row: Readonly<Record<string, unknown>>): void {
    const totals = this.#totals;
    totals.rows++;
    if ((row.l_orderkey as bigint) > totals.last) totals.last = row.l_orderkey as bigint;
    totals.lines += row.l_linenumber as number;
    totals.revenue += (row.l_quantity as number) * (row.l_extendedprice as number);
    totals.days += (row.l_shipdate as Date).getTime() / MILLISECONDS_PER_DAY;
    totals.characters += (row.l_shipmode as string).length + (row.l_comment as string).length;
  }
}
