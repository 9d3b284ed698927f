import { count, desc, rowNumber } from 'spillway';
import { type Question, summedUp } from './summary.js';

const ALL_KEYS = ['id1', 'id2', 'id3', 'id4', 'id5', 'id6'] as const;

const QUESTIONS: readonly Question[] = [
  {
    name: 'group 1: a sum by one text',
    texts: 'id1',
    numbers: 'total',
    sql: 'SELECT id1, sum(v1) AS total FROM observations GROUP BY ALL',
    pipeline: ({ observations }) => observations.groupBy('id1').agg((c) => ({ total: c.v1.sum() })),
    polars: ({ observations }, { col }) => observations.groupBy('id1').agg(col('v1').sum().alias('total')),
  },
  {
    name: 'group 2: a sum by two texts',
    texts: 'id1 id2',
    numbers: 'total',
    sql: 'SELECT id1, id2, sum(v1) AS total FROM observations GROUP BY ALL',
    pipeline: ({ observations }) => observations.groupBy('id1', 'id2').agg((c) => ({ total: c.v1.sum() })),
    polars: ({ observations }, { col }) => observations.groupBy(['id1', 'id2']).agg(col('v1').sum().alias('total')),
  },
  {
    name: 'group 3: a sum and a mean by many texts',
    texts: 'id3',
    numbers: 'total mean',
    sql: 'SELECT id3, sum(v1) AS total, avg(v3) AS mean FROM observations GROUP BY ALL',
    pipeline: ({ observations }) => observations.groupBy('id3').agg((c) => ({ total: c.v1.sum(), mean: c.v3.avg() })),
    polars: ({ observations }, { col }) =>
      observations.groupBy('id3').agg(col('v1').sum().alias('total'), col('v3').mean().alias('mean')),
  },
  {
    name: 'group 4: three means by one number',
    texts: '',
    numbers: 'id4 v1 v2 v3',
    sql: 'SELECT id4, avg(v1) AS v1, avg(v2) AS v2, avg(v3) AS v3 FROM observations GROUP BY ALL',
    pipeline: ({ observations }) =>
      observations.groupBy('id4').agg((c) => ({ v1: c.v1.avg(), v2: c.v2.avg(), v3: c.v3.avg() })),
    polars: ({ observations }, { col }) =>
      observations.groupBy('id4').agg(col('v1').mean(), col('v2').mean(), col('v3').mean()),
  },
  {
    name: 'group 5: three sums by many numbers',
    texts: '',
    numbers: 'id6 v1 v2 v3',
    sql: 'SELECT id6, sum(v1) AS v1, sum(v2) AS v2, sum(v3) AS v3 FROM observations GROUP BY ALL',
    pipeline: ({ observations }) =>
      observations.groupBy('id6').agg((c) => ({ v1: c.v1.sum(), v2: c.v2.sum(), v3: c.v3.sum() })),
    polars: ({ observations }, { col }) =>
      observations.groupBy('id6').agg(col('v1').sum(), col('v2').sum(), col('v3').sum()),
  },
  {
    name: 'group 6: a median and a deviation',
    texts: '',
    numbers: 'id4 id5 middle spread',
    sql: 'SELECT id4, id5, median(v3) AS middle, stddev(v3) AS spread FROM observations GROUP BY ALL',
    pipeline: ({ observations }) =>
      observations.groupBy('id4', 'id5').agg((c) => ({ middle: c.v3.median(), spread: c.v3.stddev() })),
    polars: ({ observations }, { col }) =>
      observations.groupBy(['id4', 'id5']).agg(col('v3').median().alias('middle'), col('v3').std().alias('spread')),
  },
  {
    name: 'group 7: a range by many texts',
    texts: 'id3',
    numbers: 'gap',
    sql: 'SELECT id3, max(v1) - min(v2) AS gap FROM observations GROUP BY ALL',
    pipeline: ({ observations }) => observations.groupBy('id3').agg((c) => ({ gap: c.v1.max().sub(c.v2.min()) })),
    polars: ({ observations }, { col }) =>
      observations.groupBy('id3').agg(col('v1').max().sub(col('v2').min()).alias('gap')),
  },
  {
    name: 'group 8: the two greatest of each group',
    texts: '',
    numbers: 'id6 v3',
    sql: `
      SELECT id6, v3 FROM observations WHERE v3 IS NOT NULL
      QUALIFY row_number() OVER (PARTITION BY id6 ORDER BY v3 DESC) <= 2`,
    pipeline: ({ observations }) =>
      observations
        .filter((c) => c.v3.isNotNull())
        .derive({ place: rowNumber().over({ partitionBy: 'id6', orderBy: desc('v3') }) })
        .filter((c) => c.place.lte(2)),
    polars: ({ observations }, { col }) =>
      observations.filter(col('v3').isNotNull()).groupBy('id6').agg(col('v3').sort(true).head(2)).explode('v3'),
  },
  {
    name: 'group 9: a squared correlation',
    texts: 'id2',
    numbers: 'id4 fit',
    sql: `
      SELECT id2, id4, CASE WHEN variance(v1) * variance(v2) > 0 THEN corr(v1, v2) ^ 2 END AS fit
      FROM observations GROUP BY id2, id4`,
    pipeline: ({ observations }) =>
      observations.groupBy('id2', 'id4').agg(({ v1, v2 }) => ({ fit: v1.corr(v2).pow(2) })),
  },
  {
    name: 'group 10: a sum and a count by six keys',
    texts: 'id1 id2 id3',
    numbers: 'id4 id5 id6 total n',
    sql: `SELECT ${ALL_KEYS}, sum(v3) AS total, count(*) AS n FROM observations GROUP BY ALL`,
    pipeline: ({ observations }) => observations.groupBy(...ALL_KEYS).agg((c) => ({ total: c.v3.sum(), n: count() })),
    polars: ({ observations }, { col }) =>
      observations.groupBy([...ALL_KEYS]).agg(col('v3').sum().alias('total'), col('v3').count().alias('n')),
  },
];

export const GROUPINGS = QUESTIONS.map(summedUp);
