import { afterAll, beforeEach, describe, expect, it, vi } from 'vitest';
import { LoopbackS3 } from '../../../../examples/support/loopback-s3.js';
import { col, scanParquet } from '../../../../src/index.js';
import { ParquetScan } from '../../../../src/io/parquet/scan/scan.js';
import { KIB } from '../../../../src/memory/sizes.js';
import { bindCondition } from '../../../../src/plan/binder/expressions/bind-expression.js';
import { rowScope } from '../../../../src/plan/binder/expressions/scope.js';
import type { BoundExpression } from '../../../../src/plan/bound/plan.js';
import { indexedFile } from '../../../support/indexed-parquet.js';
import { sequence } from '../../../support/numbered-files.js';
import { SETTINGS } from '../../../support/settings.js';
import { statsOf } from '../reading.js';

const [GROUPS, GROUP_ROWS, PAGE_ROWS] = [8, 1000, 100];
const rows = sequence(GROUPS * GROUP_ROWS).map((id) => ({
  id,
  // Spread evenly over every page, so that no bounds say anything.
  key: id % 100 < 2 ? (id % 100) * 1e6 : 1 + ((id * 7919) % 100_003),
  tag: id % 1000 === 500 ? `m${Math.floor(id / 1000)}` : ['a', 'm', 'z'][id % 3],
  note: String(id).padEnd(250, '.'),
}));
const columns = {
  id: { kind: 'required', pageRows: PAGE_ROWS },
  key: { kind: 'required', pageRows: PAGE_ROWS },
  tag: { kind: 'text', pageRows: PAGE_ROWS, codedPages: Infinity },
  note: { kind: 'text', pageRows: PAGE_ROWS, codedPages: 2 },
};
// The padding keeps the index out of the bytes that come with the footer.
const { bytes, places } = indexedFile({ columns, rows, groupRows: GROUP_ROWS, padding: 128 * KIB });

const s3 = await LoopbackS3.start();
s3.put('test', 'a', bytes);
beforeEach(() => s3.reset());
afterAll(() => s3.close());

/** A request is priced low, to match the size of the file. */
const scan = (read = {}) =>
  scanParquet('s3://test/a', { s3: s3.clientConfig, read: { smallFile: 0, mergeGap: '16KiB', ...read } });
const get = (first, last = first) => `GET test/a bytes=${first.start}-${last.end - 1}`;

function expectRequests(...requests: string[]): void {
  expect(s3.log.toSorted()).toEqual([`GET test/a bytes=-${128 * KIB}`, ...requests].toSorted());
}

describe('a lookup', () => {
  const { id, note } = places[3];
  const lookUp = (value: number, read = {}) => scan(read).filter(col('id').eq(value)).select('note');
  const index = get(id.columnIndex, note.offsetIndex);

  it.each(['default', 'workers only'] as const)('takes the index and a page of each column: %s', async (setting) => {
    expect(await lookUp(3550).toArray(SETTINGS[setting])).toEqual([{ note: rows[3550]!.note }]);
    expectRequests(index, get(id.pages[5]), get(note.pages[5]));
  });

  it('takes a dictionary only for a page that uses it', async () => {
    expect(await lookUp(3150).toArray()).toEqual([{ note: rows[3150]!.note }]);
    expectRequests(index, get(id.pages[1], note.pages[1]));
  });

  it('leaves out gaps that it would merge, for as many requests as can go out together', async () => {
    const pipeline = (concurrency: number) =>
      scan({ mergeGap: '256KiB', concurrency })
        .filter(col('id').isIn([3350, 3550, 3950]))
        .select('note')
        .toArray();
    await pipeline(32);
    expectRequests(index, get(id.pages[3], id.pages[9]), ...[3, 5, 9].map((page) => get(note.pages[page])));
    s3.reset();
    await pipeline(1);
    expectRequests(index, get(id.pages[3], id.pages[9]), get(note.pages[3], note.pages[9]));
  });
});

it('a filter that cannot gain makes no request for the index', async () => {
  await scan().filter(col('key').gt(50_000)).toTable();
  expectRequests(get(places[0].id, places[GROUPS - 1].note));
});

it('the index is fetched for a range of text in a file from Polars, whose footer cannot rule anything out', async () => {
  const sorted = rows.map(({ id, note }) => ({ day: String(Math.floor(id / GROUP_ROWS)), note }));
  const columns = { day: { kind: 'text', pageRows: PAGE_ROWS }, note: { kind: 'text', pageRows: PAGE_ROWS } };
  const footer = { 6: 'Polars' };
  s3.put('test', 'b', indexedFile({ columns, rows: sorted, groupRows: GROUP_ROWS, padding: 128 * KIB, footer }).bytes);
  const late = scanParquet('s3://test/b', { s3: s3.clientConfig, read: { smallFile: 0 } }).filter(col('day').gt('6'));
  expect(await statsOf(late)).toMatchObject({ result: sorted.slice(7000), rowGroupsSkipped: 7 });
});

describe('dictionaries', () => {
  const dictionaries = (count: number) => places.slice(0, count).map(({ tag }) => get(tag.dictionary));
  const asked = () => s3.log.filter((line) => dictionaries(GROUPS).includes(line)).toSorted();

  it('are fetched alone, and then only the row groups that have the value', async () => {
    expect(await scan().filter(col('tag').eq('m6')).toArray()).toEqual([rows[6500]]);
    const index = get(places[6].tag.columnIndex, places[6].note.offsetIndex);
    expectRequests(...dictionaries(GROUPS), index, get(places[6].id, places[6].note));
  });

  it('are given up when the first few rule nothing out', async () => {
    await scan().filter(col('tag').eq('m')).toTable();
    expect(asked()).toEqual(dictionaries(4).toSorted());
  });

  it('are not fetched for a value that the footer shows to be there', async () => {
    await scan().filter(col('tag').eq('z')).toTable();
    expect(asked()).toEqual([]);
  });

  it('of many files are fetched at the same time', async () => {
    const slow = await LoopbackS3.start({ latencyMs: 20 });
    try {
      const file = indexedFile({ columns, rows: rows.slice(0, GROUP_ROWS), groupRows: GROUP_ROWS, pageIndex: false });
      for (const name of sequence(16)) slow.put('test', `many/${name}`, file.bytes);
      const { start, end } = file.places[0].tag.dictionary;
      let together = 0;
      slow.fault = ({ range }) => {
        if (range === `bytes=${start}-${end - 1}`) together = Math.max(together, slow.inFlight);
        return undefined;
      };
      const table = scanParquet('s3://test/many/', {
        s3: slow.clientConfig,
        read: { smallFile: 0, mergeGap: '16KiB' },
      });
      expect(await statsOf(table.filter(col('tag').eq('m6')))).toMatchObject({
        filesSkipped: 16,
        requests: 1 + 2 * 16,
      });
      expect(together).toBeGreaterThan(4);
    } finally {
      await slow.close();
    }
  });
});

describe('the other columns', () => {
  const judged = get(places[0].key.columnIndex, places[GROUPS - 1].note.offsetIndex);
  const keys = places.slice(1).map(({ key }) => get(key));
  const first = get(places[0].key, places[0].note);
  const search = (...ids: number[]) =>
    scan()
      .filter(col('key').isIn(ids.map((id) => rows[id]!.key)))
      .select('note');

  it.each(['one thread', 'workers only'] as const)('wait for a row to pass, where few do: %s', async (setting) => {
    expect(await search(5555).toArray(SETTINGS[setting])).toEqual([{ note: rows[5555]!.note }]);
    const { note } = places[5];
    const others = s3.log.slice(1).filter((line) => ![judged, first, ...keys].includes(line));
    expect(s3.log).toEqual(expect.arrayContaining([judged, first, ...keys]));
    for (const line of others)
      expect(Number(/=(\d+)/.exec(line)![1])).toSatisfy((at) => at >= note.start && at < note.end);
  });

  it('are fetched by the page, where a few rows of each row group do', async () => {
    const ids = sequence(GROUPS).map((group) => group * GROUP_ROWS + 555);
    expect(await search(...ids).toArray()).toEqual(ids.map((id) => ({ note: rows[id]!.note })));
    const located = get(places[1].key.offsetIndex, places[GROUPS - 1].note.offsetIndex);
    expectRequests(judged, first, located, ...keys, ...places.slice(1).map(({ note }) => get(note.pages[5])));
  });

  it('are fetched ahead, where many do', async () => {
    await search(...sequence(200).map((at) => at * 40 + 5)).toTable();
    expectRequests(judged, first, get(places[1].key, places[GROUPS - 1].note));
  });
});

describe('narrowing', () => {
  /** Runs a scan of `id` that is narrowed by whatever `condition` gives, which may follow the rows so far. */
  async function narrowed(condition: (seen: readonly number[]) => ReturnType<typeof col> | undefined, table = scan()) {
    const seen: number[] = [];
    const { work } = ParquetScan.prototype;
    const spy = vi.spyOn(ParquetScan.prototype, 'work').mockImplementation(function (this: ParquetScan) {
      this.narrow((): BoundExpression[] => {
        const now = condition(seen);
        return now ? [bindCondition('filter()', now.node, rowScope(this.task.fields))] : [];
      });
      return work.call(this);
    });
    try {
      for await (const batch of table.drop('key', 'tag').batches()) seen.push(...batch.getChild('id')!);
      return seen;
    } finally {
      spy.mockRestore();
    }
  }

  it('skips row groups and pages, and leaves the rows of the other pages alone', async () => {
    expect(await narrowed(() => col('id').isIn([1234, 7777]))).toEqual([
      ...sequence(100, 1200),
      ...sequence(100, 7700),
    ]);
  });

  it('leaves the files that it comes to rule out unopened', async () => {
    const file = indexedFile({ columns, rows: rows.slice(0, 10), groupRows: 10 });
    for (const day of sequence(6)) s3.put('test', `days/day=${day}/a`, file.bytes);
    const schema = { id: 'int32', key: 'int32', tag: 'string', day: 'int32' } as const;
    const table = scanParquet('s3://test/days/', { s3: s3.clientConfig, schema });
    expect(await narrowed((before) => (before.length > 0 ? col('day').eq(4) : undefined), table)).toHaveLength(20);
    expect(s3.log.map((line) => /day=(\d)/.exec(line)?.[1])).toEqual([undefined, '0', '4']);
  });

  it('follows conditions that come from the rows', async () => {
    const seen = await narrowed((before) => (before.length > 0 ? col('id').gte(7950) : undefined));
    expect(seen).toEqual([...sequence(GROUP_ROWS), ...sequence(100, 7900)]);
  });
});
