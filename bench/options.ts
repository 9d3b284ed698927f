import { parseArgs } from 'node:util';
import type { Case, Settings } from './harness/case.js';

const OPTIONS = {
  scale: { type: 'string', default: '1' },
  threads: { type: 'string', default: '2' },
  runs: { type: 'string', default: '7' },
  suite: { type: 'string', multiple: true },
  only: { type: 'string', default: '' },
} as const;

const USAGE = `Usage: npm run bench -- [options]
  --scale <factor>   TPC-H scale factor (${OPTIONS.scale.default})
  --threads <count>  threads for each engine (${OPTIONS.threads.default})
  --runs <count>     timed runs for each engine, after the warm-up (${OPTIONS.runs.default})
  --suite <name>     only this suite; may be repeated
  --only <text>      only the cases whose name holds this text`;

type Suites = Record<string, readonly Case[]>;

/** What the command line asks for. A mistake in it ends the process with the usage. */
export function parseOptions(args: string[], suites: Suites): { settings: Settings; cases: Case[] } {
  try {
    const { values } = parseArgs({ args, options: OPTIONS });
    const settings = {
      scale: positive('scale', values.scale, 'number'),
      threads: positive('threads', values.threads, 'integer'),
      runs: positive('runs', values.runs, 'integer'),
    };
    return { settings, cases: selectCases(suites, values.suite ?? Object.keys(suites), values.only) };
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

function selectCases(suites: Suites, suiteNames: readonly string[], text: string): Case[] {
  const offered = suiteNames.flatMap((suite) => {
    const cases = suites[suite];
    if (!cases) throw new Error(`No suite "${suite}". The suites are ${Object.keys(suites).join(', ')}.`);
    return cases.map((entry) => ({ ...entry, name: `${suite}: ${entry.name}` }));
  });
  const selected = offered.filter(({ name }) => name.toLowerCase().includes(text.toLowerCase()));
  if (selected.length > 0) return selected;
  throw new Error([`No case matches "${text}". The cases are:`, ...offered.map(({ name }) => name)].join('\n  '));
}
