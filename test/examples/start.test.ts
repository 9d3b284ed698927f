import { exec } from 'node:child_process';
import { mkdir, mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { openDuckDB } from '../../bench/duckdb.js';
import { sqlList } from '../../bench/sql.js';
import { writeSalesFiles } from '../../examples/start/sales-files.js';
import { LoopbackS3 } from '../../examples/support/loopback-s3.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

let directory: string;
let files: Map<string, string>;

beforeAll(async () => {
  directory = await mkdtemp(join(tmpdir(), 'spillway-start-'));
  files = await writeSalesFiles(directory);
});

afterAll(() => rm(directory, { recursive: true }));

/** Runs `npm start` from outside the package. */
function start(location = '', environment: NodeJS.ProcessEnv = {}) {
  return new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve) => {
    const child = exec(
      `npm start --silent --no-update-notifier --prefix "${ROOT}" -- ${location}`,
      { cwd: directory, env: { ...process.env, ...environment } },
      (_, stdout, stderr) => resolve({ code: child.exitCode, stdout, stderr }),
    );
  });
}

async function expectedReport(): Promise<string[]> {
  const { connection, close } = await openDuckDB();
  onTestFinished(close);
  const result = await connection.runAndReadAll(`
    SELECT region, sum(price * qty) AS revenue, count(*) FROM read_parquet(${sqlList([...files.values()])})
    WHERE day >= '2026-01-01' GROUP BY region ORDER BY revenue DESC`);
  return ['region revenue orders', ...result.getRows().map((row) => row.join(' '))];
}

describe('npm start', () => {
  it("prints DuckDB's report, the requests and the peak memory, and removes its sample", async () => {
    const temporary = join(directory, 'temporary');
    await mkdir(temporary);
    const { code, stdout, stderr } = await start('', { TMPDIR: temporary });

    expect(code, stderr).toBe(0);
    expect(stdout.replace(/^ +/gm, '').replace(/ +/g, ' ')).toContain((await expectedReport()).join('\n'));
    expect(stdout).toContain('GET shop/sales/2026/01.parquet');
    expect(stdout).toMatch(/Peak memory: (?!0\.0)[\d.]+ MiB/);
    expect(stderr).toContain('100%');
    expect((await readdir(temporary)).filter((name) => name.startsWith('spillway'))).toEqual([]);
  });

  it('previews a path that is relative to where npm was called', async () => {
    const { code, stdout, stderr } = await start('2026-04.parquet');

    expect(code, stderr).toBe(0);
    expect(stdout).toMatch(/price: decimal/i);
    expect(stdout).toContain('2026-04-01');
  });

  it("previews a bucket with the SDK's usual environment", async () => {
    const server = await LoopbackS3.start();
    onTestFinished(() => server.close());
    for (const [key, path] of files) server.putFile('mine', key, path);
    const { endpoint, region, credentials } = server.clientConfig;

    const { code, stdout, stderr } = await start('s3://mine/sales/2026/', {
      AWS_ENDPOINT_URL_S3: endpoint,
      AWS_IGNORE_CONFIGURED_ENDPOINT_URLS: 'false',
      AWS_REGION: region,
      AWS_PROFILE: undefined,
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    });

    expect(code, stderr).toBe(0);
    expect(stdout).toContain('2026-01-01');
  });

  it('reports a failure in one line, with exit code 1', async () => {
    expect(await start('missing.parquet')).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(/^NOT_FOUND: .*missing\.parquet.*\n$/),
    });
  });
});
