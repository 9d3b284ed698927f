// saxen finds the tags. This feeds it bytes, bounds what it holds, and resolves references, which it leaves to its caller.
import { isUtf8 } from 'node:buffer';
import type { Parser } from 'saxen';
import { describeValue, excerpt } from '../../../../errors/messages.js';
import { damaged, LONGEST_TEXT, limitExceeded, textTooLong } from './limits.js';

/** The values are as written: see `decodeXml`. */
export type XmlAttributes = Readonly<Record<string, string | undefined>>;

/** Takes the events of a part. Elements are named without their prefixes, so any namespace will do. */
export interface XmlHandler {
  /** Attributes cost time, and are parsed only if they are asked for during the call. */
  open(name: string, attributes: () => XmlAttributes): void;
  close?(name: string): void;
  /** It is as written: see `decodeXml`. */
  text?(text: string): void;
}

/** No part of a workbook nests a tenth as deep. */
const DEEPEST = 256;
const ENTITIES = new Map(Object.entries({ amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" }));
const LAST_CODE_POINT = 0x10ffff;
const COLON = 0x3a;

/** Parses one part, a chunk at a time. */
export class XmlReader {
  readonly #parser: Parser;
  readonly #path: string;
  /**
   * The bytes from the last `<` on. A cut there splits no character, and no attribute: saxen would take a `>` in a
   * value that is cut short for the end of its tag.
   */
  #rest: Buffer = Buffer.alloc(0);
  /** How many bytes have come since the chunk in which an element last started. */
  #sinceElement = 0;

  static async create(path: string, handler: XmlHandler): Promise<XmlReader> {
    return new XmlReader(new (await import('saxen')).Parser(), path, handler);
  }

  private constructor(parser: Parser, path: string, handler: XmlHandler) {
    this.#parser = parser;
    this.#path = path;
    let depth = 0;
    parser.on('openTag', (name, attributes) => {
      if (++depth > DEEPEST) throw limitExceeded(`Elements nest more than ${DEEPEST} deep, which is the limit.`);
      this.#sinceElement = 0;
      handler.open(localName(name), attributes);
    });
    parser.on('closeTag', (name) => {
      depth--;
      handler.close?.(localName(name));
    });
    parser.on('text', (text) => handler.text?.(text));
    parser.on('cdata', (text) => handler.text?.(text.replaceAll('&', '&amp;')));
    parser.on('attention', () => this.#fail('it declares a document type or entities'));
    parser.on('error', ({ message }) => this.#fail(message));
    parser.on('warn', ({ message }) => this.#fail(message));
  }

  write(chunk: Buffer): void {
    const bytes = Buffer.concat([this.#rest, chunk]);
    const cut = Math.max(0, bytes.lastIndexOf('<'));
    this.#sinceElement += chunk.length;
    this.#rest = bytes.subarray(cut);
    this.#parse(bytes.subarray(0, cut));
    if (this.#sinceElement > LONGEST_TEXT) throw textTooLong();
  }

  end(): void {
    this.#parse(this.#rest);
    this.#parser.end();
  }

  #parse(bytes: Buffer): void {
    if (!isUtf8(bytes)) this.#fail('it is not UTF-8');
    this.#parser.write(bytes.toString());
  }

  #fail(problem: string): never {
    throw damaged(`${describeValue(this.#path)} is not the XML of a workbook (${describeProblem(problem)})`);
  }
}

/** saxen's messages may hold names from the file. */
const describeProblem = (problem: string): string => excerpt(problem.replace(/[^ -~]/g, '?'));

export function localName(name: string): string {
  for (let at = name.length - 2; at > 0; at--) if (name.charCodeAt(at) === COLON) return name.slice(at + 1);
  return name;
}

/** Resolves references and line ends. saxen's own decoder cuts a character such as `&#x1F600;` to 16 bits. */
export function decodeXml(text: string): string {
  const lines = text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
  if (!lines.includes('&')) return lines;
  return lines.replace(/&(?:#(\d+|x[\da-fA-F]+);|(\w+);)?/g, (whole, code?: string, name?: string) => {
    const point = Number(code?.replace('x', '0x'));
    const character = point <= LAST_CODE_POINT ? String.fromCodePoint(point) : ENTITIES.get(name ?? '');
    if (character === undefined) throw damaged(`its XML has ${describeValue(whole)}, which stands for no character`);
    return character;
  });
}

/** A string of a workbook, in which `_xHHHH_` stands for a UTF-16 unit. Half of a pair becomes U+FFFD. */
export function decodeText(written: string): string {
  const text = decodeXml(written);
  if (text === written && !text.includes('_x')) return text;
  return text
    .replace(/_x([\da-fA-F]{4})_/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)))
    .replace(/\p{Surrogate}/gu, '\ufffd');
}

export const isTrue = (value: string | undefined): boolean => value === '1' || value === 'true';
