import { quote, SpillwayError } from '../../errors.js';
import { KIB } from '../../memory/sizes.js';

/** Templates leave blank lines and comments above the first tag. */
const LOOKED_AT = 8 * KIB;
const HTML_DOCUMENT = /^\s*(?:(?:<\?xml[^>]*>|<!--(?:(?!-->).)*-->)\s*)*<(?:!doctype\s+html|html|head)[\s>]/is;

/**
 * Refuses a file that starts as a web page does, whose lines would otherwise be read as rows. Many servers call all that
 * a script sends HTML, so their word counts only for a file that starts with a tag.
 */
export function refuseWebPage(name: string, contentType: string | undefined, start: Uint8Array): void {
  const text = Buffer.from(start.buffer, start.byteOffset, Math.min(start.length, LOOKED_AT)).toString();
  const isLabelled = /^(text\/html|application\/xhtml)/i.test(contentType ?? '');
  if (!HTML_DOCUMENT.test(text) && !(isLabelled && /^\s*<[a-z!?]/i.test(text))) return;
  throw new SpillwayError(
    'CORRUPT_DATA',
    `${quote(name)} is an HTML page, not data. A server may have sent its sign-in or error page in place of the file. ` +
      'Use a link that downloads the file itself, without signing in.',
  );
}
