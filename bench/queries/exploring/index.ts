// `describe` against the SQL that DuckDB's SUMMARIZE stands for, without its quantiles and deviation, and `flatMapRows`
// against `unnest`.

import { count, type DescribeOptions, type Pipeline, scanParquet } from 'spillway';
import { sqlText } from '../../sql.js';
import { TABLES as EVERYDAY } from '../everyday/tables.js';
import type { Locations, QuerySet } from '../query-set.js';

const TABLES = { events: EVERYDAY.events, wide: EVERYDAY.wide, features: { rows: features } };
const FEATURES = 200;
/** How often the columns of `wide` repeat. */
const WIDE_GROUPS = 6;

/** A table for training a model: many columns, nearly all of one type. */
function features(scale: number): string {
  const columns = Array.from({ length: FEATURES }, (_, n) => `uniform(id, 'f${n}', 0, ${(n + 1) ** 3}) / 8 AS f${n}`);
  return `SELECT id, ${columns.join()} FROM range(${Math.ceil(200_000 * scale)}) AS ids(id)`;
}

function scan(locations: Locations<keyof typeof TABLES>) {
  return {
    events: scanParquet(locations.events),
    wide: scanParquet(locations.wide),
    features: scanParquet(locations.features),
    remarks: scanParquet(locations.events, { schema: { visitor: 'int32', remark: 'string' } }),
  };
}

type Kinds = Readonly<Record<string, 'number' | 'other'>>;

const kinds = (kind: Kinds[string], names: readonly string[]): Kinds =>
  Object.fromEntries(names.map((name) => [name, kind]));
const numbered = (stems: readonly string[], length: number): string[] =>
  stems.flatMap((stem) => Array.from({ length }, (_, n) => stem + n));

export const EVENT_COLUMNS = {
  ...kinds('number', ['id', 'visitor', 'quantity', 'amount', 'discount']),
  ...kinds('other', ['moment', 'country', 'device', 'product', 'url', 'remark']),
};
const WIDE = {
  ...kinds('number', ['id', ...numbered(['count', 'measure'], WIDE_GROUPS)]),
  ...kinds('other', numbered(['kind', 'note'], WIDE_GROUPS)),
};

/** The engines spell times differently past the date. */
const COMPARED_LENGTH = 10;

/** Two estimates differ, so of those only the presence is compared. */
export function summarySql(table: string, columns: Kinds, isExact: boolean): string {
  const bound = (value: string): string =>
    String.raw`left(regexp_replace(${value}::VARCHAR, '\.0$', ''), ${COMPARED_LENGTH})`;
  const rows = Object.entries(columns).map(
    ([name, kind]) => `{
      'column': ${sqlText(name)}, 'count': count(${name}), nulls: count(*) - count(${name}),
      'distinct': ${isExact ? `count(DISTINCT ${name})` : `approx_count_distinct(${name}) > 0`},
      min: ${bound(`min(${name})`)}, max: ${bound(`max(${name})`)}, mean: ${kind === 'number' ? `avg(${name})` : 'NULL::DOUBLE'}
    }`,
  );
  return `SELECT unnest(figures, recursive := true) FROM (SELECT [${rows.join()}] AS figures FROM ${table}) ORDER BY 1`;
}

function summary(table: Pipeline, options?: DescribeOptions) {
  const described = table
    .describe(options)
    .drop('type')
    .derive((c) => ({ min: c.min.slice(0, COMPARED_LENGTH), max: c.max.slice(0, COMPARED_LENGTH) }))
    .sort('column');
  return options?.distinct === 'exact' ? described : described.derive((c) => ({ distinct: c.distinct.gt(0) }));
}

export const exploring: QuerySet<keyof typeof TABLES, ReturnType<typeof scan>> = {
  tables: TABLES,
  scan,
  queries: [
    {
      name: 'describe: 11 columns',
      sql: summarySql('events', EVENT_COLUMNS, false),
      pipeline: ({ events }) => summary(events),
    },
    { name: 'describe: 25 columns', sql: summarySql('wide', WIDE, false), pipeline: ({ wide }) => summary(wide) },
    {
      name: 'describe: 201 columns',
      sql: summarySql('features', kinds('number', ['id', ...numbered(['f'], FEATURES)]), false),
      pipeline: ({ features }) => summary(features),
    },
    {
      name: 'describe: exact distinct counts',
      sql: summarySql('events', EVENT_COLUMNS, true),
      pipeline: ({ events }) => summary(events, { distinct: 'exact' }),
    },
    ...Object.entries({ 'its own function': "string_split(remark, ' ')", JavaScript: 'js_words(remark)' }).map(
      ([peer, words]) => ({
        name: `flatMapRows: the words of a text, which DuckDB splits in ${peer}`,
        sql: `SELECT word, count(*) AS n, max(visitor) AS last
        FROM (SELECT visitor, unnest(${words}) AS word FROM events WHERE visitor % 10 = 0)
        GROUP BY word ORDER BY word`,
        pipeline: ({ remarks }: ReturnType<typeof scan>) =>
          remarks
            .filter((c) => c.visitor.mod(10).eq(0))
            .flatMapRows(({ visitor, remark }) => remark?.split(' ').map((word) => ({ visitor, word })) ?? [])
            .groupBy('word')
            .agg((c) => ({ n: count(), last: c.visitor.max() }))
            .sort('word'),
      }),
    ),
  ],
};
