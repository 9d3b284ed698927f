import type { ServerResponse } from 'node:http';

/** An element that holds text, or other elements. */
export function element(name: string, content: string | number | boolean | readonly string[]): string {
  const inner = Array.isArray(content)
    ? content.join('')
    : String(content).replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
  return `<${name}>${inner}</${name}>`;
}

/** Ends a response with a document. */
export function sendXml(response: ServerResponse, status: number, root: string): void {
  response.writeHead(status, { 'content-type': 'application/xml' });
  response.end(`<?xml version="1.0" encoding="UTF-8"?>${root}`);
}

const USUAL_CODES: Readonly<Record<number, string>> = {
  403: 'AccessDenied',
  404: 'NoSuchKey',
  412: 'PreconditionFailed',
  416: 'InvalidRange',
  501: 'NotImplemented',
  503: 'SlowDown',
};

/** Ends a response with one of S3's errors, by default the usual one for the status. */
export function sendError(response: ServerResponse, status: number, code = USUAL_CODES[status] ?? 'InternalError') {
  const message = code.replace(/(?<=.)[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  sendXml(response, status, element('Error', [element('Code', code), element('Message', message)]));
}
