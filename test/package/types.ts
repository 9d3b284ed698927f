// Compiled against the installed declarations, once as an ES module and once as CommonJS.
import { pipeline } from 'node:stream/promises';
import { scanParquet } from 'spillway';
import { defineJobs, localCluster } from 'spillway/cluster';
import { encode, fromRows, sort } from 'spillway/ops';

const sales = scanParquet('sales.parquet', { schema: { region: 'string', qty: 'int32' } });

export const regions: Promise<{ region: string | null }[]> = sales.select('region').toArray();
// @ts-expect-error There is no such column.
sales.select('regoin');

export const written: Promise<void> = pipeline([{ id: 1 }], fromRows(), sort('id'), encode('csv'), process.stdout);

const jobs = defineJobs({ copy: ({ folder }: { folder: string }) => sales.output('csv', folder) });
const cluster = localCluster({ jobs, scratch: 'tmp/' });
cluster.start('copy', { folder: 'out/' });
// @ts-expect-error The job needs a folder.
cluster.start('copy', {});
