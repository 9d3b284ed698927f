import { scanParquet } from 'spillway';
import type { Locations, QueryForms, TableRecipe } from '../query-set.js';

const ROWS = 5_000_000;
/** The number of values of a key with few. A key with many has this many rows for each value. */
const FEW = 100;
/** A prime that divides no table's size, so that multiplying by it shuffles the row numbers. */
const SHUFFLE = 2_654_435_761;

const rowsAt = (scale: number): number => Math.max(1000, Math.round(ROWS * scale));
const number = (name: string, most: number): string => `uniform(id, '${name}', 1, ${most})::INTEGER`;
const measure = (name: string): string => `uniform(id, '${name}', 0, 99999999) / 1000000`;

function groups(scale: number): string {
  const many = Math.round(rowsAt(scale) / FEW);
  return `
    SELECT
      printf('id%03d', ${number('id1', FEW)}) AS id1, printf('id%03d', ${number('id2', FEW)}) AS id2,
      printf('id%010d', ${number('id3', many)}) AS id3,
      ${number('id4', FEW)} AS id4, ${number('id5', FEW)} AS id5, ${number('id6', many)} AS id6,
      ${number('v1', 5)} AS v1, ${number('v2', 15)} AS v2, ${measure('v3')} AS v3
    FROM range(${rowsAt(scale)}) AS ids(id)`;
}

/**
 * A side of the joins, with the first `keyCount` of three ever finer keys, each as a number and as text. The last is
 * unique. A tenth of each key's values are missing from the other side.
 */
function joined(side: 'left' | 'right', keyCount: number): TableRecipe {
  return {
    rows(scale) {
      const sizes = [10, Math.max(10, Math.round(rowsAt(scale) / 1000)), rowsAt(scale)].slice(0, keyCount);
      const numbers = sizes.map((size, index) => {
        const unique = `(id + ${side === 'left' ? 0 : 7}) * ${side === 'left' ? SHUFFLE : 7 * SHUFFLE} % ${size} + 1`;
        const value = index === keyCount - 1 ? unique : number(`${side} ${index}`, size);
        return `(${value} + ${side === 'left' ? 0 : Math.round(size / 10)})::INTEGER AS id${index + 1}`;
      });
      const texts = sizes.map((_, index) => `'id' || id${index + 1} AS id${index + 4}`);
      const value = side === 'left' ? 'v1' : 'v2';
      return `SELECT ${numbers}, ${texts}, ${measure(value)} AS ${value} FROM range(${sizes.at(-1)}) AS ids(id)`;
    },
  };
}

export const TABLES = {
  observations: { rows: groups },
  facts: joined('left', 3),
  small: joined('right', 1),
  medium: joined('right', 2),
  big: joined('right', 3),
} as const satisfies Record<string, TableRecipe>;

export type DbBenchmarkTable = keyof typeof TABLES;

const SMALL_KEYS = { id1: 'int32', id4: 'string' } as const;
const MEDIUM_KEYS = { ...SMALL_KEYS, id2: 'int32', id5: 'string' } as const;
const BIG_KEYS = { ...MEDIUM_KEYS, id3: 'int32', id6: 'string' } as const;

const OBSERVATION = {
  id1: 'string',
  id2: 'string',
  id3: 'string',
  id4: 'int32',
  id5: 'int32',
  id6: 'int32',
  v1: 'int32',
  v2: 'int32',
  v3: 'float64',
} as const;

export function scan(locations: Locations<DbBenchmarkTable>) {
  return {
    observations: scanParquet(locations.observations, { schema: OBSERVATION }),
    facts: scanParquet(locations.facts, { schema: { ...BIG_KEYS, v1: 'float64' } }),
    small: scanParquet(locations.small, { schema: { ...SMALL_KEYS, v2: 'float64' } }),
    medium: scanParquet(locations.medium, { schema: { ...MEDIUM_KEYS, v2: 'float64' } }),
    big: scanParquet(locations.big, { schema: { ...BIG_KEYS, v2: 'float64' } }),
  };
}

export type DbBenchmarkQuery = QueryForms<ReturnType<typeof scan>, DbBenchmarkTable>;
