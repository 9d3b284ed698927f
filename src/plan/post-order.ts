/** Every node below the roots, once, and after all its children. A chain may be far longer than the stack is deep. */
export function postOrder<Node>(roots: readonly Node[], childrenOf: (node: Node) => readonly Node[]): Node[] {
  const entered = new Set<Node>();
  const finished = new Set<Node>();
  const pending = roots.toReversed();
  while (pending.length > 0) {
    const node = pending.at(-1)!;
    if (entered.has(node)) {
      finished.add(pending.pop()!);
      continue;
    }
    entered.add(node);
    for (const child of childrenOf(node).toReversed()) if (!entered.has(child)) pending.push(child);
  }
  return [...finished];
}

/** Recursion is quicker than a list of the nodes, and takes little of the stack up to this depth. */
const MOST_NESTED = 32;

/** Memoizes a function of a node. `compute` can ask for the results of the children, however long a chain they form. */
export function bottomUp<Node extends object, Result>(
  childrenOf: (node: Node) => readonly Node[],
  compute: (node: Node) => Result,
): (node: Node) => Result {
  const results = new WeakMap<Node, Result>();
  const unknownChildren = (node: Node): Node[] => childrenOf(node).filter((child) => !results.has(child));
  let depth = 0;
  return (root) => {
    if (results.has(root)) return results.get(root)!;
    depth++;
    try {
      for (const node of depth > MOST_NESTED ? postOrder([root], unknownChildren) : [root])
        results.set(node, compute(node));
    } finally {
      depth--;
    }
    return results.get(root)!;
  };
}

/** The nodes for which `childrenOf` gives undefined, from left to right, and once for each path that leads to them. */
export function leavesOf<Node>(root: Node, childrenOf: (node: Node) => readonly Node[] | undefined): Node[] {
  const leaves: Node[] = [];
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    const children = childrenOf(node);
    if (children) for (const child of children.toReversed()) pending.push(child);
    else leaves.push(node);
  }
  return leaves;
}
