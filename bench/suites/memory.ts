import type { Answer } from '../harness/answer.js';
import { checkAnswer } from '../harness/answer.js';
import type { Case } from '../harness/case.js';
import type { Job } from '../harness/job.js';
import { runCold, withJob } from '../harness/job-process.js';
import { atMost } from '../harness/report.js';
import { MIB, mebibytes, milliseconds, percent, times } from '../harness/units.js';
import { s3Server, spillwayMemory } from '../jobs/index.js';
import type { Scan } from '../jobs/spillway-scan.js';
import { tpchTables } from '../tpch/generate.js';
import { duckdbOnLineitem, type LineitemWork } from './lineitem-sql.js';

const BUDGET = 64 * MIB;
const RSS_LIMIT = 256 * MIB;

/** Each worker adds to the RSS, so the limit holds for this count, whatever the command line asks for. */
const THREADS = 2;

/** Long enough for read-ahead to fill, and for several reports of progress. */
const STALL_SPELL_MS = 1500;

type Source = 'a file' | 'S3';

/** Runs a job over `lineitem` in a fresh process, and checks that its answer is DuckDB's for the same work. */
async function runUnderBudget<Result extends { answer: Answer }>(
  work: LineitemWork,
  source: Source,
  scale: number,
  job: (scan: Scan) => Job<Result>,
) {
  const { lineitem: path } = await tpchTables(['lineitem'], { scale });
  const run = (location: string, s3?: Scan['s3']) =>
    runCold(job({ location, s3, money: 'decimal(15,2)', memory: BUDGET, threads: THREADS }));
  const server = s3Server('serve', { bucket: 'tpch', files: { 'lineitem.parquet': path } });

  const reference = await runCold(duckdbOnLineitem(work, path, THREADS));
  const outcome = await (source === 'S3'
    ? withJob(server, ({ result: s3 }) => run('s3://tpch/lineitem.parquet', s3))
    : run(path));
  checkAnswer('Spillway', outcome.result.answer, reference.result);
  return { ...outcome, ...outcome.result, scale };
}

function growth(name: string, work: 'q1' | 'deliver', source: Source): Case {
  const watch = (scale: number) =>
    runUnderBudget(work, source, scale, (scan) => spillwayMemory('watch', { ...scan, work }));
  return {
    name: `${name} from ${source}, under ${BUDGET / MIB} MiB`,
    async measure({ scale }) {
      const small = await watch(scale);
      // Rounding keeps a float's stray digits (0.07 × 10) out of the data's folder name.
      const large = await watch(Number((scale * 10).toPrecision(12)));
      return {
        table: [small, large].map((run) => ({
          scale: String(run.scale),
          'cold time': milliseconds(run.milliseconds),
          peakMemory: mebibytes(run.peakMemory),
          'peak RSS': mebibytes(run.peakRss),
        })),
        targets: [
          atMost('peakMemory', Math.max(small.peakMemory, large.peakMemory), BUDGET, mebibytes),
          atMost('peak RSS', Math.max(small.peakRss, large.peakRss), RSS_LIMIT, mebibytes),
          atMost('peak RSS at ten times the data', large.peakRss / small.peakRss, 1.1, times),
        ],
      };
    },
  };
}

function stall(source: Source): Case {
  return {
    name: `a consumer that stalls, reading from ${source}`,
    async measure({ scale }) {
      const { firstSpell, secondSpell, total } = await runUnderBudget('deliver', source, scale, (scan) =>
        spillwayMemory('stall', { ...scan, spellMs: STALL_SPELL_MS }),
      );
      return {
        table: [
          { moment: `stalled for ${milliseconds(STALL_SPELL_MS)}`, bytesRead: mebibytes(firstSpell) },
          { moment: `stalled for ${milliseconds(2 * STALL_SPELL_MS)}`, bytesRead: mebibytes(secondSpell) },
          { moment: 'resumed and done', bytesRead: mebibytes(total) },
        ],
        targets: [
          atMost('read in the second half of the stall', secondSpell - firstSpell, 0, mebibytes),
          // Reads also stop when they reach the end of the file, which would show nothing.
          atMost('share of the file read before resuming', secondSpell / total, 0.5, percent),
        ],
      };
    },
  };
}

/** Memory stays flat as the data grows, and reading follows the consumer. */
export const memory: readonly Case[] = (['a file', 'S3'] as const).flatMap((source) => [
  growth('Q1', 'q1', source),
  growth('every batch', 'deliver', source),
  stall(source),
]);
