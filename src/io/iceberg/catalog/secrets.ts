import { unescape as percentDecode } from 'node:querystring';
import type { IcebergCatalogOptions } from './options.js';

/** The name and password of a URL as Basic authorization sends them, if it has any. */
export function basicCredentials({ username, password }: URL): string | undefined {
  return username || password ? Buffer.from(percentDecode(`${username}:${password}`)).toString('base64') : undefined;
}

/** The two parts of the `credential` option. A secret may hold colons, but an id may not. */
export function splitCredential(credential: string): { id: string; secret: string } {
  const colon = credential.indexOf(':');
  return { id: credential.slice(0, Math.max(colon, 0)), secret: credential.slice(colon + 1) };
}

/** Whatever in a catalog's options must not be shown. */
export function secretsIn({ uri, oauthUri = uri, credential = '', headers = {} }: IcebergCatalogOptions): string[] {
  const inUrls = [new URL(uri), new URL(oauthUri)].flatMap((url) => [
    basicCredentials(url) ?? '',
    percentDecode(url.password),
    url.search.slice(1),
    ...url.searchParams.values(),
  ]);
  return [...inUrls, splitCredential(credential).secret, ...Object.values(headers)];
}

/** Hides secrets in a text, in the spellings in which a server might echo them. */
export function redact(text: string, secrets: readonly string[]): string {
  const spellings = secrets
    // The token of `Bearer token` may be echoed alone.
    .flatMap((secret) => [secret, secret.trim().replace(/^\S+\s+/, '')])
    .flatMap((secret) => {
      const inForm = new URLSearchParams({ '': secret }).toString().slice(1);
      const inUrl = encodeURIComponent(Buffer.from(secret).toString());
      return [secret, inForm, inUrl, JSON.stringify(secret).slice(1, -1)];
    })
    .filter((spelling) => spelling !== '')
    .sort((left, right) => right.length - left.length);
  return spellings.reduce((rest, spelling) => rest.replaceAll(spelling, '***'), text);
}
