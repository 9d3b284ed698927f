import { writeFile } from 'node:fs/promises';
import { times } from '../harness/units.js';
import type { Ratio, Ratios } from './ratios.js';

/** The label of each case that gets a bar, from top to bottom. */
const HEADLINES = {
  'everyday: large': 'Everyday operations',
  'db-benchmark: large': 'Groupings and joins of db-benchmark',
  'clickbench: large': 'Queries in the manner of ClickBench',
  'star: large': 'Star-schema reports',
  'tpch: the 22 queries': 'TPC-H',
  'cold: a small job, suppliers by nation': 'A whole process: a small job',
  'cold: Q6, decimals': 'A whole process: TPC-H Q6',
  'spill: beside DuckDB, sort lineitem into Parquet': 'Spilling sort, 128 MiB',
  'spill: beside DuckDB, join lineitem and orders': 'Spilling join, 64 MiB',
  'spill: beside DuckDB, group by l_comment': 'Spilling grouping, 64 MiB',
};

const FILE = new URL('../../docs/benchmarks.svg', import.meta.url);
const TITLE = "Spillway's time as a multiple of DuckDB's (shorter is faster)";

const WIDTH = 760;
const MARGIN = 16;
const PLOT = { left: 290, top: 68, width: 400 };
const LINE_HEIGHT = 18;
const ROW_HEIGHT = 30;
const BAR_HEIGHT = 18;

/** An image cannot see the theme of the page around it, so it brings its own background. */
const STYLE = `
    svg { --paper: #ffffff; --ink: #1f2328; --bar: #54aeff; }
    @media (prefers-color-scheme: dark) { svg { --paper: #0d1117; --ink: #e6edf3; --bar: #1f6feb; } }
    text { font: 14px system-ui, sans-serif; fill: var(--ink); }
    line { stroke: var(--ink); stroke-dasharray: 3 3; }
    .paper { fill: var(--paper); }
    .bar { fill: var(--bar); }
    .title { font-weight: 600; }
    .note { font-size: 12px; }
    .value { stroke: var(--paper); stroke-width: 6; stroke-linejoin: round; paint-order: stroke; }`;

type Bar = Ratio & { readonly label: string };

/** Draws `docs/benchmarks.svg` from those of the headline cases that are recorded. */
export function drawChart(ratios: Ratios): Promise<void> {
  const bars = Object.entries(HEADLINES).flatMap(([name, label]) => (ratios[name] ? [{ ...ratios[name], label }] : []));
  return writeFile(FILE, chartOf(bars));
}

function chartOf(bars: readonly Bar[]): string {
  const unit = PLOT.width / Math.max(1, ...bars.map(({ ratio }) => ratio));
  const xOf = (ratio: number) => Math.round(PLOT.left + ratio * unit);
  const middleOf = (row: number) => PLOT.top + (row + 0.5) * ROW_HEIGHT;
  const bottom = PLOT.top + bars.length * ROW_HEIGHT;
  const notes = [...new Set(bars.map(conditionsOf))];
  const height = bottom + notes.length * LINE_HEIGHT + 2 * MARGIN;
  const elements = [
    `<title>${TITLE}</title>`,
    `<style>${STYLE}\n  </style>`,
    `<rect class="paper" width="${WIDTH}" height="${height}" rx="6"/>`,
    text(TITLE, MARGIN, MARGIN + LINE_HEIGHT / 2, 'class="title"'),
    ...bars.map(({ ratio }, row) => {
      const [y, width] = [middleOf(row) - BAR_HEIGHT / 2, xOf(ratio) - PLOT.left];
      return `<rect class="bar" x="${PLOT.left}" y="${y}" width="${width}" height="${BAR_HEIGHT}"/>`;
    }),
    `<line x1="${xOf(1)}" x2="${xOf(1)}" y1="${PLOT.top}" y2="${bottom}"/>`,
    text('DuckDB', xOf(1), PLOT.top - LINE_HEIGHT / 2, 'class="note" text-anchor="middle"'),
    ...bars.flatMap(({ label, ratio }, row) => [
      text(label, MARGIN, middleOf(row)),
      text(times(ratio), xOf(ratio) + MARGIN / 2, middleOf(row), 'class="value"'),
    ]),
    ...notes.map((note, line) => text(note, MARGIN, bottom + MARGIN + (line + 0.5) * LINE_HEIGHT, 'class="note"')),
  ];
  const frame = `width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${frame} role="img">\n  ${elements.join('\n  ')}\n</svg>\n`;
}

function conditionsOf({ scale, threads, node, cpu }: Ratio): string {
  return `Scale ${scale}, ${threads} threads each, Node ${node}, ${cpu}`;
}

/** `y` is the middle of the line. */
function text(content: string, x: number, y: number, ...attributes: string[]): string {
  const escaped = content.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return `<text ${[`x="${x}" y="${y}" dy="0.35em"`, ...attributes].join(' ')}>${escaped}</text>`;
}
