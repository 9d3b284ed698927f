import type { Account } from '../../../memory/account.js';
import { Freeable } from '../../../memory/freeable.js';
import { andThen, type MaybePromise } from '../../../streams/maybe-promise.js';
import type { CompressedBytes } from '../../codecs/stored.js';
import { type FileBytes, RangeCursor } from '../../fetch/range-cursor.js';
import { Segments } from '../../fetch/segments.js';
import { changed } from './errors.js';
import { verifyLargePage } from './large-page.js';
import { aadOf, decryptModule, LENGTH_BYTES, type ModuleCipher, ModuleType, moduleLength } from './modules.js';
import { decryptWholePage, type PageModule, plaintextLength } from './page-module.js';
import { fromSplitCipher, type SplitCipher } from './split-cipher.js';

/** What a decryptor needs to know of a page. */
export interface EncryptedPage {
  readonly type: ModuleType.DATA_PAGE | ModuleType.DICTIONARY_PAGE;
  /** Its place among the chunk's data pages. */
  readonly ordinal: number;
  /** Where its bytes end in the file. */
  readonly end: number;
  /** The size of its levels, if it is a version 2 page. */
  readonly levelBytes: number;
  /** Whether there is room to hold all of its plaintext. */
  readonly fits: boolean;
}

/** A page's bytes as they would be stored without encryption, as if they were a file of their own. */
export interface DecryptedPage {
  readonly source: FileBytes;
  readonly cursor: RangeCursor;
  readonly end: number;
}

/** Decrypts the pages of one chunk, one at a time. */
export class PageDecryptor extends Freeable {
  /** The page that was opened last, until `free`. */
  page: DecryptedPage | undefined;
  readonly #account: Account;
  readonly #source: FileBytes;
  readonly #cipher: ModuleCipher;
  readonly #held: Segments;

  constructor(account: Account, source: FileBytes, cipher: SplitCipher) {
    super();
    this.#account = account;
    this.#source = source;
    this.#cipher = fromSplitCipher(cipher);
    this.#held = new Segments(account);
  }

  /** Not every footer says whether a chunk starts with a dictionary, so its first header is tried as both kinds. */
  header(module: Buffer, ordinal: number, isFirst: boolean): Buffer {
    const cipher = this.#cipher;
    const header =
      (isFirst && decryptModule(cipher.key, aadOf(cipher, ModuleType.DICTIONARY_PAGE_HEADER), module)) ||
      decryptModule(cipher.key, aadOf(cipher, ModuleType.DATA_PAGE_HEADER, ordinal), module);
    if (!header) throw changed('a page header');
    return header;
  }

  /** Reads all of `stored`. No plaintext is given out before the page's tag has been checked. */
  open(stored: CompressedBytes, page: EncryptedPage): MaybePromise<DecryptedPage> {
    const held = this.#held;
    this.free();
    return andThen(stored.peek(page.fits ? Infinity : page.levelBytes + LENGTH_BYTES), ({ address, length }) => {
      const head = stored.heap.bytes(address, length);
      // parquet-java leaves the levels of a version 2 page in front of the module, and Arrow puts them inside it.
      const offset = [page.levelBytes, 0].find((at) => at + moduleLength(head.subarray(at)) === stored.remaining);
      if (offset === undefined) throw changed('a page');
      const cipher = this.#cipher;
      const aad = aadOf(cipher, page.type, page.ordinal);
      const module: PageModule = { cipher, aad, start: page.end - stored.remaining + offset, end: page.end };
      const end = offset + plaintextLength(module);
      const front = held.allocate({ start: 0, end: page.fits ? end : offset });
      head.copy(held.view(front), 0, 0, offset);
      stored.consume(offset);
      const use = (read: FileBytes['read']): DecryptedPage => {
        const source = { loaded: [front], windowSize: this.#source.windowSize, slow: false, read };
        this.page = { source, cursor: new RangeCursor(this.#account, source, { start: 0, end }), end };
        return this.page;
      };
      if (!page.fits) {
        return verifyLargePage(this.#account, this.#source, stored, module, held).then((read) =>
          use((start, length, target) => read(start - offset, length, target)),
        );
      }
      decryptWholePage(module, head.subarray(offset), held.view(front).subarray(offset));
      return use(() => undefined);
    });
  }

  /** Lets go of the current page. Others can still be opened. */
  free(): void {
    this.page?.cursor.free();
    this.page = undefined;
    this.#held.free();
  }
}
