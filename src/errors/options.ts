// Checks of the options that users pass. Callers in plain JavaScript have no compiler to tell them of a mistake.

import { describeValue, didYouMean, invalidPlan, suggest } from './messages.js';

/** What an option takes: in words, for the error message, and as a test. */
export type OptionRule = readonly [wanted: string, accepts: (value: unknown) => boolean];

/** A rule for each of a type's options, so that the compiler notices one that is left out. */
export type OptionRules<Options> = { readonly [Name in keyof Options]-?: OptionRule };

/** For an option that is checked where it is parsed, as a size is. */
export const PARSED: OptionRule = ['anything', () => true];
export const FLAG: OptionRule = oneOf(true, false);

export function oneOf(...choices: readonly unknown[]): OptionRule {
  const listed = choices.map(describeValue).join(', ');
  return [listed.replace(/, (?=\S+$)/, ' or '), (value) => choices.includes(value)];
}

export function wholeNumber(least: number, most = Infinity): OptionRule {
  return [
    `a whole number ${most < Number.MAX_SAFE_INTEGER ? `from ${least} to ${most}` : `of ${least} or more`}`,
    (value) => Number.isInteger(value) && Number(value) >= least && Number(value) <= most,
  ];
}

export function textMatching(wanted: string, pattern: RegExp): OptionRule {
  return [wanted, (value) => typeof value === 'string' && pattern.test(value)];
}

export function arrayOfText(wanted: string): OptionRule {
  return [wanted, (value) => Array.isArray(value) && value.every((item) => typeof item === 'string')];
}

/** The error for a value that an option does not take. */
export function wrongOption(name: string, wanted: string, value: unknown, advice = ''): Error {
  return invalidPlan(`${name} must be ${wanted}, not ${describeValue(value)}. ${advice}`.trimEnd());
}

/** The error for a name that `owner`, such as `join()`, does not take. */
export function unknownOption(owner: string, name: string, known: readonly string[]): Error {
  return invalidPlan(`${owner} has no option ${describeValue(name)}. ${suggest(name, known)}`);
}

/** Checks the options that have a rule and are not undefined. One object may carry those of a format and of a run. */
export function checkValues(options: object, rules: Readonly<Record<string, OptionRule>>, prefix = ''): void {
  for (const [name, [wanted, accepts]] of Object.entries(rules)) {
    const value: unknown = Reflect.get(options, name);
    if (value !== undefined && !accepts(value)) throw wrongOption(prefix + name, wanted, value);
  }
}

/**
 * Checks an object of options, in which a name must have a rule or be among `others`. `group` is the option that holds
 * the object, such as `spill`, or empty for a call's own options.
 */
export function checkGroup(
  group: string,
  options: unknown,
  rules: Readonly<Record<string, OptionRule>>,
  others: readonly string[] = [],
): void {
  if (typeof options !== 'object' || options === null) throw wrongOption(group || 'The options', 'an object', options);
  const names = [...Object.keys(rules), ...others];
  const stray = Object.keys(options).find((name) => !names.includes(name));
  if (stray !== undefined) {
    const option = `An option${group && ` of ${group}`}`;
    throw wrongOption(option, `one of ${names.join(', ')}`, stray, didYouMean(stray, names));
  }
  checkValues(options, rules, group && `${group}.`);
}
