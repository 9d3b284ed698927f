// Without this, the bundler would cut the library's main file into several, which every program would load more slowly.
import '../index.js';

export type { Cluster, ClusterRun, StartArguments, StartOptions } from './client.js';
export { type ClusterOptions, JobWorker, type OperationCall } from './job-worker.js';
export { type LocalCluster, localCluster } from './local-cluster.js';
export type { JobStats, StageStats } from './protocol/job-stats.js';
export { defineJobs, type JobOutputs, type Jobs } from './run/jobs.js';
