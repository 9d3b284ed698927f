// Turns a regular expression into a program for the kernel that finds matches and their groups. It tries the ways to
// match in JavaScript's order, so it finds the same ones. The layout is described in the kernel.
import { InSet, RegExpOp } from '../../kernels/text-codes.js';
import { ASCII, BYTES, type CharacterSet, characterSets, exceptionsOf, FIRST_LEAD, LEADS } from './character-sets.js';
import { type Assertion, isAnchored, leastLength, type RegExpNode } from './syntax.js';

export interface RegExpProgram {
  readonly code: Uint8Array;
  /** The name of each group that has one, by its number. Group 0 is the whole match. */
  readonly names: readonly (string | undefined)[];
  /** Whether a match can start only where the text does. */
  readonly isAnchored: boolean;
  readonly isGlobal: boolean;
}

interface Instruction {
  readonly op: RegExpOp;
  readonly set?: CharacterSet;
  readonly assertion?: Assertion;
  readonly slot?: number;
  /** The number of the instruction that it may jump to. */
  target?: number;
}

type Group = RegExpNode & { readonly kind: 'group' };

/** This keeps a program small enough to copy for each batch. */
const MOST_INSTRUCTIONS = 1000;
const INSTRUCTION_BYTES = 8;

const ASSERTIONS: Readonly<Record<Assertion, RegExpOp>> = {
  textStart: RegExpOp.TextStart,
  textEnd: RegExpOp.TextEnd,
  lineStart: RegExpOp.LineStart,
  lineEnd: RegExpOp.LineEnd,
  boundary: RegExpOp.Boundary,
  noBoundary: RegExpOp.NoBoundary,
};

/** The groups in a part of a pattern, in the order of their numbers. */
function groupsIn(node: RegExpNode): Group[] {
  if (node.kind === 'group') return [node, ...groupsIn(node.part)];
  if (node.kind === 'repeat') return groupsIn(node.part);
  return node.kind === 'sequence' || node.kind === 'choice' ? node.parts.flatMap(groupsIn) : [];
}

/** The instructions of a pattern, or undefined if it has a part that the kernel lacks, or needs too many. */
function instructionsOf(root: RegExpNode, flags: string): Instruction[] | undefined {
  const instructions: Instruction[] = [];
  const setOf = characterSets(flags);
  let isPossible = true;

  function emit(instruction: Instruction): Instruction {
    isPossible &&= instructions.push(instruction) < MOST_INSTRUCTIONS;
    return instruction;
  }

  function addChoice(parts: readonly RegExpNode[]): void {
    const exits = parts.slice(0, -1).map((part) => {
      const attempt = emit({ op: RegExpOp.TryNext });
      add(part);
      const exit = emit({ op: RegExpOp.Jump });
      attempt.target = instructions.length;
      return exit;
    });
    add(parts.at(-1)!);
    for (const exit of exits) exit.target = instructions.length;
  }

  function addRepeat({ part, least, most, isLazy }: RegExpNode & { kind: 'repeat' }): void {
    // JavaScript has rules of its own for a round that matches nothing.
    isPossible &&= leastLength(part) > 0;
    const groups = most > 1 ? groupsIn(part) : [];
    function addRound(): void {
      for (const { number } of groups) emit({ op: RegExpOp.Clear, slot: 2 * number + 1 });
      add(part);
    }
    for (let count = 0; count < least && isPossible; count++) addRound();
    if (most === Infinity && !isLazy && part.kind === 'character') {
      emit({ op: RegExpOp.Run, set: setOf(part.source) });
      return;
    }
    const start = instructions.length;
    const skips: Instruction[] = [];
    for (let count = most === Infinity ? 1 : most - least; count > 0 && isPossible; count--) {
      skips.push(emit({ op: isLazy ? RegExpOp.TryJump : RegExpOp.TryNext }));
      addRound();
    }
    if (most === Infinity) emit({ op: RegExpOp.Jump, target: start });
    for (const skip of skips) skip.target = instructions.length;
  }

  function add(node: RegExpNode): void {
    if (node.kind === 'opaque') isPossible = false;
    else if (node.kind === 'character') emit({ op: RegExpOp.Character, set: setOf(node.source) });
    else if (node.kind === 'assertion') emit({ op: ASSERTIONS[node.assertion], assertion: node.assertion });
    else if (node.kind === 'repeat') addRepeat(node);
    else if (node.kind === 'group') {
      emit({ op: RegExpOp.Save, slot: 2 * node.number });
      add(node.part);
      emit({ op: RegExpOp.Save, slot: 2 * node.number + 1 });
    } else if (node.kind === 'choice') addChoice(node.parts);
    else node.parts.forEach(add);
  }

  add(root);
  emit({ op: RegExpOp.Match });
  return isPossible ? instructions : undefined;
}

/** A byte that continues a character goes with its first byte, so that a run need not tell them apart. */
function tableOf({ ascii, others }: CharacterSet): Uint8Array {
  const table = new Uint8Array(BYTES).fill(others === undefined ? InSet.Unknown : Number(others));
  table.set(ascii.map(Number));
  return table;
}

/** For each byte, whether a match may start there. */
function startsOf(instructions: readonly Instruction[]): Uint8Array {
  const starts = new Uint8Array(BYTES);
  const reached = new Set([0]);
  for (const number of reached) {
    const { op, set, target } = instructions[number]!;
    if (op === RegExpOp.Match) starts.fill(1);
    else if (op !== RegExpOp.Character && op !== RegExpOp.Jump) reached.add(number + 1);
    if (target !== undefined) reached.add(target);
    if (set) for (const [byte, membership] of tableOf(set).entries()) starts[byte]! |= membership;
  }
  return starts.fill(0, ASCII, FIRST_LEAD);
}

/** A program that finds the matches of a pattern, if it can have one. */
export function compileProgram(root: RegExpNode, flags: string): RegExpProgram | undefined {
  const names = [undefined, ...groupsIn(root).map(({ name }) => name)];
  const isGlobal = flags.includes('g');
  // A sticky pattern has been tied to the start of the text, which holds only for its first match.
  if ((isGlobal && flags.includes('y')) || names.some((name, number) => name && names.indexOf(name) !== number))
    return undefined;
  const instructions = instructionsOf(root, flags);
  if (!instructions) return undefined;

  const sets = [...new Set(instructions.flatMap(({ set }) => set ?? []))];
  const firstInstruction = 2 * BYTES;
  const firstSet = firstInstruction + INSTRUCTION_BYTES * instructions.length;
  const code = Buffer.alloc(firstSet + BYTES * sets.length);
  // An empty match may lie between the halves of a surrogate pair.
  const exceptions = [...exceptionsOf(instructions, flags), ...(leastLength(root) === 0 ? LEADS.surrogatePairs : [])];
  for (const lead of exceptions) code[lead] = 1;
  code.set(startsOf(instructions), BYTES);
  for (const [number, { op, set, slot, target = 0 }] of instructions.entries()) {
    const operand = set
      ? firstSet + BYTES * sets.indexOf(set)
      : (slot ?? firstInstruction + INSTRUCTION_BYTES * target);
    code.writeUInt32LE(op, firstInstruction + INSTRUCTION_BYTES * number);
    code.writeUInt32LE(operand, firstInstruction + INSTRUCTION_BYTES * number + 4);
  }
  for (const [number, set] of sets.entries()) code.set(tableOf(set), firstSet + BYTES * number);
  return { code, names, isAnchored: isAnchored(root, 'textStart'), isGlobal };
}
