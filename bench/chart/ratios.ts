import { readFile, writeFile } from 'node:fs/promises';
import { cpus } from 'node:os';
import type { Settings } from '../harness/case.js';
import type { Report } from '../harness/report.js';

/** Spillway's time for one case as a multiple of DuckDB's, and how it was measured. */
export interface Ratio extends Pick<Settings, 'scale' | 'threads'> {
  readonly ratio: number;
  readonly node: string;
  readonly cpu: string;
}

/** By the case's full name. */
export type Ratios = Readonly<Record<string, Ratio>>;

/** A case's ratio is its first target whose name starts with this. */
export const AGAINST_DUCKDB = 'time of Spillway / DuckDB';

const FILE = new URL('../ratios.json', import.meta.url);

/** The ratio in a report, if it has one. */
export function ratioIn(report: Report, { scale, threads }: Settings): Ratio | undefined {
  const target = report.targets.find(({ name }) => name.startsWith(AGAINST_DUCKDB));
  if (!target) return undefined;
  const ratio = Number(target.value.toPrecision(3));
  return { ratio, scale, threads, node: process.version, cpu: cpus()[0]?.model ?? 'an unknown processor' };
}

/** Replaces one case's entry in the file, and gives all the entries. A case with no ratio loses its old one. */
export async function recordRatio(name: string, ratio: Ratio | undefined): Promise<Ratios> {
  const { [name]: _, ...others }: Ratios = JSON.parse(await readFile(FILE, 'utf8'));
  const entries = Object.entries(ratio ? { ...others, [name]: ratio } : others);
  const ratios = Object.fromEntries(entries.sort(([left], [right]) => (left < right ? -1 : 1)));
  await writeFile(FILE, `${JSON.stringify(ratios, null, 2)}\n`);
  return ratios;
}
