import type { Answer } from '../harness/answer.js';

/** A row of the `csv` suite, as both sides must deliver it. */
export interface Item {
  readonly key: number;
  readonly quantity: number;
  readonly price: number;
  readonly discount: number;
  readonly shipped: Date;
  readonly mode: string;
  readonly comment: string;
}

/** Looks at every value of every row. */
export async function digest<Row>(rows: AsyncIterable<Row>, toItem: (row: Row) => Item): Promise<Answer> {
  const sums = { rows: 0, keys: 0, revenue: 0, days: 0, characters: 0 };
  for await (const row of rows) {
    const { key, quantity, price, discount, shipped, mode, comment } = toItem(row);
    sums.rows++;
    sums.keys += key;
    sums.revenue += quantity * price * discount;
    sums.days += shipped.getTime() / 86_400_000;
    sums.characters += mode.length + comment.length;
  }
  return [sums];
}
