import type { Report } from './report.js';

/** The choices that the command line makes for every case. */
export interface Settings {
  readonly scale: number;
  readonly threads: number;
  readonly runs: number;
  /** The rest are for the suites of many queries. `options.ts` explains them. */
  readonly warmUp: number;
  readonly query: RegExp;
  readonly polars: boolean;
  readonly oneProcess: boolean;
}

/** One piece of work to measure. It makes its own data, so a case that is not selected costs nothing. */
export interface Case {
  readonly name: string;
  /** Rejects if an engine fails or gives a wrong answer. A missed target is only reported. */
  measure(settings: Settings): Promise<Report>;
}
