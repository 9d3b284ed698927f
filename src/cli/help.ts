import { COMMANDS, type Subcommand } from './commands.js';
import type { Flag, FlagGroup } from './flags.js';

const LOCATIONS = `A location is a file, a folder, a glob in quotes, an s3:// or https:// URL, or - for standard input or output.
Its format is found from its name, from the files in it, or from its first bytes.`;

const EXIT_CODES = 'Exit codes: 0 for success, 1 for a failure, 2 for a mistake on the command line.';

/** The column at which the help of each flag starts. */
const HELP_COLUMN = 30;

function usageOf(name: string, { converts }: Subcommand): string {
  return `${name} ${converts ? '<from> <to>' : '<location>...'}`;
}

function entry(term: string, help: string): string {
  return `  ${term.padEnd(HELP_COLUMN - 3)} ${help}`;
}

export function generalHelp(): string {
  return [
    'Looks into and converts Parquet, CSV, JSON, Arrow and XLSX files, and Delta and Iceberg tables, of any size.',
    'Usage: spillway <command> [options]',
    ['Commands:', ...[...COMMANDS].map(([name, command]) => entry(usageOf(name, command), command.summary))].join('\n'),
    LOCATIONS,
    [
      'Options:',
      entry('-h, --help', "Show this help, or after a command, that command's options"),
      entry('-v, --version', 'Show the version'),
    ].join('\n'),
    EXIT_CODES,
  ].join('\n\n');
}

export function commandHelp(name: string, command: Subcommand, groups: readonly FlagGroup[]): string {
  return [
    `${command.summary}.`,
    `Usage: spillway ${usageOf(name, command)} [options]`,
    LOCATIONS,
    ['Examples:', ...command.examples.map((example) => `  spillway ${name} ${example}`)].join('\n'),
    ...groups.flatMap(sectionsOf),
  ].join('\n\n');
}

/** A section for each set of formats that the flags apply to. */
function sectionsOf({ title, flags }: FlagGroup): string[] {
  const titleOf = ({ formats }: Flag): string => (formats ? `${title} ${formats.join(', ')}:` : `${title}:`);
  return [...new Set(flags.map(titleOf))].map((heading) =>
    [heading, ...flags.filter((flag) => titleOf(flag) === heading).map(describeFlag)].join('\n'),
  );
}

function describeFlag({ name, kind, short, value, negated, help }: Flag): string {
  const term = `${short ? `-${short}, ` : ''}--${kind === 'boolean' ? '[no-]' : ''}${name}${value && ` <${value}>`}`;
  return entry(term, value && negated !== undefined ? `${help}; --no-${name} for none` : help);
}
