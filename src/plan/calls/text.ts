export const URL_PARTS = ['scheme', 'host', 'port', 'path', 'query', 'fragment'] as const;

/** A part of a URL: `scheme://host:port/path?query#fragment`. */
export type UrlPart = (typeof URL_PARTS)[number];

export interface TextCallOptions {
  /** The character that makes the next one in a pattern stand for itself. */
  readonly escape?: string;
  /** Of a regular expression. In `replace` and `split`, it takes the place of the plain text to search for. */
  readonly source?: string;
  readonly flags?: string;
  /** The number or name of a group of the regular expression. Absent for the whole match. */
  readonly group?: number | string;
  readonly part?: UrlPart;
}

export type TextFunction =
  | ('startsWith' | 'endsWith' | 'contains' | 'like' | 'ilike' | 'matches')
  | ('concat' | 'lower' | 'upper' | 'trim' | 'trimStart' | 'trimEnd' | 'padStart' | 'padEnd')
  | ('length' | 'byteLength' | 'indexOf' | 'slice' | 'replace' | 'split' | 'extract' | 'extractAll')
  | ('md5' | 'sha256' | 'urlPart' | 'urlParam' | 'urlDecode');
