import type { Reply } from './reply.js';

/** An element that holds text, or other elements. */
export function element(name: string, content: string | number | boolean | readonly string[]): string {
  const inner = Array.isArray(content)
    ? content.join('')
    : String(content).replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
  return `<${name}>${inner}</${name}>`;
}

const ENTITIES: Readonly<Record<string, string>> = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" };

/** The text of each element of this name in a document. */
export function textsOf(document: Buffer, name: string): string[] {
  const decode = (_: string, entity: string) => ENTITIES[entity] ?? String.fromCodePoint(Number(`0${entity.slice(1)}`));
  const elements = String(document).matchAll(new RegExp(`<${name}>([^<]*)</${name}>`, 'g'));
  return Array.from(elements, ([, text = '']) => text.replace(/&(#?\w+);/g, decode));
}

/** A reply that is a document. */
export function xmlReply(root: string, children: readonly string[], status = 200, trailer = ''): Reply {
  const body = Buffer.from(`<?xml version="1.0" encoding="UTF-8"?>${element(root, children)}${trailer}`);
  return { status, headers: { 'content-type': 'application/xml', 'content-length': body.length }, body: [body] };
}

const USUAL_CODES: Readonly<Record<number, string>> = {
  403: 'AccessDenied',
  404: 'NoSuchKey',
  412: 'PreconditionFailed',
  416: 'InvalidRange',
  501: 'NotImplemented',
  503: 'SlowDown',
};

/** One of S3's errors, by default the usual one for the status. */
export function errorReply(
  status: number,
  code = USUAL_CODES[status] ?? 'InternalError',
  message = code.replace(/(?<=.)[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`),
): Reply {
  return xmlReply('Error', [element('Code', code), element('Message', message)], status, status === 200 ? '\n' : '');
}
