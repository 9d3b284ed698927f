import { summedUp, untyped } from './summary.js';
import type { DbBenchmarkQuery } from './tables.js';

const KEYS = {
  small: ['id1', 'id4'],
  medium: ['id1', 'id2', 'id4', 'id5'],
  big: ['id1', 'id2', 'id3', 'id4', 'id5', 'id6'],
};

const isText = (key: string): boolean => key >= 'id4';

/** A join of the facts that keeps all the columns of both sides. */
function join(name: string, table: keyof typeof KEYS, on: string, type: 'inner' | 'left'): DbBenchmarkQuery {
  const others = KEYS[table].filter((key) => key !== on);
  const keys = [...KEYS.big, ...others.map((key) => `${key}_right`)];
  return summedUp({
    name,
    texts: keys.filter(isText).join(' '),
    numbers: [...keys.filter((key) => !isText(key)), 'v1', 'v2'].join(' '),
    sql: `
      SELECT facts.*, ${others.map((key) => `${table}.${key} AS ${key}_right`)}, v2
      FROM facts ${type} JOIN ${table} USING (${on})`,
    pipeline: (tables) => untyped(tables.facts).join(untyped(tables[table]), { on, type }),
    polars: (frames) => frames.facts.join(frames[table], { on, how: type, suffix: '_right' }),
  });
}

export const JOINS: readonly DbBenchmarkQuery[] = [
  join('join 1: a small table on a number', 'small', 'id1', 'inner'),
  join('join 2: a medium table on a number', 'medium', 'id2', 'inner'),
  join('join 3: a medium table, keeping all rows', 'medium', 'id2', 'left'),
  join('join 4: a medium table on text', 'medium', 'id5', 'inner'),
  join('join 5: a big table on a number', 'big', 'id3', 'inner'),
];
