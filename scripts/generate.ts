import { buildKernels } from './build-kernels.js';
import { buildWorker } from './build-worker.js';

await buildKernels();
await buildWorker();
