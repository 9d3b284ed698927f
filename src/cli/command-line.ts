// Runs one command line, and turns whatever goes wrong into a message and an exit code.

import { suggest } from '../errors/messages.js';
import { quote } from '../errors/spillway-error.js';
import { type RunOptions, type RunStats, SpillwayError } from '../index.js';
import { inTermsOfFlags } from './advice.js';
import { Arguments } from './arguments.js';
import { COMMANDS, type Subcommand, type SubcommandCall } from './commands.js';
import { type FlagGroup, GENERAL, INPUT, RUN, SCAN, STORE } from './flags.js';
import { commandHelp, generalHelp } from './help.js';
import { STANDARD } from './input.js';
import { ProgressBar, rowsInWords } from './progress.js';
import { asPlainText, type Host, print } from './terminal.js';
import { UsageError } from './usage-error.js';

const EXIT = { success: 0, failure: 1, usage: 2 } as const;

/** Resolves to the exit code, and never rejects. `words` are those after `spillway`. */
export async function runCommandLine(words: readonly string[], host: Host): Promise<number> {
  const complain = (text: string): Promise<void> => print(host.stderr, asPlainText(text)).catch(() => {});
  try {
    if (words.length > 0) await dispatch(words, host);
    else await complain(generalHelp());
    return words.length > 0 ? EXIT.success : EXIT.usage;
  } catch (error) {
    // A reader such as `head` has had all that it wants.
    if (isBrokenPipe(error)) return EXIT.success;
    if (host.signal.aborted && error === host.signal.reason) return EXIT.failure;
    if (error instanceof UsageError) {
      await complain(
        `spillway: ${error.message}\nSee spillway ${COMMANDS.has(words[0]!) ? `${words[0]} ` : ''}--help.`,
      );
      return EXIT.usage;
    }
    const isOurs = error instanceof SpillwayError;
    await complain(`spillway: ${isOurs ? inTermsOfFlags(error.message) : String(Object(error).message ?? error)}`);
    return isOurs && error.code === 'INVALID_PLAN' ? EXIT.usage : EXIT.failure;
  }
}

function isBrokenPipe(error: unknown): boolean {
  return !(error instanceof SpillwayError) && Object(error).code === 'EPIPE';
}

async function dispatch([name = '', ...rest]: readonly string[], host: Host): Promise<void> {
  if (name === '--version' || name === '-v') return print(host.stdout, host.version());
  if (name === 'help' && rest.length > 0) return dispatch([rest[0]!, '--help'], host);
  if (name === 'help' || name === '--help' || name === '-h') return print(host.stdout, generalHelp());
  const command = COMMANDS.get(name);
  if (!command) {
    const advice = name.startsWith('-') ? 'Options come after the command.' : suggest(name, [...COMMANDS.keys()]);
    throw new UsageError(`There is no command ${quote(name)}. ${advice}`);
  }
  const own: FlagGroup = { title: 'Options', flags: command.flags };
  const groups = [own, ...(command.groups ?? []), INPUT, SCAN, STORE, RUN, GENERAL];
  const given = new Arguments(rest, groups);
  if (given.optionsOf(GENERAL).help) return print(host.stdout, commandHelp(name, command, groups));
  checkLocations(name, command, given.locations);
  await execute(command, given, given.optionsOf(own), host);
}

function checkLocations(name: string, { converts }: Subcommand, { length }: readonly string[]): void {
  if (!converts && length === 0) throw new UsageError(`${name} needs a location, or - for standard input.`);
  if (!converts || length === 2) return;
  const advice = length > 2 ? ' Put a glob in quotes, so that the shell does not expand it.' : '';
  throw new UsageError(`${name} needs two locations, <from> and <to>, but got ${length}.${advice}`);
}

async function execute(command: Subcommand, given: Arguments, own: SubcommandCall['own'], host: Host): Promise<void> {
  const { stdout, stderr, signal } = host;
  const isWatched = stderr.isTTY === true && !given.optionsOf(GENERAL).quiet;
  const streamsRows = command.converts ? given.locations[1] === STANDARD : own.to !== undefined;
  const hasBar = isWatched && process.env.TERM !== 'dumb' && !(streamsRows && stdout.isTTY);
  const bar = hasBar ? new ProgressBar(stderr) : undefined;
  let last: RunStats | undefined;
  function onProgress(stats: RunStats): void {
    last = stats;
    bar?.update(stats);
  }
  const run: RunOptions = { ...given.optionsOf(RUN), signal, onProgress };
  const remark = async (text: string): Promise<void> => (isWatched ? print(stderr, text) : undefined);
  try {
    await command.execute({ given, own, host, run, remark });
  } finally {
    bar?.clear();
  }
  for (const warning of last ? warningsOf(last) : []) await print(stderr, `spillway: ${warning}`);
}

/** Where the output is not quite the input, that is said even to a script. */
function warningsOf({ rowsRejected, formulasEscaped }: RunStats): string[] {
  const warnings = rowsRejected > 0 ? [`Left out ${rowsInWords(rowsRejected)} that could not be read.`] : [];
  if (formulasEscaped === 0) return warnings;
  return [
    ...warnings,
    `Put a ' before text that a spreadsheet would run as a formula, in ${formulasEscaped} of the cells. ` +
      'To keep it as it is, use convert with --no-escape-formulas.',
  ];
}
