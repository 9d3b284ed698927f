/** The capturing groups of a regular expression. */
export interface RegExpGroups {
  readonly count: number;
  readonly names: readonly string[];
}

export function groupsOf({ source, flags }: RegExp): RegExpGroups {
  // An empty alternative matches at once, and a match lists every group.
  const match = new RegExp(`|${source}`, flags).exec('')!;
  return { count: match.length - 1, names: Object.keys(match.groups ?? {}) };
}
