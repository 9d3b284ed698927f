// What every way of loading the package must be able to do. The callers load the modules, each in its own way.
const { deepStrictEqual, ok, rejects } = require('node:assert');
const { text } = require('node:stream/consumers');
const { pipeline } = require('node:stream/promises');

const ROWS = 400_000;

module.exports = async function job(spillway, ops, arrow, { localCluster }) {
  const { count, desc, from, range, scanParquet, scanXlsx, SpillwayError } = spillway;
  const s3 = JSON.parse(process.argv[2]);
  let workers = 0;
  process.on('worker', () => workers++);
  // The calling thread leaves every unit of work to the workers, so a right answer can only have come from them.
  const onWorkers = { threads: 2, [Symbol.for('spillway.tuning')]: { forceWorkers: true } };

  const location = `s3://package/${process.pid}.parquet`;
  await range(0, ROWS).writeParquet(location, { s3, threads: 1 });
  deepStrictEqual(workers, 0);
  const numbers = scanParquet(location, { s3 });
  const totals = await numbers.agg((c) => ({ rows: count(), total: c.id.sum() })).toArray(onWorkers);
  deepStrictEqual(totals, [{ rows: ROWS, total: (ROWS * (ROWS - 1)) / 2 }]);
  deepStrictEqual(workers, 1);

  let spilled = 0;
  const sorted = await range(0, ROWS)
    .sort(desc('id'))
    .toTable({
      ...onWorkers,
      memory: '4MiB',
      spill: { compression: 'lz4' },
      onProgress: (stats) => (spilled = stats.spilledBytes),
    });
  deepStrictEqual([sorted.numRows, Number(sorted.get(0).id)], [ROWS, ROWS - 1]);
  ok(spilled > 0, 'The sort did not spill.');

  const table = arrow.tableFromArrays({ id: Int32Array.of(2, 3, 1) });
  deepStrictEqual(await from(table).sort('id').toArray(), [{ id: 1 }, { id: 2 }, { id: 3 }]);
  const csv = await pipeline(table.batches, ops.sort(desc('id')), ops.encode('csv'), text);
  deepStrictEqual(csv.trim().split(/\s+/), ['id', '3', '2', '1']);
  const workbook = `s3://package/${process.pid}.xlsx`;
  await from(table).writeXlsx(workbook, { s3 });
  deepStrictEqual(await scanXlsx(workbook, { s3 }).toArray(), [{ id: 2 }, { id: 3 }, { id: 1 }]);
  await rejects(from(table).select('missing').count(), SpillwayError);

  const jobs = { sort: (folder) => numbers.sort(desc('id')).output('parquet', folder) };
  const cluster = localCluster({ jobs, scratch: 's3://package/scratch/', s3 });
  const { rows, tasks } = await (await cluster.start('sort', `${location}.sorted/`, { taskSize: '1MiB' })).result();
  ok(rows === ROWS && tasks > 2, 'The job was not divided.');
  console.log('done');
};
