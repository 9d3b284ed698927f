import { type Readable, Writable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { escapeHidden } from '../io/preview/terminal-text.js';

/** A standard stream, which may be a terminal or a file. */
type Standard<Stream> = Stream & { readonly isTTY?: boolean; readonly columns?: number; readonly fd?: number };

/** What the command has of its process. */
export interface Host {
  readonly stdin: Standard<Readable>;
  readonly stdout: Standard<Writable>;
  readonly stderr: Standard<Writable>;
  /** Aborts when the process is asked to end. */
  readonly signal: AbortSignal;
  /** The package's version. */
  version(): string;
}

/** Writes a line, and rejects if the stream fails, as a full disk or a closed pipe makes it. */
export function print(stream: Writable, text: string): Promise<void> {
  return new Promise((resolve, reject) => stream.write(`${text}\n`, (error) => (error ? reject(error) : resolve())));
}

/** Lines that a terminal shows and does not obey. */
export function asPlainText(text: string): string {
  return text.replace(/[^\n\t]+/g, escapeHidden);
}

/** A stream that passes UTF-8 on to a terminal as plain text. */
export function plainTextTo(terminal: Writable): Writable {
  const decoder = new StringDecoder();
  return new Writable({ write: (chunk, _, done) => void terminal.write(asPlainText(decoder.write(chunk)), done) });
}
