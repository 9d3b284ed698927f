// The other modules in this folder run in child processes, and each loads one engine at most.
import { jobsIn } from '../harness/job.js';

const beside = (file: string) => new URL(file, import.meta.url);

export const duckdb = jobsIn<typeof import('./duckdb.js')>(beside('duckdb.ts'));
export const hyparquet = jobsIn<typeof import('./hyparquet.js')>(beside('hyparquet.ts'));
export const s3Download = jobsIn<typeof import('./s3-download.js')>(beside('s3-download.ts'));
export const s3Server = jobsIn<typeof import('./s3-server.js')>(beside('s3-server.ts'));
export const spillwayMemory = jobsIn<typeof import('./spillway-memory.js')>(beside('spillway-memory.ts'));
export const spillwayScan = jobsIn<typeof import('./spillway-scan.js')>(beside('spillway-scan.ts'));
