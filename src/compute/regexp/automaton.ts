// Turns a regular expression into a deterministic automaton over bytes, which a kernel runs in time proportional to the
// text. The pattern first becomes a graph of steps, and each state is then a set of steps that are under way.
// A character beyond ASCII is read by its first byte. Where that does not tell enough, the text is left undecided.
import { AUTOMATON_END, AutomatonState } from '../../kernels/codes.js';
import {
  ASCII,
  BYTES,
  CHARACTERS,
  type CharacterSet,
  characterSets,
  exceptionsOf,
  FIRST_LEAD,
} from './character-sets.js';
import { type Assertion, isAnchored, type RegExpNode } from './syntax.js';

export interface Automaton {
  /** The layout is described in the kernel. */
  readonly table: Uint8Array;
  /** Whether it reads each text from its end. */
  readonly backward: boolean;
  /** Whether it leaves no text undecided. */
  readonly decidesAll: boolean;
}

/** A state is a byte. */
const MOST_STATES = 256;
/** This keeps building an automaton to some milliseconds. */
const MOST_STEPS = 400;

/** All that an assertion asks about the character on one side. */
type Side = 'edge' | 'word' | 'lineBreak' | 'other';

/** A step takes a character, or checks an assertion, or only branches. Step 0 is the match. */
interface Step {
  readonly set?: CharacterSet;
  readonly assertion?: Assertion;
  readonly next: number[];
}

const HOLDS: Record<Assertion, (before: Side, after: Side) => boolean> = {
  textStart: (before) => before === 'edge',
  textEnd: (_, after) => after === 'edge',
  lineStart: (before) => before === 'edge' || before === 'lineBreak',
  lineEnd: (_, after) => after === 'edge' || after === 'lineBreak',
  boundary: (before, after) => (before === 'word') !== (after === 'word'),
  noBoundary: (before, after) => (before === 'word') === (after === 'word'),
};

function sideOf(character: string): Side {
  if (/\w/.test(character)) return 'word';
  return character === '\n' || character === '\r' ? 'lineBreak' : 'other';
}

/** The steps of a pattern and the number of the first, or undefined if it has an opaque part or needs too many. */
function stepsOf(root: RegExpNode, flags: string, backward: boolean): { steps: Step[]; first: number } | undefined {
  const steps: Step[] = [{ next: [] }];
  const setOf = characterSets(flags);
  let isPossible = true;

  /** Adds the steps of a node, which lead to `next`, and gives the first. */
  function add(node: RegExpNode, next: number): number {
    isPossible &&= node.kind !== 'opaque' && steps.length < MOST_STEPS;
    if (!isPossible || node.kind === 'opaque') return next;
    if (node.kind === 'character') return steps.push({ set: setOf(node.source), next: [next] }) - 1;
    if (node.kind === 'assertion') return steps.push({ assertion: node.assertion, next: [next] }) - 1;
    if (node.kind === 'group') return add(node.part, next);
    if (node.kind !== 'repeat') {
      if (node.kind === 'choice') return branch(node.parts.map((part) => add(part, next)));
      return (backward ? node.parts : node.parts.toReversed()).reduce((after, part) => add(part, after), next);
    }
    let first = next;
    if (node.most === Infinity) {
      first = branch([next]);
      steps[first]!.next.push(add(node.part, first));
    } else {
      for (let count = node.least; count < node.most && isPossible; count++)
        first = branch([next, add(node.part, first)]);
    }
    // The branch makes even an empty part count against the limit.
    for (let count = 0; count < node.least && isPossible; count++) first = branch([add(node.part, first)]);
    return first;
  }

  const branch = (next: number[]): number => steps.push({ next }) - 1;
  const first = add(root, 0);
  return isPossible ? { steps, first } : undefined;
}

/** The ASCII codes, in groups that no step tells apart. */
function groupsOf(steps: readonly Step[], sides: readonly Side[]): number[][] {
  const sets = [...new Set(steps.flatMap(({ set }) => set ?? []))];
  const groups = new Map<string, number[]>();
  for (let code = 0; code < ASCII; code++) {
    let key: string = sides[code]!;
    for (const { ascii } of sets) key += ascii[code] ? '1' : '0';
    if (!groups.get(key)?.push(code)) groups.set(key, [code]);
  }
  return [...groups.values()];
}

/** The steps that want a character, once all others have been followed, or undefined if those lead to the match. */
function follow(steps: readonly Step[], from: readonly number[], before: Side, after: Side): Step[] | undefined {
  const reached = new Set(from);
  const waiting: Step[] = [];
  for (const number of reached) {
    const step = steps[number]!;
    if (number === 0) return undefined;
    if (step.set) waiting.push(step);
    else if (!step.assertion || HOLDS[step.assertion](before, after)) for (const next of step.next) reached.add(next);
  }
  return waiting;
}

/** An automaton that tells whether a pattern finds a match, if it can have a small one. */
export function buildAutomaton(root: RegExpNode, flags: string): Automaton | undefined {
  // From an end that the match is tied to, most texts are decided within a few characters.
  const backward = !isAnchored(root, 'textStart') && isAnchored(root, 'textEnd');
  const startsAnywhere = !backward && !isAnchored(root, 'textStart');
  const graph = stepsOf(root, flags, backward);
  if (!graph) return undefined;
  const { steps, first } = graph;
  const asksSides = steps.some(({ assertion }) => assertion && assertion !== 'textStart' && assertion !== 'textEnd');
  const sides = CHARACTERS.map((character) => (asksSides ? sideOf(character) : 'other'));
  const groups = groupsOf(steps, sides);
  const exceptions = new Set(exceptionsOf(steps, flags));

  const table = new Uint8Array(MOST_STATES * BYTES);
  for (let verdict = 0; verdict < AutomatonState.Start; verdict++)
    table.fill(verdict, verdict * BYTES, (verdict + 1) * BYTES);
  const states: { underWay: number[]; read: Side }[] = [{ underWay: [first], read: 'edge' }];
  const numbers = new Map<string, number>();

  function stateOf(taken: readonly Step[] | undefined, read: Side): number {
    if (!taken) return AutomatonState.Matched;
    const underWay = [...new Set([...taken.map(({ next }) => next[0]!), ...(startsAnywhere ? [first] : [])])].sort();
    if (underWay.length === 0) return AutomatonState.Failed;
    const key = read + underWay.join();
    if (!numbers.has(key)) numbers.set(key, AutomatonState.Start + states.push({ underWay, read }) - 1);
    return numbers.get(key)!;
  }

  for (const [index, { underWay, read }] of states.entries()) {
    if (AutomatonState.Start + states.length > MOST_STATES) return undefined;
    const row = table.subarray((AutomatonState.Start + index) * BYTES).subarray(0, BYTES);
    const followed: Partial<Record<Side, Step[]>> = {};
    const waitingFor = (side: Side): Step[] | undefined =>
      (followed[side] ??= backward ? follow(steps, underWay, side, read) : follow(steps, underWay, read, side));
    for (const codes of groups) {
      const side = sides[codes[0]!]!;
      const taken = waitingFor(side)?.filter(({ set }) => set!.ascii[codes[0]!]);
      const next = stateOf(taken, side);
      for (const code of codes) row[code] = next;
    }
    const waiting = waitingFor('other');
    row.fill(AutomatonState.Start + index, ASCII, FIRST_LEAD);
    if (waiting?.some(({ set }) => set!.others === undefined)) row.fill(AutomatonState.Undecided, FIRST_LEAD);
    else
      row.fill(
        stateOf(
          waiting?.filter(({ set }) => set!.others),
          'other',
        ),
        FIRST_LEAD,
      );
    for (const lead of exceptions) row[lead] = AutomatonState.Undecided;
    row[AUTOMATON_END] = waitingFor('edge') ? AutomatonState.Failed : AutomatonState.Matched;
  }
  const used = table.slice(0, (AutomatonState.Start + states.length) * BYTES);
  return { table: used, backward, decidesAll: !used.includes(AutomatonState.Undecided, AutomatonState.Start * BYTES) };
}
