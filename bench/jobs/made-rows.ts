// Objects to turn into a table, and a cheap check of the result. It loads no engine.
import type { Table } from 'apache-arrow';
import type { Answer } from '../harness/answer.js';

const MODES = ['AIR', 'FOB', 'MAIL', 'RAIL', 'SHIP'];

let made: object[] = [];

/** A process repeats one job, so the warm-up makes the rows and the timed runs find them. */
export function madeRows(length: number): object[] {
  if (made.length === length) return made;
  made = Array.from({ length }, (_, id) => ({
    id,
    quantity: id % 50,
    price: id / 4,
    paid: id % 3 === 0,
    shipped: new Date(id * 60_000),
    mode: MODES[id % MODES.length],
    comment: `the comment on item ${id}`,
  }));
  return made;
}

export function checkOf(table: Table): Answer {
  const { id, price, comment } = table.get(table.numRows - 1)!;
  return [{ rows: table.numRows, columns: table.numCols, id, price, comment }];
}

export function checkSql(length: number): string {
  return `SELECT ${length} AS rows, 7 AS columns, id, id / 4 AS price, 'the comment on item ' || id AS comment
    FROM (SELECT ${length - 1} AS id)`;
}
