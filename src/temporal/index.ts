// As in `cluster/index.ts`.
import '../index.js';

export { type TemporalCluster, type TemporalClusterOptions, temporalCluster } from './client.js';
export type { TemporalOptions } from './connection.js';
export { runWorker, type TemporalWorkerOptions } from './worker.js';
