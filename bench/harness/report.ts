import type { Unit } from './units.js';

/** A measured value, and the limit that it should keep. */
export interface Target {
  readonly name: string;
  readonly value: number;
  readonly bound: 'at most' | 'at least';
  readonly limit: number;
  readonly unit: Unit;
}

export function atMost(name: string, value: number, limit: number, unit: Unit): Target {
  return { name, value, bound: 'at most', limit, unit };
}

/** What a case found. */
export interface Report {
  /** Cells by heading. The first cell names the row. */
  readonly table: readonly Readonly<Record<string, string>>[];
  readonly targets: readonly Target[];
}

export function printReport({ table, targets }: Report): void {
  for (const line of [...formatTable(table), ...targets.map(formatTarget)]) console.log(`  ${line}`);
}

function formatTable(table: Report['table']): string[] {
  const headings = Object.keys(table[0] ?? {});
  const lines = [headings, ...table.map((row) => headings.map((heading) => row[heading] ?? ''))];
  const widths = headings.map((_, column) => Math.max(...lines.map((cells) => cells[column]!.length)));
  const align = (cell: string, column: number) =>
    column === 0 ? cell.padEnd(widths[column]!) : cell.padStart(widths[column]!);
  return lines.map((cells) => cells.map(align).join('   '));
}

function formatTarget({ name, value, bound, limit, unit }: Target): string {
  const met = bound === 'at most' ? value <= limit : value >= limit;
  return `${met ? 'met   ' : 'MISSED'}  ${name}: ${unit(value)} (${bound} ${unit(limit)})`;
}
