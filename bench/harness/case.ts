import type { Report } from './report.js';

/** The choices that the command line makes for every case. */
export interface Settings {
  readonly scale: number;
  readonly threads: number;
  readonly runs: number;
  /** For the suites of many queries: the runs before the timed ones, which queries to run, and whether Polars does too. */
  readonly warmUp: number;
  readonly query: RegExp;
  readonly polars: boolean;
}

/** One piece of work to measure. It makes its own data, so a case that is not selected costs nothing. */
export interface Case {
  readonly name: string;
  /** Rejects if an engine fails or gives a wrong answer. A missed target is only reported. */
  measure(settings: Settings): Promise<Report>;
}
