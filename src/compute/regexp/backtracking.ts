// A regular expression that backtracks can take years over a short text, and only the timeout of a script stops it.
import { createContext, Script } from 'node:vm';
import { excerpt } from '../../errors/messages.js';
import { SpillwayError } from '../../errors/spillway-error.js';
import { stringTooLong } from '../text/js-strings.js';

/** A pattern must get through this many characters, or one longer text, in this time. Most are 1,000 times as quick. */
const LEAST_PACE = { characters: 32 * 1024, milliseconds: 1000 };
/** A long text gets a further millisecond for each so many characters. */
const CHARACTERS_PER_MILLISECOND = 10_000;

let runner: { script: Script; context: { work?: (() => void) | undefined } } | undefined;

/** Runs `work`, and stops it if it takes longer than `timeout`. */
function runFor(timeout: number, work: () => void): void {
  runner ??= { script: new Script('work()'), context: createContext({}) };
  runner.context.work = work;
  try {
    runner.script.runInContext(runner.context, { timeout });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
  } finally {
    runner.context.work = undefined;
  }
}

function cpuMilliseconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/**
 * Gives what `search` makes of each text, with a `lastIndex` of 0. A pattern that is far too slow is `LIMIT_EXCEEDED`.
 * `search` may be stopped anywhere and called again for the same text, so it must change nothing, least of all the heap.
 */
export function searchEach<Result>(
  caller: string,
  regExp: RegExp,
  texts: readonly string[],
  search: (text: string, index: number) => Result,
): Result[] {
  const results: Result[] = [];
  let characters = 0;
  function work(): void {
    while (results.length < texts.length) {
      const text = texts[results.length]!;
      regExp.lastIndex = 0;
      results.push(search(text, results.length));
      characters += text.length + 1;
    }
  }
  // The clock also runs while the process waits for a processor, so a pattern is judged by the time that was spent.
  let started = cpuMilliseconds();
  while (results.length < texts.length) {
    const timeout = LEAST_PACE.milliseconds + Math.floor(texts[results.length]!.length / CHARACTERS_PER_MILLISECOND);
    try {
      runFor(timeout, work);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      throw error.message.includes('string length') ? stringTooLong() : tooSlow(caller, regExp, texts[results.length]!);
    }
    if (characters >= LEAST_PACE.characters) [characters, started] = [0, cpuMilliseconds()];
    else if (results.length < texts.length && cpuMilliseconds() - started >= 0.9 * timeout)
      throw tooSlow(caller, regExp, texts[results.length]!);
  }
  return results;
}

function tooSlow(caller: string, regExp: RegExp, text: string): SpillwayError {
  return new SpillwayError(
    'LIMIT_EXCEEDED',
    `${caller}() gave up on ${excerpt(String(regExp))}, which backtracks too much in a text of ${text.length} characters. ` +
      `Anchor or bound a leading repeat, as in \\w{1,64}, avoid a repeat inside a repeat, or slice() the text${caller === 'matches' ? ', or use like() or contains()' : ''}.`,
  );
}
