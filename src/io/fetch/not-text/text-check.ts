import { type ErrorCode, quote, SpillwayError } from '../../../errors/spillway-error.js';
import { KIB } from '../../../memory/sizes.js';
import type { Files, StoredFile } from '../../store/store.js';
import type { Inflation } from '../compressed/decoding.js';
import { leavingOut } from './leaving-out.js';
import { otherFormatOf, SIGNATURE_BYTES } from './other-formats.js';
import { isNamedAsSidecar, sidecarOf } from './sidecars.js';
import { isWebPage, mayBeWebPage } from './web-page.js';

/** Templates leave blank lines and comments above a page's first tag. */
const PAGE_BYTES = 8 * KIB;
const NO_BYTES: Buffer = Buffer.alloc(0);
const PAGE_ADVICE =
  'A server may have sent its sign-in or error page in place of the file. ' +
  'Use a link that downloads the file itself, without signing in.';

/** Refuses those of a table's files that are not text of rows, whose bytes would otherwise be misread or misreported. */
export class TextCheck {
  readonly #files: Files;
  readonly #inflation: Inflation;
  #hasData: boolean | undefined;

  constructor(files: Files, inflation: Inflation) {
    this.#files = files;
    this.#inflation = inflation;
  }

  /** The result takes each chunk of the file in turn, and then null. */
  of(file: StoredFile): (chunk: Uint8Array | null) => void {
    let start: Buffer | undefined = NO_BYTES;
    return (chunk) => {
      if (!start) return;
      const isSigned = start.length >= SIGNATURE_BYTES;
      if (chunk) start = Buffer.concat([start, chunk.subarray(0, PAGE_BYTES - start.length)]);
      const isAll = !chunk || start.length >= SIGNATURE_BYTES;
      if (!isSigned) this.#checkFormat(file, start.subarray(0, SIGNATURE_BYTES), isAll);
      const mayBePage = mayBeWebPage(start.toString('utf8', 0, SIGNATURE_BYTES));
      if (mayBePage && isWebPage(start.toString(), file.contentType))
        throw this.#refusal(file, 'an HTML page or XML, not data', PAGE_ADVICE);
      if (isAll && (!mayBePage || start.length === PAGE_BYTES)) start = undefined;
    };
  }

  #checkFormat(file: StoredFile, start: Buffer, isAll: boolean): void {
    const format = otherFormatOf(file.name, start, isAll);
    if (format) {
      const { what, advice, code } = format;
      const { compression } = this.#inflation;
      const first = compression && advice ? `Decompress the ${compression} around it. ` : '';
      throw this.#refusal(file, `not CSV, JSON or other text, but ${what}`, first + (advice ?? ''), code);
    }
    const sidecar = isAll && sidecarOf(file.name, start.toString());
    if (!sidecar) return;
    this.#hasData ??= hasData(this.#files);
    if (this.#hasData) throw this.#refusal(file, sidecar.what, '');
  }

  #refusal(file: StoredFile, what: string, advice: string, code: ErrorCode = 'CORRUPT_DATA'): SpillwayError {
    const sentences = [`${quote(file.name)} is ${what}.`, advice, leavingOut(file, this.#files)];
    return new SpillwayError(code, sentences.filter(Boolean).join(' '));
  }
}

function hasData(files: Files): boolean {
  for (const { name } of files) if (!isNamedAsSidecar(name)) return true;
  return false;
}
