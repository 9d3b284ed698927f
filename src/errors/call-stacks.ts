// A pipeline is checked when it runs, long after the calls that built it have returned. So each of those calls records
// its stack, which an error can then show. The record is plain data: V8's own would keep alive the `this` and the
// variables of every function on the stack.

import { findSourceMap } from 'node:module';
import { framesOf, SpillwayError } from './spillway-error.js';

/** Enough to pass the library's own frames, and show the user's line and its caller. Each takes about a microsecond. */
const MAX_FRAMES = 6;

/** These frames tell the user nothing, and V8 takes 4 ms to find the first line number in so large a file. */
const INSTALLED_LIBRARY = /[\\/]node_modules[\\/]spillway[\\/]dist[\\/]/;

interface Frame {
  readonly name: string | null;
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** The innermost frames of a stack: as positions in the code that runs, or as the lines of an error's `stack`. */
export type CallStack = readonly Frame[] | string;

/** The key of a `CallStack` among run options that were given in an earlier call than the one that starts the run. */
export const GIVEN_AT = Symbol('given at');

/** The stack of the current call of `callee`, without that call's own frame. */
export function captureCallStack(callee: NewableFunction | CallableFunction): CallStack {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder: { stack?: unknown } = {};
  // `Reflect.set` does not throw where `Error` is frozen. Node then formats the stack as usual.
  Reflect.set(Error, 'stackTraceLimit', Math.min(stackTraceLimit, MAX_FRAMES));
  // Node would decode source maps to format the stack, which can wait for an error. Only a tool such as Jest or ts-node
  // knows its own source maps, so its formatter stays.
  const isNodesOwn = !prepareStackTrace || prepareStackTrace.name === 'ErrorPrepareStackTrace';
  const isRaw = isNodesOwn && Reflect.set(Error, 'prepareStackTrace', toFrames);
  try {
    Error.captureStackTrace(holder, callee);
    const { stack } = holder;
    if (isRaw && Array.isArray(stack)) return stack;
    return typeof stack === 'string' ? stack.replace(/^.*/, '') : '';
  } finally {
    if (isRaw) Reflect.set(Error, 'prepareStackTrace', prepareStackTrace);
    Reflect.set(Error, 'stackTraceLimit', stackTraceLimit);
  }
}

function toFrames(_holder: unknown, sites: readonly NodeJS.CallSite[]): Frame[] {
  const frames: Frame[] = [];
  for (const site of sites) {
    const file = site.getFileName();
    if (file && !INSTALLED_LIBRARY.test(file))
      frames.push({ name: site.getFunctionName(), file, line: site.getLineNumber()!, column: site.getColumnNumber()! });
  }
  return frames;
}

function formatFrame({ name, file, line, column }: Frame): string {
  const origin = findSourceMap(file)?.findOrigin(line, column);
  const place =
    origin && 'fileName' in origin
      ? `${origin.fileName}:${origin.lineNumber}:${origin.columnNumber}`
      : `${file}:${line}:${column}`;
  return `\n    at ${name ? `${name} (${place})` : place}`;
}

/** Stands between the frames of the call that made a mistake and those of the code that found it. */
const FOUND_AT = '\n  Found when the pipeline ran:';

/** Puts a call's frames at the top of the stack of one of our errors, unless it has another call's already. */
export function withCallStack(error: unknown, call: CallStack | undefined): unknown {
  if (!(error instanceof SpillwayError) || !call?.length) return error;
  const found = framesOf(error);
  if (found.includes(FOUND_AT)) return error;
  const made = typeof call === 'string' ? call : call.map(formatFrame).join('');
  error.stack = `${error}${made}${FOUND_AT}${found}`;
  return error;
}
