import { feederOf, inputsOf } from '../bound/inputs.js';
import type { BoundPlan } from '../bound/plan.js';
import { describe } from '../nodes/definitions.js';
import { postOrder } from '../post-order.js';

/** Further lines to show for some steps. */
type Notes = ReadonlyMap<BoundPlan, readonly string[]>;

/** One step as people read it. No line holds a control character. */
interface Box {
  readonly title: string;
  readonly details: readonly string[];
  readonly inputs: Box[];
}

/** Steps deeper than this start again at the margin, or the text would grow by the square of a plan's length. */
const MAX_INDENTS = 100;

/**
 * The plan as an indented tree with the last step on top, or as a Mermaid flowchart.
 *
 * @example
 * explain(plan, 'text');
 * // Limit 10
 * // └─ Scan "sales.parquet"
 * //      columns: region, price
 * //      filter: qty > 5
 * //      limit: 10
 */
export function explain(plan: BoundPlan, format: 'text' | 'mermaid', notes: Notes = new Map()): string {
  const box = boxesOf(plan, notes);
  return (format === 'mermaid' ? drawFlowchart(box) : drawTree(box)).join('\n');
}

/** Describes each step before its inputs, without recursing. */
function boxesOf(root: BoundPlan, notes: Notes): Box {
  const numbers = new Map<number, number>();
  const top: Box[] = [];
  const pending = [{ plan: root, siblings: top }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { plan, siblings } = next;
    if (plan.op === 'shared' && plan.streams) {
      pending.push({ plan: plan.input, siblings });
      continue;
    }
    const feeder = plan.op === 'shared' && numbers.has(plan.sharedId) ? undefined : feederOf(plan);
    if (plan.op === 'shared' && feeder) numbers.set(plan.sharedId, numbers.size + 1);
    const { title, details } = describe(plan);
    const number = plan.op === 'shared' ? ` ${numbers.get(plan.sharedId)}${feeder ? '' : ', again'}` : '';
    const box: Box = { title: title + number, details: [...details, ...(notes.get(plan) ?? [])], inputs: [] };
    siblings.push(box);
    for (const input of feeder ? [feeder] : inputsOf(plan).toReversed())
      pending.push({ plan: input, siblings: box.inputs });
  }
  return top[0]!;
}

function drawTree(root: Box): string[] {
  const lines: string[] = [];
  const parts = [root];
  function draw(box: Box, first: string, rest: string, depth: number): void {
    const { title, details, inputs } = box;
    if (depth >= MAX_INDENTS && inputs.length > 0) {
      lines.push(`${first}(see part ${parts.push(box)})`);
      return;
    }
    lines.push(first + title);
    for (const detail of details) lines.push(rest + (inputs.length > 0 ? '│ ' : '  ') + detail);
    for (const [index, input] of inputs.entries()) {
      const [branch, stem] = index === inputs.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
      draw(input, rest + branch, rest + stem, depth + 1);
    }
  }
  for (const [index, part] of parts.entries()) {
    if (index > 0) lines.push('', `Part ${index + 1}:`);
    draw(part, '', '', 0);
  }
  return lines;
}

function drawFlowchart(root: Box): string[] {
  const lines = ['flowchart TD'];
  const ids = new Map<Box, string>();
  for (const box of postOrder([root], ({ inputs }) => inputs)) {
    const id = `step${ids.size + 1}`;
    ids.set(box, id);
    lines.push(`  ${id}["${[box.title, ...box.details].map(escapeMermaid).join('<br/>')}"]`);
    for (const input of box.inputs) lines.push(`  ${ids.get(input)} --> ${id}`);
  }
  return lines;
}

/** Mermaid reads HTML, Markdown, icons and directives inside a label, so all but plain text becomes character codes. */
function escapeMermaid(text: string): string {
  return text.replace(/[^\p{L}\p{N} ,.()=+/'-]/gu, (character) => `#${character.codePointAt(0)};`);
}
