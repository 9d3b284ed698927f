import { cpus } from 'node:os';
import { drawChart } from './chart/draw.js';
import { type Ratio, ratioIn, recordRatio } from './chart/ratios.js';
import type { Case } from './harness/case.js';
import { printReport } from './harness/report.js';
import { parseOptions } from './options.js';
import { cluster } from './suites/cluster.js';
import { cold } from './suites/cold.js';
import { command } from './suites/command.js';
import { csv } from './suites/csv.js';
import { formats } from './suites/formats.js';
import { lookup } from './suites/lookup.js';
import { memory } from './suites/memory.js';
import { outputs } from './suites/outputs.js';
import { querySets } from './suites/query-sets.js';
import { rows } from './suites/rows.js';
import { s3 } from './suites/s3.js';
import { scan } from './suites/scan.js';
import { spill } from './suites/spill.js';
import { subtotals } from './suites/subtotals.js';
import { tables } from './suites/tables.js';
import { text } from './suites/text.js';
import { threads } from './suites/threads.js';
import { tpch } from './suites/tpch.js';
import { windows } from './suites/windows.js';
import { workbook } from './suites/workbook.js';
import { write } from './suites/write.js';

const SUITES: Record<string, readonly Case[]> = {
  scan,
  tpch,
  ...querySets,
  cold,
  command,
  lookup,
  s3,
  memory,
  spill,
  formats,
  tables,
  write,
  outputs,
  workbook,
  rows,
  csv,
  text,
  windows,
  subtotals,
  threads,
  cluster,
};

const { settings, cases, chart } = parseOptions(process.argv.slice(2), SUITES);
console.log(`Scale ${settings.scale}, ${settings.threads} threads. Node ${process.version}, ${cpus()[0]?.model}.`);

for (const { name, measure } of cases) {
  console.log(`\n${name}`);
  let ratio: Ratio | undefined;
  try {
    const report = await measure(settings);
    printReport(report);
    ratio = ratioIn(report, settings);
  } catch (error) {
    console.log(`  FAILED: ${error instanceof Error ? error.message : error}`);
    process.exitCode = 1;
  }
  if (chart) await drawChart(await recordRatio(name, ratio));
}
