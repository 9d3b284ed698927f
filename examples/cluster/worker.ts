// What each machine runs.
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { runWorker } from 'spillway/temporal';
import { jobs, QUEUE } from './jobs.js';

const { address, s3, workflows } = JSON.parse(process.argv[2]!);

Runtime.install({ logger: new DefaultLogger('ERROR') });
await runWorker({ ...QUEUE, address, jobs, scratch: 's3://shop/tmp/', s3, memory: '256MiB', threads: 1, workflows });
