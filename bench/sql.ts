/** Text as a SQL literal. */
export function sqlText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** Words as a SQL list. */
export function sqlList(words: readonly string[]): string {
  return `[${words.map(sqlText).join(', ')}]`;
}
