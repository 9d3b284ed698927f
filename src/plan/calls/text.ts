export interface TextCallOptions {
  /** The character that makes the next one in a pattern stand for itself. */
  readonly escape?: string;
  /** Of a regular expression. */
  readonly source?: string;
  readonly flags?: string;
}

export type TextFunction =
  | ('startsWith' | 'endsWith' | 'contains' | 'like' | 'matches')
  | ('concat' | 'lower' | 'upper' | 'trim' | 'length' | 'slice' | 'replace' | 'split');
