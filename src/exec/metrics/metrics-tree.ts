import { feederOf, inputsOf } from '../../plan/bound/inputs.js';
import type { BoundPlan } from '../../plan/bound/plan.js';
import { postOrder } from '../../plan/post-order.js';

/** A step of a plan that has been given operators. */
export interface MetricsNode<Operator> {
  readonly step: BoundPlan;
  readonly operators: Operator[];
  /** In the order in which they were made. */
  readonly inputs: MetricsNode<Operator>[];
}

/** Which step of the plan each operator of a run works for. They are not made in plan order: a probe side comes late. */
export class MetricsTree<Operator> {
  /** In the order in which they were made. */
  readonly all: Operator[] = [];
  readonly #posts: MetricsNode<Operator>[] = [];
  readonly #firstPosts = new Map<BoundPlan, MetricsNode<Operator>>();
  #current: MetricsNode<Operator> | undefined;
  #unposted: Operator[] = [];

  add(operator: Operator): void {
    this.all.push(operator);
    (this.#current?.operators ?? this.#unposted).push(operator);
  }

  /** The operators that `make` adds work for this step, which is an input of the one being made. */
  post<Made>(step: BoundPlan, make: () => Made): Made {
    const post = { step, operators: [], inputs: [] };
    this.#posts.push(post);
    if (!this.#firstPosts.has(step)) this.#firstPosts.set(step, post);
    this.#current?.inputs.push(post);
    return this.#at(post, make);
  }

  /** A way to come back to the step that is being made, for operators and inputs that it makes once it runs. */
  resumer(): <Made>(make: () => Made) => Made {
    const post = this.#current;
    return (make) => this.#at(post, make);
  }

  /** Takes the operators that a source made as it opened. Calling the result hands them to the step being made. */
  reserve(): () => void {
    const reserved = this.#unposted.splice(0);
    return () => void this.#current?.operators.push(...reserved.splice(0));
  }

  /** The post of a whole plan, a subplan or the input of a shared step, if it has been started. */
  find(root: BoundPlan): MetricsNode<Operator> | undefined {
    return this.#firstPosts.get(root);
  }

  /** The post of each of `inputsOf` the step, if it has been started. A join may have rewritten one. */
  inputsOf({ step, inputs }: MetricsNode<Operator>): (MetricsNode<Operator> | undefined)[] {
    const rest = [...inputs];
    const same = inputsOf(step).map((input) => {
      const index = rest.findIndex((post) => post.step === input);
      return index < 0 ? undefined : rest.splice(index, 1)[0];
    });
    return same.map((post) => post ?? rest.shift());
  }

  /** Each operator after those that feed it, and a join's left side before its right. */
  inPlanOrder(): Operator[] {
    const beneath = (post: MetricsNode<Operator>): MetricsNode<Operator>[] => {
      const feeder = feederOf(post.step);
      return [feeder && this.find(feeder), ...this.inputsOf(post)].filter((input) => input !== undefined);
    };
    const fed = new Set(this.#posts.flatMap(({ inputs }) => inputs));
    const subplans = new Set(this.#posts.map(({ step }) => step.op === 'scan' && step.subplan));
    const roots = this.#posts.filter((post) => !fed.has(post) && !subplans.has(post.step));
    return [...new Set([...postOrder(roots, beneath).flatMap(({ operators }) => operators), ...this.all])];
  }

  #at<Made>(post: MetricsNode<Operator> | undefined, make: () => Made): Made {
    const outer = this.#current;
    this.#current = post;
    try {
      return make();
    } finally {
      this.#current = outer;
    }
  }
}
