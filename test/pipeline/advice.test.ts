// Each case makes a mistake, finds advice in its message, and follows that advice as it is written.
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { Field, makeData, makeVector, Null, Table, Union, UnionMode } from 'apache-arrow';
import { describe, expect, it } from 'vitest';
import {
  coalesce,
  col,
  count,
  from,
  fromRows,
  list,
  lit,
  or,
  Pipeline,
  range,
  rank,
  scanCsv,
  scanLines,
  scanParquet,
  struct,
  when,
  writeAll,
} from '../../src/index.js';
import { temporaryFolder } from '../support/temporary-folder.js';

const BIG = 2n ** 62n;
const row = {
  n: 5,
  big: BIG,
  huge: '9'.repeat(38),
  ratio: 1.5,
  text: '5',
  json: '[1,2]',
  flag: true,
  day: '2026-01-31',
  at: new Date('2026-01-31T10:00Z'),
  late: new Date('2200-01-01'),
  clock: '10:00:00',
  span: { months: 0, days: 10, nanoseconds: 0n },
  bytes: new Uint8Array([53]),
  tags: ['a'],
  any: 5,
  many: [1, 2],
};
const schema = {
  n: 'int32',
  huge: 'decimal(38,0)',
  day: 'date',
  late: 'timestamp(ns)',
  clock: 'time',
  span: 'interval',
  any: 'variant',
  many: 'variant',
};
const one = fromRows([row], { schema });
const three = range(1, 4);
const c = Object.fromEntries([...Object.keys(row), 'id', 'x'].map((name) => [name, col(name)]));

/** Column `x` of a pipeline, or the value of an expression. */
async function valuesOf(make): Promise<unknown[]> {
  const made = await make();
  return (await (made instanceof Pipeline ? made : one.select({ x: made })).toArray()).map(({ x }) => x);
}

const merged = (update) => one.merge(one.select('n'), { on: 'n', matched: [{ update }] });
const united = (first, second) => one.select({ x: first }).union(one.select({ x: second }));
const spans = fromRows(
  [10, 2].map((days) => ({ span: { ...row.span, days } })),
  { schema: { span: 'interval' } },
);

type Case = [advice: string, mistake: () => unknown, followed: () => unknown, ...expected: unknown[]];

const ON_TYPES: Case[] = [
  ['.plus({ days: 1 })', () => c.day.add(1), () => c.day.plus({ days: 1 }), new Date('2026-02-01')],
  [".diff(other, 'day')", () => c.at.sub(c.at), () => c.at.diff(c.at, 'day'), 0],
  [".epoch('s')", () => one.agg({ x: c.day.avg() }), () => one.agg({ x: c.day.epoch('s').avg() }), 1_769_817_600],
  [".epoch('s')", () => c.clock.add(1), () => c.clock.epoch('s').add(1), 36_001],
  [".cast('float64')", () => c.any.add(1), () => c.any.cast('float64').add(1), 6],
  [".cast('float64')", () => c.text.add(1), () => c.text.cast('float64').add(1), 6],
  [".cast('int32')", () => c.flag.add(1), () => c.flag.cast('int32').add(1), 2],
  ["col('name')", () => c.n.add('n'), () => c.n.add(col('n')), 10],
  [
    'Cast it to a decimal',
    () => c.ratio.div(2, { scale: 2 }),
    () => c.ratio.cast('decimal(9,2)').div(2, { scale: 2 }),
    '0.75',
  ],
  [".cast('string')", () => c.n.upper(), () => c.n.cast('string').upper(), '5'],
  [".cast('int64')", () => c.json.slice(c.text), () => c.json.slice(c.text.cast('int64')), ''],
  [".epoch('s')", () => c.json.slice(c.day), () => c.json.slice(c.day.epoch('s')), ''],
  [".epoch('s')", () => c.at.gt(1_700_000_000), () => c.at.epoch('s').gt(1_700_000_000), true],
  ["'2026-01-31'", () => c.day.eq(20_260_131), () => c.day.eq('2026-01-31'), true],
  ["Convert text with .cast('int32')", () => c.n.eq(c.text), () => c.n.eq(c.text.cast('int32')), true],
  ["Convert flag with .cast('int32')", () => c.flag.eq(c.n), () => c.flag.cast('int32').eq(c.n), false],
  ["Convert at with .cast('time')", () => c.at.eq(c.clock), () => c.at.cast('time').eq(c.clock), true],
  [".cast('string').cast('int32')", () => c.n.eq(c.bytes), () => c.n.eq(c.bytes.cast('string').cast('int32')), true],
  [
    ".parseJson('list<string>')",
    () => coalesce(c.tags, c.json),
    () => coalesce(c.tags, lit('["b"]').parseJson('list<string>')),
    ['a'],
  ],
  ['.contains(value)', () => c.tags.eq('a'), () => c.tags.contains('a'), true],
  ['.parseJson()', () => c.json.get(0), () => c.json.parseJson().get(0), 1],
  ['list(...items)', () => c.tags.eq(['a']), () => c.tags.eq(list('a')), true],
  ['.isIn()', () => c.n.eq([4, 5]), () => c.n.isIn([4, 5]), true],
  ['struct({ ... })', () => lit({ a: 'b' }), () => struct({ a: 'b' }), { a: 'b' }],
  ['scalar()', () => c.n.eq(one.select('n')), () => c.n.eq(one.select('n').scalar()), true],
  ['.eq() and join with or()', () => c.n.isIn([c.ratio, c.n]), () => or(c.n.eq(c.ratio), c.n.eq(c.n)), true],
  ["'decimal(38,0)'", () => c.big.mul(4), () => c.big.cast('decimal(38,0)').mul(4), String(4n * BIG)],
  ["'float64'", () => c.huge.add(c.huge), () => c.huge.cast('float64').add(c.huge), 2e38],
  [
    "'timestamp(ms)'",
    () => c.late.plus({ years: 100 }),
    () => c.late.cast('timestamp(ms)').plus({ years: 100 }),
    new Date('2300-01-01'),
  ],
];

const ON_STEPS: Case[] = [
  [
    "'decimal(38,0)'",
    () => united(c.big, c.big).agg({ x: c.x.sum() }),
    () => united(c.big, c.big).agg({ x: c.x.cast('decimal(38,0)').sum() }),
    String(2n * BIG),
  ],
  ["Convert the string with .cast('int32')", () => united(c.n, c.text), () => united(c.n, c.text.cast('int32')), 5, 5],
  [".fromEpoch('s')", () => united(c.n, c.at), () => united(c.n.fromEpoch('s'), c.at), new Date(5000), row.at],
  [
    ".fromEpoch('s')",
    () => merged({ at: col('n') }),
    () => merged((t) => ({ at: t.n.fromEpoch('s') })).select({ x: c.at }),
    new Date(5000),
  ],
  [
    ".parseJson(['variant'])",
    () => one.explode('json'),
    () => one.derive({ x: c.json.parseJson(['variant']) }).explode('x'),
    1,
    2,
  ],
  [
    ".toJson().parseJson(['variant'])",
    () => one.explode('many'),
    () => one.derive({ x: c.many.toJson().parseJson(['variant']) }).explode('x'),
    1,
    2,
  ],
  [".cast('string')", () => one.distinct('any'), () => one.select({ x: c.any.cast('string') }).distinct('x'), '5'],
  [
    'deriveRows()',
    () => spans.sort('span'),
    () => spans.deriveRows(({ span }) => ({ x: 30 * span.months + span.days })).sort('x'),
    2,
    10,
  ],
  ['use median()', () => one.agg({ x: c.text.quantile(0.5) }), () => one.agg({ x: c.text.median() }), '5'],
  [
    'agg({ ... }).scalar()',
    () => three.filter(c.id.gt(c.id.avg())),
    () => three.filter(c.id.gt(three.agg({ mean: c.id.avg() }).scalar())).select({ x: c.id }),
    3,
  ],
  ['.over()', () => three.derive({ x: c.id.sum() }), () => three.derive({ x: c.id.sum().over() }), 6, 6, 6],
  [
    'Compute it in derive()',
    () => three.filter(rank().over({ orderBy: 'id' }).eq(1)),
    () => three.derive({ x: rank().over({ orderBy: 'id' }) }).filter(c.x.eq(1)),
    1,
  ],
  [
    'Use derive() after agg()',
    () => three.agg({ x: count().isIn(three) }),
    () => three.agg({ x: count() }).derive({ x: c.x.isIn(three) }),
    true,
  ],
  ["type: 'cross'", () => three.join(three, {}), () => three.join(three, { type: 'cross' }).agg({ x: count() }), 9],
  [
    'when()',
    () => three.select((r) => ({ x: r.id.gt(2) ? 1 : 0 })),
    () => three.select((r) => ({ x: when(r.id.gt(2), 1).otherwise(0) })),
    0,
    0,
    1,
  ],
];

const folder = temporaryFolder();
const csv = (text: string, options?, encoding?) => scanCsv(Buffer.from(text, encoding), options);
const far = c.at.plus({ years: 280_000 });
const blank = fromRows([{ x: '', n: 1 }]);
const hollow = fromRows([{ x: 1, empty: {} }]);
const withUnion = () => {
  const type = new Union(UnionMode.Sparse, [0], [new Field('a', new Null())]);
  const odd = makeVector(
    makeData({ type, length: 1, typeIds: new Int8Array(1), children: [makeData({ type: new Null(), length: 1 })] }),
  );
  return new Table({ x: makeVector(Int32Array.of(1)), odd });
};

let written = 0;
async function throughParquet(rows, options?): Promise<Pipeline> {
  const path = join(folder, `${written++}${options ? '/' : '.parquet'}`);
  await rows.writeParquet(path, options);
  return scanParquet(path);
}

const ON_DATA: Case[] = [
  [
    ".cast('float64') first",
    () => coalesce(c.big.add(1), c.ratio),
    () => coalesce(c.big.add(1).cast('float64'), c.ratio),
    2 ** 62,
  ],
  ['tryCast', () => c.json.cast('int32'), () => c.json.tryCast('int32'), null],
  ["Cast the column to 'string'", () => far.cast('timestamp(ms)'), () => far.cast('string'), '+282026-01-31T10:00:00Z'],
  ['table.select(names)', () => from(withUnion()), () => from(withUnion().select(['x'])), 1],
  ['quote: false', () => csv('x,y\n"a,b\n'), () => csv('x,y\n"a,b\n', { quote: false }), '"a'],
  ["escape: '\\\\'", () => csv('x,y\n"a\\"b",c\n'), () => csv('x,y\n"a\\"b",c\n', { escape: '\\' }), 'a"b'],
  [
    "encoding: 'utf-16le'",
    () => csv('x,y\né,b\n', {}, 'utf16le'),
    () => csv('x,y\né,b\n', { encoding: 'utf-16le' }, 'utf16le'),
    'é',
  ],
  [
    "encoding: 'windows-1252'",
    () => csv('x,y\né,b\n', {}, 'latin1'),
    () => csv('x,y\né,b\n', { encoding: 'windows-1252' }, 'latin1'),
    'é',
  ],
  [
    'scanLines, and split each',
    () => csv('x¦y\na¦b\nc¦d\n'),
    () => scanLines(Buffer.from('x¦y\na¦b\nc¦d\n')).select({ x: col('line').split('¦').get(0) }),
    'x',
    'a',
    'c',
  ],
  [
    'Cast it to text first',
    () => throughParquet(one.select({ x: c.tags, n: c.n }), { partitionBy: ['x'] }),
    () => throughParquet(one.select({ x: c.tags.cast('string'), n: c.n }), { partitionBy: ['x'] }),
    '["a"]',
  ],
  [
    `when(col("x").neq(''), col("x"))`,
    () => throughParquet(blank, { partitionBy: ['x'] }),
    () => throughParquet(blank.derive({ x: when(col('x').neq(''), col('x')) }), { partitionBy: ['x'] }),
    null,
  ],
  ['Leave it out', () => throughParquet(hollow), () => throughParquet(hollow.drop('empty')), 1],
];

describe.each([
  ['types', ON_TYPES],
  ['steps', ON_STEPS],
  ['data', ON_DATA],
])('advice on %s', (_, cases) => {
  it.each(cases)('works: %s (%#)', async (advice, mistake, followed, ...expected) => {
    await expect(valuesOf(mistake)).rejects.toThrow(advice);
    expect(await valuesOf(followed)).toEqual(expected);
  });
});

it('a stream serves several results through cache() or writeAll()', async () => {
  const streamed = () => fromRows(Readable.from([{ id: 1 }, { id: 2 }]));
  const twice = streamed();
  await twice.count();
  await expect(twice.count()).rejects.toThrow(/cache\(\).*writeAll\(\)/);

  const cached = await streamed().cache();
  expect([await cached.count(), await cached.count()]).toEqual([2, 2]);
  await cached.dispose();

  const [shared, chunks] = [streamed(), [] as Buffer[]];
  const sink = () => new Writable({ write: (chunk, _, done) => done(void chunks.push(chunk)) });
  await writeAll([shared.output('ndjson', sink()), shared.output('ndjson', sink())]);
  expect(String(Buffer.concat(chunks)).match(/"id"/g)).toHaveLength(4);
});

it('a pipeline with too many steps runs in parts through cache()', async () => {
  const long = Array.from({ length: 2000 }).reduce((before) => before.filter(lit(true)), three);
  const repeated = (part) => part.union(...Array(250).fill(part));
  await expect(repeated(long).count()).rejects.toThrow('cache()');
  const cached = await long.cache();
  expect(await repeated(cached).count()).toBe(3 * 251);
  await cached.dispose();
});
