// Matches a path against a glob without backtracking. Each part of the glob turns the offsets at which the path may
// have been left into those at which it is left next, so the time grows only with the two lengths multiplied.
import type { Glob, GlobPart } from './glob-syntax.js';

/** Ascending, and each once. */
type Offsets = readonly number[];

/** One path being matched. Its names are divided by slashes, and a folder's path ends in one. */
export class GlobMatch {
  /** Whether the glob matches the whole path. */
  readonly isWhole: boolean;
  /** Whether the path was used up with more of the glob to come, which a longer path could match. */
  isPrefix = false;
  readonly #path: string;
  readonly #hidden: ReadonlySet<number>;

  /** `hidden` has the offsets of the names that no wildcard may begin. */
  constructor(glob: Glob, path: string, hidden: ReadonlySet<number>) {
    this.#path = path;
    this.#hidden = hidden;
    this.isWhole = this.#follow(glob, [0]).at(-1) === path.length;
  }

  #follow(glob: Glob, starts: Offsets): Offsets {
    let offsets = starts;
    for (const part of glob) {
      if (offsets.length === 0) break;
      this.isPrefix ||= offsets.at(-1) === this.#path.length;
      offsets = this.#step(part, offsets);
    }
    return offsets;
  }

  #step(part: GlobPart, starts: Offsets): Offsets {
    const path = this.#path;
    switch (part.kind) {
      case 'literal':
        return starts.filter((start) => path.startsWith(part.text, start)).map((start) => start + part.text.length);
      case 'character':
        return this.#character(part.pattern, part.named, starts);
      case 'star':
        return this.#star(starts);
      case 'folders':
        return this.#folders(starts);
      case 'numbers': {
        const { least, most, width } = part;
        const lengths = Array.from(String(most).padStart(width), (_, index) => index + 1);
        const isListed = (text: string, value = Number(text)): boolean =>
          value >= least && value <= most && /^\d+$/.test(text) && String(value).padStart(width, '0') === text;
        return this.#words(lengths, isListed, starts);
      }
      case 'choice':
        return part.others.reduce(
          (ends, glob) => union(ends, this.#follow(glob, starts)),
          this.#words(part.lengths, (text) => part.words.has(text), starts),
        );
    }
  }

  #character(pattern: RegExp, named: string, starts: Offsets): Offsets {
    const ends: number[] = [];
    for (const start of starts) {
      if (this.#hidden.has(start) && !named.includes(this.#path[start]!)) continue;
      pattern.lastIndex = start;
      if (pattern.test(this.#path) && ends.at(-1) !== pattern.lastIndex) ends.push(pattern.lastIndex);
    }
    return ends;
  }

  #star(starts: Offsets): Offsets {
    const path = this.#path;
    const ends: number[] = [];
    for (const start of starts) {
      if (start <= (ends.at(-1) ?? -1) || this.#hidden.has(start)) continue;
      const slash = path.indexOf('/', start);
      for (let end = start; end <= (slash < 0 ? path.length : slash); end++) ends.push(end);
    }
    return ends;
  }

  #folders(starts: Offsets): Offsets {
    const ends: number[] = [];
    for (const start of starts) {
      if (start < (ends.at(-1) ?? 0)) continue;
      for (let end = start; !this.#hidden.has(end); ends.push(end)) {
        end = this.#path.indexOf('/', end) + 1;
        if (end === 0) return union(starts, ends);
      }
    }
    return union(starts, ends);
  }

  #words(lengths: readonly number[], isListed: (text: string) => boolean, starts: Offsets): Offsets {
    const path = this.#path;
    return lengths.reduce((ends: Offsets, length) => {
      const wordEnds = starts.map((start) => start + length);
      const listed = wordEnds.filter((end) => end <= path.length && isListed(path.slice(end - length, end)));
      return union(ends, listed);
    }, []);
  }
}

function union(left: Offsets, right: Offsets): Offsets {
  if (left.length === 0 || right.length === 0) return left.length === 0 ? right : left;
  const merged: number[] = [];
  for (let [one, other] = [0, 0]; one < left.length || other < right.length; ) {
    const next = Math.min(left[one] ?? Infinity, right[other] ?? Infinity);
    if (left[one] === next) one++;
    if (right[other] === next) other++;
    merged.push(next);
  }
  return merged;
}
