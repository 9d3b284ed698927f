import { encryptParquet } from '../../../../bench/encryption/encrypt-parquet.js';
import { indexedFile } from '../../../support/indexed-parquet.js';

/** One of each length. They are text, so that a test can look for them in what is printed. */
export const footerKey = Buffer.from('footer-key-16-by');
export const columnKeys = {
  text: Buffer.from('text-key-of-24-bytes-xyz'),
  items: Buffer.from('items-key-which-has-32-bytes-xyz'),
};
export const KEYS = { footerKey, columnKeys };
export const keyFor = async (metadata) => ({ footer: footerKey, ...columnKeys })[Buffer.from(metadata).toString()];

export const ROWS = Array.from({ length: 120 }, (_, id) => ({
  id,
  open: id % 7 === 0 ? null : -id,
  text: `word ${2 * (id % 5)}`,
  items: id % 4 === 0 ? null : [id, null].slice(0, id % 3),
}));

/** Three row groups, of four pages or more in each column. */
export const plainFile = (options = {}) =>
  indexedFile({
    columns: {
      id: { kind: 'required', pageRows: 10 },
      open: { kind: 'int', pageRows: 9 },
      text: { kind: 'text', pageRows: 7, codedPages: 99 },
      items: { kind: 'list', pageRows: 11, codedPages: 2 },
    },
    rows: ROWS,
    groupRows: 40,
    ...options,
  }).bytes;

/** `id` has the footer's key, `open` is not encrypted, and the others have keys of their own. */
export const encrypted = (encryption = {}, plain = plainFile()) =>
  encryptParquet(plain, { footerKey, columnKeys: { ...columnKeys, open: 'plain' }, ...encryption });
