import { parseArgs } from 'node:util';
import type { Case, Settings } from './harness/case.js';

const OPTIONS = {
  scale: { type: 'string', default: '1' },
  threads: { type: 'string', default: '2' },
  runs: { type: 'string', default: '7' },
  suite: { type: 'string', multiple: true },
  only: { type: 'string', multiple: true },
  query: { type: 'string', default: '' },
  'warm-up': { type: 'string', default: '1' },
  'no-polars': { type: 'boolean', default: false },
  'one-process': { type: 'boolean', default: false },
  chart: { type: 'boolean', default: false },
} as const;

const USAGE = `Usage: npm run bench -- [options]
  --scale <factor>   TPC-H scale factor (${OPTIONS.scale.default})
  --threads <count>  threads for each engine (${OPTIONS.threads.default})
  --runs <count>     timed runs for each engine, after the warm-up (${OPTIONS.runs.default})
  --suite <name>     only this suite; may be repeated
  --only <text>      only the cases whose name holds this text; may be repeated
  --chart            record these cases' ratios to DuckDB in bench/ratios.json, and redraw docs/benchmarks.svg

In the suites of many queries, each query runs in a fresh process, and three runs are timed:
  --query <pattern>  only the queries whose name matches this regular expression
  --warm-up <count>  runs before the timed ones (${OPTIONS['warm-up'].default})
  --no-polars        leave nodejs-polars out
  --one-process      run all the queries in one process for each engine, as a server would`;

type Suites = Record<string, readonly Case[]>;

/** What the command line asks for. A mistake in it ends the process with the usage. */
export function parseOptions(args: string[], suites: Suites): { settings: Settings; cases: Case[]; chart: boolean } {
  try {
    const { values } = parseArgs({ args, options: OPTIONS });
    const settings = {
      scale: positive('scale', values.scale, 'number'),
      threads: positive('threads', values.threads, 'integer'),
      runs: positive('runs', values.runs, 'integer'),
      warmUp: positive('warm-up', values['warm-up'], 'integer'),
      query: new RegExp(values.query, 'i'),
      polars: !values['no-polars'],
      oneProcess: values['one-process'],
    };
    const cases = selectCases(suites, values.suite ?? Object.keys(suites), values.only ?? ['']);
    return { settings, cases, chart: values.chart };
  } catch (error) {
    console.error(`${(error as Error).message}\n\n${USAGE}`);
    process.exit(2);
  }
}

function positive(option: string, text: string, kind: 'number' | 'integer'): number {
  const value = Number(text);
  if (value > 0 && (kind === 'integer' ? Number.isInteger(value) : Number.isFinite(value))) return value;
  throw new Error(`--${option} takes a positive ${kind}, not "${text}".`);
}

function selectCases(suites: Suites, suiteNames: readonly string[], texts: readonly string[]): Case[] {
  const offered = suiteNames.flatMap((suite) => {
    const cases = suites[suite];
    if (!cases) throw new Error(`No suite "${suite}". The suites are ${Object.keys(suites).join(', ')}.`);
    return cases.map((entry) => ({ ...entry, name: `${suite}: ${entry.name}` }));
  });
  const holds = ({ name }: Case, text: string) => name.toLowerCase().includes(text.toLowerCase());
  const unmatched = texts.find((text) => !offered.some((entry) => holds(entry, text)));
  if (unmatched === undefined) return offered.filter((entry) => texts.some((text) => holds(entry, text)));
  throw new Error([`No case matches "${unmatched}". The cases are:`, ...offered.map(({ name }) => name)].join('\n  '));
}
