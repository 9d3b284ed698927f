import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { icebergCatalog, range, scanIceberg, scanParquet } from '../../src/index.js';
import { canonical, EVERY_TYPE, everyType } from '../io/lakehouse/rows.js';
import { newFolders, numbersIn, upTo } from '../io/lakehouse/tables.js';
import { temporaryFolder } from '../support/temporary-folder.js';
import { peer } from './peers.js';
import { startSeaweedFS } from './seaweedfs.js';

const pyiceberg = peer('SPILLWAY_TEST_PYICEBERG', 'with_pyiceberg.py');
const newName = newFolders();
const newFile = () => `${newName()}.parquet`;

describe("pyiceberg, in SeaweedFS's catalog", () => {
  const folder = temporaryFolder();
  let server;
  beforeAll(async () => {
    server = await startSeaweedFS(folder);
  });
  afterAll(() => server?.close());

  function newTable() {
    const { uri, s3 } = server;
    const name = `shop.${newName().split('/').at(-1)}`;
    const table = icebergCatalog({ uri }).table(name);
    const catalog = {
      uri,
      's3.endpoint': s3.endpoint,
      's3.region': s3.region,
      's3.access-key-id': s3.credentials.accessKeyId,
      's3.secret-access-key': s3.credentials.secretAccessKey,
    };
    return {
      theirs: (...steps) => pyiceberg({ catalog, name }, ...steps),
      write: (rows, options) => rows.writeIceberg(table, { s3, ...options }),
      scan: (options) => scanIceberg(table, { s3, ...options }),
    };
  }

  const FILTERS = [
    'big > 5',
    'price < 0.00',
    "day < '1970-01-01'",
    "at > '2026-01-31T09:30:00.122+00:00'",
    "text > 'b'",
    'double IS NAN',
    'flag IS NULL',
    'id = 1',
    "text = 'a/b=c %41 + é'",
  ];
  const LEAST = -(2 ** 31);

  it.each([
    [[], true],
    [['flag', 'big', 'day', 'at'], true],
    // pyiceberg cannot write to these without a native package.
    [['bucket(8, id)', 'truncate(2, text)', 'month(day)', 'hour(at)', 'truncate(50, price)'], false],
    [['bucket(8, text)', 'year(day)', 'day(at)', 'bucket(8, price)'], false],
  ])('reads every type that we write, partitioned by %j, and we read what it appends', async (partitionBy, appends) => {
    const { theirs, write, scan } = newTable();
    const [path, rows] = [newFile(), await everyType().toArray()];
    await write(everyType(), { partitionBy });
    const [, ...found] = await theirs(['export', path], ...FILTERS.map((where) => ['ids', where]));
    expect(found).toEqual([[LEAST], [LEAST], [LEAST], [1], [LEAST], [LEAST], [3], [1], [1]]);
    expect(canonical(await scanParquet(path, { schema: EVERY_TYPE }).toArray())).toEqual(canonical(rows));
    if (!appends) return;
    await theirs(['append', path]);
    expect(canonical(await scan({ schema: EVERY_TYPE }).toArray())).toEqual(canonical([...rows, ...rows]));
  });

  it('takes turns with us in every mode, and skips files by our statistics', async () => {
    const { theirs, write, scan } = newTable();
    const ids = (start, end, name = 'value') => range(start, end).derive((c) => ({ part: c.id.mod(2), [name]: c.id }));
    for (const start of [0, 4, 8]) await write(ids(start, start + 4), { mode: 'append', partitionBy: 'part' });
    const steps = [
      ['ids', 'id >= 0'],
      ['files', 'id = 4'],
      ['delete', 'id < 2'],
      ['rename', 'value', 'amount'],
    ];
    expect(await theirs(...steps)).toEqual([upTo(12), 1, null, null]);
    expect(await numbersIn(scan(), 'amount')).toEqual(upTo(12, 2));
    await write(ids(21, 22, 'amount'), { mode: 'overwritePartitions' });
    expect(await theirs(['ids', 'amount > 0'], ['records'])).toEqual([[2, 4, 6, 8, 10, 21], 6]);
    await write(ids(30, 32, 'amount'), { mode: 'overwrite' });
    expect(await theirs(['ids', 'part = 0'], ['records'])).toEqual([[30], 2]);
  });
});
