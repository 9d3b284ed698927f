// Imports the package by its name, as a user does.
import { pipeline } from 'node:stream/promises';
import { col, desc, range } from 'spillway';
import { decode, deriveRows, encode, filter, fromRows, mapBatches, sort, toRows } from 'spillway/ops';

await pipeline(
  range(0, 4).toReadable('rows'),
  fromRows(),
  deriveRows(async ({ id }) => ({ '"); exit(1); ("': [{ id }] }), { concurrency: 2 }),
  mapBatches((batch) => batch),
  filter(col('id').gt(1)),
  encode('parquet'),
  decode('parquet'),
  sort(desc('id')),
  toRows(),
  async (rows) => {
    for await (const row of rows) console.log(JSON.stringify(row));
  },
);
