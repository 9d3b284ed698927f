// The tree of nodes that directs the parser (see `JsonNode`). For each batch it is laid out in one block:
//
//   | nodes | each node's name, as a span | the names' text | a spare token | tokens of each node that is needed |
import { JsonForm, JsonNode } from '../../kernels/codes.js';
import type { Address, Heap } from '../../memory/heap.js';
import type { Region } from '../../memory/region.js';
import { SPAN_BYTES } from '../variant/spans.js';
import type { JsonTarget } from './target.js';
import { TOKEN_BYTES } from './tokens.js';

/** The rows, or the items of the lists at one path. The fields of a struct have as many values as it has. */
export interface JsonLevel {
  /** The nodes that have a token for each value. */
  width: number;
  /** How many values to make room for. */
  capacity: number;
}

/** A node that is needed. */
export interface TargetNode {
  readonly target: JsonTarget;
  readonly index: number;
  readonly level: JsonLevel;
  /** In the order of the target's. */
  readonly children: readonly TargetNode[];
}

interface NodePlan {
  form: JsonForm;
  level: JsonLevel | undefined;
  items: JsonLevel | undefined;
  /** Offsets in the text of all the names. */
  name: readonly [start: number, length: number];
  /** The index of the first. */
  children: number;
  nameCount: number;
  isClosed: boolean;
  /** How many nodes a struct has for the keys that are not among its names. */
  others: number;
}

const NODE_BYTES = 4 * JsonNode.Words;
/** A letter takes six bytes as `\u0041`. */
const ESCAPE_GROWTH = 6;
/** Where an object's other keys are not known by name, the parser remembers the order of up to this many. */
const OTHER_KEYS = 32;
/** A tree is laid out for each batch, so one that is this large gets no more such nodes than it must. */
const MANY_NODES = 512;
const FORMS: Partial<Record<string, JsonForm>> = { struct: JsonForm.Struct, list: JsonForm.List, map: JsonForm.Map };

export class NodeTree {
  readonly root: TargetNode;
  /** The rows come first. */
  readonly levels: JsonLevel[] = [];
  /** The nodes of lists and maps, by the level of their items. */
  readonly #lists = new Map<JsonLevel, number>();
  readonly #plans: NodePlan[] = [];
  readonly #texts: Buffer[] = [];
  readonly #text: Buffer;
  #textBytes = 0;
  /** Room to unescape any key that could be one of the names. */
  scratchBytes = 0;
  /** Where the tree was last laid out. */
  address: Address = 0;

  constructor(target: JsonTarget) {
    this.root = this.#plan(target, this.#reserve(1), this.#addLevel());
    this.#text = Buffer.concat(this.#texts.splice(0));
  }

  /** Lays the tree out, with no values, and with room for each level's capacity. */
  layOut(heap: Heap, region: Region): void {
    const plans = this.#plans;
    const namesAt = NODE_BYTES * plans.length;
    const textAt = namesAt + SPAN_BYTES * plans.length;
    const spareAt = TOKEN_BYTES * Math.ceil((textAt + this.#textBytes) / TOKEN_BYTES);
    const tokenCount = this.levels.reduce((sum, { width, capacity }) => sum + width * capacity, 1);
    const base = region.renew(spareAt + TOKEN_BYTES * tokenCount);
    heap.kernels.fill(base, 0, spareAt + TOKEN_BYTES * tokenCount);
    heap.write(base + textAt, this.#text);
    const words = heap.view(Uint32Array, base, textAt / 4);
    let tokens = base + spareAt + TOKEN_BYTES;
    for (let index = 0; index < plans.length; index++) {
      const { form, level, items, name, children, nameCount, isClosed, others } = plans[index]!;
      const node = JsonNode.Words * index;
      words[node + JsonNode.Form] = form;
      words[node + JsonNode.Tokens] = level ? tokens : base + spareAt;
      words[node + JsonNode.Stride] = level ? TOKEN_BYTES : 0;
      words[node + JsonNode.Children] = base + NODE_BYTES * children;
      words[node + JsonNode.Names] = base + namesAt + SPAN_BYTES * children;
      words[node + JsonNode.NameCount] = nameCount;
      words[node + JsonNode.IsClosed] = Number(isClosed);
      words[node + JsonNode.Capacity] = items?.capacity ?? others;
      words[namesAt / 4 + 2 * index] = base + textAt + name[0];
      words[namesAt / 4 + 2 * index + 1] = name[1];
      tokens += TOKEN_BYTES * (level?.capacity ?? 0);
    }
    this.address = base;
  }

  addressOf(index: number): Address {
    return this.address + NODE_BYTES * index;
  }

  wordOf(heap: Heap, index: number, word: JsonNode): number {
    return heap.u32(this.addressOf(index) + 4 * word);
  }

  /** How many items the parser has met at a level other than that of the rows, whether or not they had room. */
  itemsAt(heap: Heap, level: JsonLevel): number {
    const list = this.#lists.get(level)!;
    return Math.max(this.wordOf(heap, list, JsonNode.Count), this.wordOf(heap, list, JsonNode.Wanted));
  }

  #addLevel(): JsonLevel {
    this.levels.push({ width: 0, capacity: 0 });
    return this.levels.at(-1)!;
  }

  /** Adds nodes that pass over their values, and returns the first. */
  #reserve(count: number): number {
    const start = this.#plans.length;
    const leaf = { form: JsonForm.Leaf, level: undefined, items: undefined, name: [0, 0] } as const;
    for (let index = start; index < start + count; index++)
      this.#plans.push({ ...leaf, children: 0, nameCount: 0, isClosed: false, others: 0 });
    return start;
  }

  #plan(target: JsonTarget, index: number, level: JsonLevel): TargetNode {
    const plan = this.#plans[index]!;
    plan.form = FORMS[target.type.kind] ?? (target.children.length > 0 ? JsonForm.Struct : JsonForm.Leaf);
    plan.level = level;
    level.width++;
    if (plan.form === JsonForm.Leaf) return { target, index, level, children: [] };
    if (plan.form === JsonForm.Struct) return { target, index, level, children: this.#planFields(target, plan, level) };
    const items = this.#addLevel();
    this.#lists.set(items, index);
    plan.items = items;
    plan.children = this.#reserve(target.children.length);
    const children = target.children.map((child, place) => this.#plan(child, plan.children + place, items));
    return { target, index, level, children };
  }

  #planFields({ children, skipped, isClosed }: JsonTarget, plan: NodePlan, level: JsonLevel): TargetNode[] {
    const names = [...children.map(({ name }) => name), ...skipped];
    const fields = names.map((name) => ({ bytes: Buffer.from(name), index: 0 }));
    plan.others = isClosed || skipped.length > 0 || this.#plans.length > MANY_NODES ? 1 : OTHER_KEYS;
    plan.children = this.#reserve(fields.length + plan.others);
    plan.nameCount = fields.length;
    plan.isClosed = isClosed;
    for (const [place, field] of fields.toSorted((left, right) => left.bytes.compare(right.bytes)).entries()) {
      field.index = plan.children + place;
      this.#plans[field.index]!.name = [this.#textBytes, field.bytes.length];
      this.#texts.push(field.bytes);
      this.#textBytes += field.bytes.length;
      this.scratchBytes = Math.max(this.scratchBytes, ESCAPE_GROWTH * field.bytes.length);
    }
    return children.map((child, place) => this.#plan(child, fields[place]!.index, level));
  }
}
