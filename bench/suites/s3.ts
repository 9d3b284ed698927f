import { statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { S3ClientConfig } from '@aws-sdk/client-s3';
import { asyncBufferFromFile, parquetMetadataAsync } from 'hyparquet';
import { type Answer, checkAnswer } from '../harness/answer.js';
import type { Case } from '../harness/case.js';
import type { Job } from '../harness/job.js';
import { JobProcess, runCold } from '../harness/job-process.js';
import { median } from '../harness/race.js';
import type { Report, Target } from '../harness/report.js';
import { MIB, mebibytes, milliseconds, times, type Unit } from '../harness/units.js';
import { hyparquet, s3Download, s3Server, spillwayScan } from '../jobs/index.js';
import { lineitemPieces, tpchTables } from '../tpch/generate.js';
import { duckdbOnLineitem } from './lineitem-sql.js';

/** These runs mostly wait for the network, so a few are enough to warm up. */
const WARM_UP_RUNS = 3;

const BUCKET = 'tpch';
/** About what S3 gives a client in its own region. */
const NETWORK = { latencyMs: 30, bytesPerSecond: 50 * MIB };
const SMALL_FILES = 200;
const Q6_COLUMNS = ['l_shipdate', 'l_discount', 'l_quantity', 'l_extendedprice'];

/** One client's way to do the work, and a check of its result. */
interface Contender {
  readonly job: Job<unknown>;
  check(result: unknown): void;
}

/** A client's time, and the most that the server saw it ask for in one run. */
interface Traffic {
  readonly times: number[];
  gets: number;
  heads: number;
  bytes: number;
}

type Contenders<Name extends string> = (s3: S3ClientConfig) => Record<Name, Contender>;

function lengthOf(range: string | undefined, size: number): number {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(range ?? 'bytes=0-')!;
  return first ? Math.min(size, last ? Number(last) + 1 : size) - Number(first) : Math.min(size, Number(last));
}

/** Serves files from another process, to clients that take turns, each warm in a process of its own. */
async function measureTraffic<Name extends string>(
  paths: readonly string[],
  runs: number,
  contenders: Contenders<Name>,
) {
  const files = Object.fromEntries(paths.map((path) => [basename(path), path]));
  const server = await JobProcess.start(s3Server('serveAndWatch', { bucket: BUCKET, files, ...NETWORK }));
  const clients: (Contender & { name: string; child: JobProcess<unknown>; traffic: Traffic })[] = [];
  try {
    for (const [name, contender] of Object.entries<Contender>(contenders((await server.run()).result.s3))) {
      const traffic = { times: [], gets: 0, heads: 0, bytes: 0 };
      clients.push({ ...contender, name, traffic, child: await JobProcess.start(contender.job) });
    }
    for (let round = 0; round < WARM_UP_RUNS + runs; round++) {
      for (const { child, check, traffic } of clients) {
        const outcome = await child.run();
        check(outcome.result);
        if (round >= WARM_UP_RUNS) traffic.times.push(outcome.milliseconds);
        const { requests } = (await server.run()).result;
        const gets = requests.filter(({ operation }) => operation === 'GET');
        const bytes = gets.reduce((sum, { key, range }) => sum + lengthOf(range, statSync(files[key]!).size), 0);
        traffic.gets = Math.max(traffic.gets, gets.length);
        traffic.heads = Math.max(traffic.heads, requests.filter(({ operation }) => operation === 'HEAD').length);
        traffic.bytes = Math.max(traffic.bytes, bytes);
      }
    }
    return Object.fromEntries(clients.map(({ name, traffic }) => [name, traffic])) as Record<Name, Traffic>;
  } finally {
    await Promise.all([server, ...clients.map(({ child }) => child)].map((child) => child.stop()));
  }
}

function tableOf(traffic: Readonly<Record<string, Traffic>>): Report['table'] {
  return Object.entries(traffic).map(([client, { times, gets, bytes }]) => ({
    client,
    median: milliseconds(median(times)),
    fastest: milliseconds(Math.min(...times)),
    slowest: milliseconds(Math.max(...times)),
    GETs: String(gets),
    fetched: mebibytes(bytes),
  }));
}

function atMost(name: string, value: number, limit: number, unit: Unit = String): Target {
  return { name, value, bound: 'at most', limit, unit };
}

/** Makes contenders of jobs that must give DuckDB's answer over the local files. */
async function answeringQ6(path: string, threads: number): Promise<(name: string, job: Job<Answer>) => Contender> {
  const { result: expected } = await runCold(duckdbOnLineitem('q6', path, threads));
  return (name, job) => ({ job, check: (result) => checkAnswer(name, result as Answer, expected) });
}

/** The footer, and the chunks of Q6's columns. No row group can be skipped. */
async function bytesNeeded(path: string): Promise<number> {
  const { row_groups: groups, metadata_length: footer } = await parquetMetadataAsync(await asyncBufferFromFile(path));
  return groups
    .flatMap(({ columns }) => columns.map(({ meta_data }) => meta_data!))
    .filter(({ path_in_schema: [name] }) => Q6_COLUMNS.includes(name!))
    .reduce((sum, chunk) => sum + Number(chunk.total_compressed_size), footer);
}

const oneFile: Case = {
  name: 'Q6 over one large file',
  async measure({ scale, threads, runs }) {
    const { 'lineitem-doubles': path } = await tpchTables(['lineitem-doubles'], { scale });
    const answering = await answeringQ6(path, threads);
    const object = `${BUCKET}/${basename(path)}`;
    const traffic = await measureTraffic([path], runs, (s3) => ({
      Spillway: answering(
        'Spillway',
        spillwayScan('q6', { location: `s3://${object}`, money: 'float64', s3, threads }),
      ),
      hyparquet: answering(
        'hyparquet',
        hyparquet('q6FromUrl', { url: `${s3.endpoint}/${object}`, byteLength: statSync(path).size }),
      ),
    }));
    const ours = traffic.Spillway;
    return {
      table: tableOf(traffic),
      targets: [
        atMost('GETs', ours.gets, Math.ceil(60 * Math.max(1, scale))),
        atMost('bytes fetched / needed', ours.bytes / (await bytesNeeded(path)), 1.25, times),
        atMost('time of Spillway / hyparquet', median(ours.times) / median(traffic.hyparquet.times), 0.6, times),
      ],
    };
  },
};

const manyFiles: Case = {
  name: `Q6 over ${SMALL_FILES} small files`,
  async measure({ scale, threads, runs }) {
    const paths = await lineitemPieces(SMALL_FILES, { scale });
    const answering = await answeringQ6(join(dirname(paths[0]!), '*.parquet'), threads);
    const total = paths.reduce((sum, path) => sum + statSync(path).size, 0);
    const traffic = await measureTraffic(paths, runs, (s3) => ({
      Spillway: answering(
        'Spillway',
        spillwayScan('q6', { location: `s3://${BUCKET}/`, money: 'float64', s3, threads }),
      ),
      'plain download': {
        job: s3Download('download', { s3, bucket: BUCKET, keys: paths.map((path) => basename(path)) }),
        check: (bytes) => checkAnswer('The download', [{ bytes }], [{ bytes: BigInt(total) }]),
      },
    }));
    const [ours, plain] = [traffic.Spillway, traffic['plain download']];
    return {
      table: tableOf(traffic),
      targets: [
        atMost('GETs for each file', ours.gets / SMALL_FILES, 2),
        atMost('HEADs', ours.heads, 0),
        atMost('time of Spillway / plain download', median(ours.times) / median(plain.times), 2, times),
      ],
    };
  },
};

/** Reading from a loopback S3 with the latency and the bandwidth of the real one, with default settings. */
export const s3: readonly Case[] = [oneFile, manyFiles];
