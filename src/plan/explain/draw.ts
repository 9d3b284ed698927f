import { postOrder } from '../post-order.js';

/** One step as people read it. No line holds a control character. */
export interface Box {
  readonly title: string;
  readonly details: readonly string[];
  readonly inputs: Box[];
}

/** Steps deeper than this start again at the margin, or the text would grow by the square of a plan's length. */
const MAX_INDENTS = 100;

/** Steps as an indented tree with the last on top, or as a Mermaid flowchart. */
export function draw(root: Box, format: 'text' | 'mermaid'): string {
  return (format === 'mermaid' ? drawFlowchart(root) : drawTree(root)).join('\n');
}

function drawTree(root: Box): string[] {
  const lines: string[] = [];
  const parts = [root];
  function drawBox(box: Box, first: string, rest: string, depth: number): void {
    const { title, details, inputs } = box;
    if (depth >= MAX_INDENTS && inputs.length > 0) {
      lines.push(`${first}(see part ${parts.push(box)})`);
      return;
    }
    lines.push(first + title);
    for (const detail of details) lines.push(rest + (inputs.length > 0 ? '│ ' : '  ') + detail);
    for (const [index, input] of inputs.entries()) {
      const [branch, stem] = index === inputs.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
      drawBox(input, rest + branch, rest + stem, depth + 1);
    }
  }
  for (const [index, part] of parts.entries()) {
    if (index > 0) lines.push('', `Part ${index + 1}:`);
    drawBox(part, '', '', 0);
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
