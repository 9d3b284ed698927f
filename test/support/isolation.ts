import { readdirSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';

/** What a test file says if it changes its process, or depends on what has happened in it before. */
const SIGNS = [
  /\bvi\s*\.(mock|doMock|resetModules|spyOn|stubEnv|stubGlobal|useFakeTimers|setSystemTime)\(/,
  /\bprocess\.(on|once|chdir|umask|memoryUsage|resourceUsage|getActiveResourcesInfo)\b/,
  /\b(Engine|defaultBudget|compressionRegistry|setFlagsFromString|syncBuiltinESMExports|globalThis|HAS_PROC)\b/,
  /^\/\/ @isolated\b/m,
];

export function needsOwnProcess(source: string): boolean {
  return SIGNS.some((sign) => sign.test(source));
}

/** The test files that must not share a process, as paths from the project's root. */
export function isolatedFiles(root: string): string[] {
  return readdirSync(join(root, 'test'), { recursive: true, encoding: 'utf8' })
    .map((path) => `test/${path.replaceAll(sep, '/')}`)
    .filter((path) => path.endsWith('.test.ts') && needsOwnProcess(readFileSync(join(root, path), 'utf8')));
}
