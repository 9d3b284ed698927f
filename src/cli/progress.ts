import type { RunStats } from '../index.js';
import { formatSize } from '../memory/sizes.js';
import type { Host } from './terminal.js';

const BAR_WIDTH = 24;
const DEFAULT_COLUMNS = 80;
const CLEAR_LINE = '\r\u001b[K';

/** One line on a terminal that shows how far a run is. It never hides the cursor, so a killed process leaves no trace. */
export class ProgressBar {
  readonly #terminal: Host['stderr'];
  #isShown = false;

  constructor(terminal: Host['stderr']) {
    this.#terminal = terminal;
  }

  /** For `onProgress`, whose first call comes only once the run has taken a while. */
  readonly update = ({ done, fraction, bytesRead, rows, elapsedMs }: RunStats): void => {
    if (done) {
      this.clear();
      return;
    }
    const parts = [`${formatSize(bytesRead)} read`, `${Math.floor(elapsedMs / 1000)} s`];
    if (rows > 0) parts.unshift(rowsInWords(rows));
    if (fraction !== undefined) {
      const bar = '█'.repeat(Math.floor(fraction * BAR_WIDTH)).padEnd(BAR_WIDTH, '░');
      parts.unshift(`${bar} ${String(Math.floor(100 * fraction)).padStart(3)}%`);
    }
    // A line that wrapped could not be cleared.
    this.#terminal.write(CLEAR_LINE + parts.join('  ').slice(0, (this.#terminal.columns || DEFAULT_COLUMNS) - 1));
    this.#isShown = true;
  };

  clear(): void {
    if (this.#isShown) this.#terminal.write(CLEAR_LINE);
    this.#isShown = false;
  }
}

/** Such as `1 row` or `12,000 rows`. `toLocaleString` would load its data for longer than a small run takes. */
export function rowsInWords(rows: number): string {
  return `${String(rows).replace(/\B(?=(?:\d{3})+$)/g, ',')} ${rows === 1 ? 'row' : 'rows'}`;
}
