declare const resultType: unique symbol;

/** A call to make in another process. Its input and its result are copied as by `structuredClone`. */
export interface Job<Result> {
  /** The URL of a TypeScript module. */
  readonly module: string;
  readonly name: string;
  readonly input: unknown;
  readonly [resultType]?: Result;
}

/** What one call of a job gave, and what it cost. */
export interface Outcome<Result> {
  readonly result: Result;
  readonly milliseconds: number;
  /** Processor time, on all threads. */
  readonly cpuMilliseconds: number;
  /** In bytes, over the life of the process so far. */
  readonly peakRss: number;
}

type InputOf<Work> = Work extends (input: infer Input) => unknown ? Input : never;
type ResultOf<Work> = Work extends (input: never) => Promise<infer Result> ? Result : never;

/**
 * Names a module's functions as jobs, with their types checked and without loading the module in this process.
 *
 * @example
 * const duckdb = jobsIn<typeof import('./duckdb.js')>(new URL('duckdb.ts', import.meta.url));
 * const job = duckdb('query', { sql: 'SELECT 1', threads: 2 });
 */
export function jobsIn<Module>(module: URL) {
  return <Name extends keyof Module & string>(
    name: Name,
    input: InputOf<Module[Name]>,
  ): Job<ResultOf<Module[Name]>> => ({ module: module.href, name, input });
}
