import { cpus } from 'node:os';
import type { Case } from './harness/case.js';
import { printReport } from './harness/report.js';
import { parseOptions } from './options.js';
import { memory } from './suites/memory.js';
import { s3 } from './suites/s3.js';
import { scan } from './suites/scan.js';

const SUITES: Record<string, readonly Case[]> = { scan, s3, memory };

const { settings, cases } = parseOptions(process.argv.slice(2), SUITES);
const { scale, threads, runs } = settings;
console.log(
  `Scale ${scale}, ${threads} threads, medians of ${runs} runs. Node ${process.version}, ${cpus()[0]?.model}.`,
);

for (const { name, measure } of cases) {
  console.log(`\n${name}`);
  try {
    printReport(await measure(settings));
  } catch (error) {
    console.log(`  FAILED: ${error instanceof Error ? error.message : error}`);
    process.exitCode = 1;
  }
}
