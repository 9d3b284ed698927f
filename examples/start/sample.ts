import { mkdir, mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { LoopbackS3 } from '../support/loopback-s3.js';
import { writeRevenueReport } from './revenue-report.js';
import { ROWS_PER_FILE, writeSalesFiles } from './sales-files.js';

const REPORT = fileURLToPath(new URL('../../.cache/report.csv', import.meta.url));

const mebibytes = (bytes: number) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;

/** Serves sample sales from an S3 server inside this process, turns them into a report and shows what that took. */
export async function runSample(): Promise<void> {
  process.env.AWS_EC2_METADATA_DISABLED = 'true';
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
  const directory = await mkdtemp(join(tmpdir(), 'spillway-sample-'));
  const server = await LoopbackS3.start();
  try {
    const files = await writeSalesFiles(directory);
    for (const [key, path] of files) server.putFile('shop', key, path);
    const rows = (files.size * ROWS_PER_FILE).toLocaleString('en');
    console.log(`Reading ${rows} sales in ${files.size} Parquet files from s3://shop/sales/ at ${server.endpoint}`);

    await mkdir(dirname(REPORT), { recursive: true });
    const stats = await writeRevenueReport(server.clientConfig, REPORT);

    console.log(`${REPORT}\n${alignColumns(await readFile(REPORT, 'utf8'))}\n`);
    console.log([`Requests: ${stats.requests}`, ...server.log].join('\n  '));
    console.log(`\nRead ${mebibytes(stats.bytesRead)} in ${Math.round(stats.elapsedMs)} ms`);
    console.log(`Row groups: ${stats.rowGroupsRead} read, ${stats.rowGroupsSkipped} skipped`);
    console.log(`Peak memory: ${mebibytes(stats.peakMemory)}`);
  } finally {
    await server.close();
    await rm(directory, { recursive: true });
  }
}

/** No cell of this report is quoted, so splitting at commas is enough. */
function alignColumns(csv: string): string {
  const lines = csv
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => line.split(','));
  const widthOf = (column: number) => Math.max(...lines.map((cells) => cells[column]!.length));
  const align = (cell: string, column: number) =>
    column === 0 ? cell.padEnd(widthOf(column)) : cell.padStart(widthOf(column));
  return lines.map((cells) => `  ${cells.map(align).join('   ')}`).join('\n');
}
