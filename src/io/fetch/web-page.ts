import { quote, SpillwayError } from '../../errors/spillway-error.js';
import { KIB } from '../../memory/sizes.js';

/** Templates leave blank lines and comments above the first tag. */
const LOOKED_AT = 8 * KIB;
/** A page may leave out its outer tags. One that a delimiter follows is the name of a column. */
const DOCUMENT =
  /^\s*(?:<!--(?:(?!-->).)*-->\s*)*<(?:\?xml|!doctype|html|head|body|title|meta|link|script|style)(?:\s|>[^,;|])/is;
/** Until its first character is whole, a file may be in the middle of a byte order mark. */
const MAY_OPEN_TAG = /^\s*(?:<|\ufffd?$)/;

/**
 * Refuses a file that starts as a web page does, whose lines would otherwise be read as rows. Many servers call all
 * that a script sends HTML, so their word counts only for a file that starts with a tag. The result takes each chunk in
 * turn.
 */
export function webPageCheck(name: string, contentType: string | undefined): (chunk: Uint8Array) => void {
  const isLabelled = /^(text\/html|application\/xhtml)/i.test(contentType ?? '');
  let start: Buffer | undefined = Buffer.alloc(0);
  return (chunk) => {
    if (!start) return;
    start = Buffer.concat([start, chunk.subarray(0, LOOKED_AT - start.length)]);
    const text = start.toString();
    if (start.length === LOOKED_AT || !MAY_OPEN_TAG.test(text)) start = undefined;
    if (!DOCUMENT.test(text) && !(isLabelled && /^\s*<[a-z!?]/i.test(text))) return;
    throw new SpillwayError(
      'CORRUPT_DATA',
      `${quote(name)} is an HTML page or XML, not data. A server may have sent its sign-in or error page in place of ` +
        'the file. Use a link that downloads the file itself, without signing in.',
    );
  };
}
