import { quote, SpillwayError } from '../../../errors/spillway-error.js';

/** Where the bytes of one output go. */
export interface Sink {
  /** Resolves when the destination is ready for more. */
  write(chunk: Uint8Array): Promise<void>;
  /** Does all of `commit` that does not make the output appear, and gives back its memory. No `write` follows. */
  prepare?(): Promise<void>;
  /** Completes the output, and resolves when the destination has all of it. */
  commit(): Promise<void>;
  /** Undoes what it can after any failure, even of `commit`. It rejects only to name what remains, in `leftBehind`. */
  discard(reason: unknown): Promise<void>;
}

/** A file in a folder, whose appearance can be held back. */
export interface FolderSink extends Sink {
  /** The file does not appear before `permitted` has resolved. */
  commit(permitted?: Promise<void>): Promise<void>;
}

/** How a sink and its writer stop each other. */
export interface SinkControl {
  /** Once aborted, the sink stops waiting for its destination. */
  readonly signal: AbortSignal;
  /** The sink calls this when its destination goes away. It aborts `signal`. */
  fail(reason: unknown): void;
}

/** The error for a writable that closed before the output was complete, with the code that Node gives it. */
export function prematureClose(options?: { cause: unknown }): Error {
  const error = new Error('The destination closed before the output was complete.', options);
  return Object.assign(error, { code: 'ERR_STREAM_PREMATURE_CLOSE' });
}

export function notAFile(destination: string): SpillwayError {
  return new SpillwayError('IO', `Cannot write ${quote(destination)}: it is a folder. Add a file's name.`);
}
