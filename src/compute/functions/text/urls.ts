// A kernel takes the parts of the URLs that are plain, and Node's `URL` parses the others.
import { UrlPartCode } from '../../../kernels/text-codes.js';
import type { Arena } from '../../../memory/arena.js';
import type { UrlPart } from '../../../plan/calls/text.js';
import { filledBits, selectBits } from '../../column/bitmap.js';
import { type Column, stringBuffers } from '../../column/column.js';
import { decodeStrings } from '../../column/strings.js';
import { flatten, take } from '../../column/take.js';
import { isText } from '../../column/utf8.js';
import { choose } from '../../elementwise/choose.js';
import { stringsAt, textsAt } from '../../text/js-strings.js';
import type { Invocation } from '../implementation.js';
import { foundPieces, shortened } from './text.js';

interface PartRule {
  readonly code: UrlPartCode;
  /** The part without its delimiter. It is empty if the URL has none. */
  readonly read: (url: URL) => string;
  /** The characters that `URL` leaves as they are in this part, in every version of Node. */
  readonly plain?: RegExp;
}

const PARTS: Readonly<Record<UrlPart, PartRule>> = {
  scheme: { code: UrlPartCode.Scheme, read: (url) => url.protocol.slice(0, -1) },
  host: { code: UrlPartCode.Host, read: (url) => url.hostname },
  port: { code: UrlPartCode.Port, read: (url) => url.port },
  // The kernel looks at each `.` and `%` of a path itself.
  path: { code: UrlPartCode.Path, read: (url) => url.pathname, plain: /[\w!$&'()*+,\-/:;=@[\]~]/ },
  query: { code: UrlPartCode.Query, read: (url) => url.search.slice(1), plain: /(?!["#'<>])[!-~]/ },
  fragment: { code: UrlPartCode.Fragment, read: (url) => url.hash.slice(1), plain: /(?!["<>`])[!-~]/ },
};
const PLAIN_LABEL = /[a-z\d_-]/;

/** What `URL` ignores: spaces and controls at the start, and tabs and line breaks anywhere. */
const IGNORED = /^[\0- ]+|[\t\n\r]/g;
/** Only its scheme ever shows in a result, as the port that is left out. */
const BASE = 'https://base.invalid';

/** A set of ASCII characters, as the kernel takes it. */
function setOf(members: RegExp | undefined): Uint8Array {
  const set = new Uint8Array(16);
  for (let code = 0; code < 0x80; code++) {
    if (members?.test(String.fromCharCode(code))) set[code & 15]! |= 1 << (code >> 4);
  }
  return set;
}

const sets: Partial<Record<UrlPart, Buffer>> = {};

/** The first of its own parts that a relative URL may have, or undefined if the text is not one. */
function firstPartOf(text: string): UrlPartCode | undefined {
  const [first, second] = text.replace(IGNORED, '');
  if (first === '/') return second === '/' || second === '\\' ? UrlPartCode.Host : UrlPartCode.Path;
  return first === '?' || first === '#' ? UrlPartCode.Query : undefined;
}

function parsePart(text: string, { code, read }: PartRule): string | undefined {
  const firstPart = firstPartOf(text);
  if (firstPart !== undefined && code < firstPart) return undefined;
  const url = URL.parse(text, firstPart === undefined ? undefined : BASE);
  return (url && read(url)) || undefined;
}

export function urlPart({ arena, node, args, length, validity }: Invocation): Column {
  const part = node.options.part!;
  const rule = PARTS[part];
  const texts = flatten(arena, args[0]);
  const undecided = filledBits(arena, length, false);
  sets[part] ??= Buffer.concat([setOf(PLAIN_LABEL), setOf(rule.plain)]);
  const operands = [validity, texts.values, texts.offsets, rule.code, arena.copyOf(sets[part])] as const;
  const plain = foundPieces(arena, texts, (...buffers) =>
    arena.kernels.copyUrlParts(...buffers, undecided, ...operands, length),
  );
  const selection = selectBits(arena, undecided, length);
  if (selection.count === 0) return plain;
  const parsed = stringsAt(arena, texts, selection).map((text) => parsePart(text, rule));
  return choose(arena, undecided, textsAt(arena, length, selection, parsed), plain, length);
}

/** Decoded bytes as text. As in `URLSearchParams`, those that are not UTF-8 become U+FFFD. */
function asText(arena: Arena, decoded: Column): Column {
  if (isText(arena.heap, decoded)) return decoded;
  const selection = selectBits(arena, decoded.validity, decoded.length);
  return textsAt(arena, decoded.length, selection, decodeStrings(arena, take(arena, decoded, selection)));
}

export function urlParam({ arena, args, length, validity }: Invocation): Column {
  const texts = flatten(arena, args[0]);
  const operands = [validity, texts.values, texts.offsets, ...stringBuffers(args[1]!)] as const;
  const values = foundPieces(arena, texts, (...buffers) =>
    arena.kernels.decodeUrlParameters(...buffers, ...operands, length),
  );
  return asText(arena, values);
}

export function urlDecode(invocation: Invocation): Column {
  const { arena, length } = invocation;
  return asText(
    arena,
    shortened(invocation, (...buffers) => arena.kernels.decodeUrlTexts(...buffers, length)),
  );
}
