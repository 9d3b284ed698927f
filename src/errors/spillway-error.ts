/** Why a run failed. */
export type ErrorCode =
  | 'INVALID_PLAN'
  | 'SCHEMA_MISMATCH'
  | 'INVALID_VALUE'
  | 'OVERFLOW'
  | 'CORRUPT_DATA'
  | 'UNSUPPORTED'
  | 'LIMIT_EXCEEDED'
  | 'NOT_FOUND'
  | 'ACCESS_DENIED'
  | 'ALREADY_EXISTS'
  | 'OBJECT_CHANGED'
  | 'CONFLICT'
  | 'IO'
  | 'OUT_OF_MEMORY'
  | 'SPILL_FULL';

/** Every failure that Spillway raises itself. Errors from the caller's callbacks and streams pass through unchanged. */
export class SpillwayError extends Error {
  override readonly name = 'SpillwayError';
  readonly code: ErrorCode;
  /** The paths or URLs of the files that a write should have removed, and could not. */
  declare readonly leftBehind?: readonly string[];

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown; leftBehind?: readonly string[] }) {
    super(message, options);
    // Until its stack is first read, an error holds the objects on that stack, and through them a run and its sources.
    void this.stack;
    this.code = code;
    if (options?.leftBehind) this.leftBehind = options.leftBehind;
  }
}

/** The lines of an error's stack that follow its message. */
export function framesOf({ stack, message }: Error): string {
  const start = typeof stack === 'string' ? stack.indexOf(message) : -1;
  return start < 0 ? '' : stack!.slice(start + message.length);
}

/** The same failure in other words. Its stack still shows where it happened. */
function reworded(error: SpillwayError, message: string): SpillwayError {
  const { code, cause, leftBehind } = error;
  const copy = new SpillwayError(code, message, { ...('cause' in error && { cause }), leftBehind });
  copy.stack = `${copy}${framesOf(error)}`;
  return copy;
}

/** Puts the place where it happened (a file, a column) in front of one of our errors. Other errors stay as they are. */
export function locate(error: unknown, place: string): unknown {
  return error instanceof SpillwayError ? reworded(error, `${place}: ${error.message}`) : error;
}

/** Does some work, and puts its place, such as `Column "price"`, in front of any of our errors that it throws. */
export function locating<Result>(noun: string, name: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw locate(error, `${noun} ${quote(name)}`);
  }
}

/** Adds a sentence to one of our errors. Other errors stay as they are. */
export function withSentence(error: unknown, sentence: string): unknown {
  return error instanceof SpillwayError ? reworded(error, `${error.message} ${sentence}`) : error;
}

/** A name or a value as it stands in a message: quoted, with line breaks and terminal controls escaped. */
export function quote(text: string): string {
  return JSON.stringify(text).replace(/[\u007f-\u009f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);
}
