// The flame graph: callers above, callees below, width in proportion to the events.

const FRAME_HEIGHT = 19;
const NARROWEST_FRAME = 0.0012; // of the graph's width; narrower ones appear on zooming
const FRAME_KINDS = new Map([
  ["program", { hue: 24, spread: 22, saturation: 92, lightness: 72 }],
  ["library", { hue: 46, spread: 10, saturation: 82, lightness: 72 }],
  ["kernel", { hue: 204, spread: 18, saturation: 72, lightness: 76 }],
  ["generated", { hue: 140, spread: 24, saturation: 48, lightness: 72 }],
]);
const OTHER_FRAME = { hue: 218, spread: 0, saturation: 18, lightness: 85 };

// The same name always gets the same shade of its kind's colour.
function frameColour(kind, name = "") {
  const { hue, spread, saturation, lightness } = FRAME_KINDS.get(kind) ?? OTHER_FRAME;
  let hash = 128;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 257;
  return `hsl(${hue + spread * (hash / 257 - 0.5)} ${saturation}% ${lightness}%)`;
}

// The document lists parents before their children, and each node's own samples only.
function buildTree({ tree, functions }) {
  const makeNode = (frame, parent, samples, weight) =>
    ({ frame, parent, samples, weight, depth: parent ? parent.depth + 1 : 0, children: [] });
  const root = makeNode({ name: "all", module: "" }, null, 0, 0);
  const nodes = [];
  tree.parent.forEach((parent, i) => {
    nodes.push(makeNode(functions[tree.function[i]], nodes[parent] ?? root, tree.samples[i], tree.weight[i]));
  });
  for (const node of nodes.reverse()) {
    node.parent.samples += node.samples;
    node.parent.weight += node.weight;
    node.parent.children.push(node);
  }
  for (const node of [root, ...nodes]) node.children.sort((a, b) => b.weight - a.weight);
  return root;
}

// A stack that matches at several depths counts once.
function matchingWeight(root, matches) {
  let weight = 0;
  for (const pending = [...root.children]; pending.length; ) {
    const node = pending.pop();
    if (matches(node.frame)) weight += node.weight;
    else for (const child of node.children) pending.push(child);
  }
  return weight;
}

function withoutParameters(name) {
  const start = name.search(/(?<!^|[:<, ]|operator)\((?!anonymous)/);
  return start < 0 ? name : name.slice(0, start);
}

// Counts that were not sampled have no margin.
const isExact = (sampled) => sampled.margin_percent === 0;

function frameTitle({ name, inlined, file, line }) {
  return `${name}${inlined ? " (inlined)" : ""}${file ? `, ${file}:${line}` : ""}`;
}

class FlameGraph {
  constructor(sampled) {
    this.root = buildTree(sampled);
    this.unit = isExact(sampled) ? sampled.event : "samples";
    this.focus = this.root;
    this.matches = null;
    this.graph = element("div", { class: "flame", mouseleave: () => this.describe(this.focus) });
    this.detail = element("div", { class: "detail" });
    this.found = element("span", { class: "muted", id: "found", role: "status" });
    this.query = element("input", {
      type: "search",
      placeholder: "Search functions",
      "aria-label": "Search functions",
      input: () => this.search(this.query.value),
    });
    this.reset = element("button", { id: "reset", click: () => this.zoom(this.root) }, "Reset zoom");
    const kinds = [...FRAME_KINDS.keys()].filter((kind) => sampled.functions.some((frame) => frame.kind === kind));
    const key = legend(kinds.map((kind) => [kind, frameColour(kind)]));
    this.element = section("flame", "Flame graph", [this.found, this.query, this.reset],
      element("div", { class: "flame-window" }, this.graph),
      element("div", { class: "flame-footer" }, this.detail, key));
    this.zoom(this.root);
  }

  zoom(node) {
    this.focus = node;
    this.reset.disabled = node === this.root;
    this.describe(node);
    this.draw();
  }

  search(text, matches = (frame) => frame.name.toLowerCase().includes(text.toLowerCase())) {
    this.query.value = text;
    this.matches = text ? matches : null;
    this.graph.classList.toggle("searching", text !== "");
    const weight = text ? matchingWeight(this.root, matches) : 0;
    this.found.textContent = weight ? `${this.share(weight)} of all matches` : text && "No match";
    this.draw();
  }

  share(weight) {
    return formatPercent((100 * weight) / this.root.weight);
  }

  describe(node) {
    this.detail.replaceChildren(
      element("b", {}, this.share(node.weight)),
      element("span", { class: "muted" }, `  ${formatNumber(node.samples)} ${this.unit}  `),
      frameTitle(node.frame),
      element("span", { class: "muted" }, `  ${node.frame.module}`));
  }

  box(node, left, width) {
    const { name, kind } = node.frame;
    const box = element("div", {
      class: "frame",
      title: frameTitle(node.frame),
      style: {
        left: `${100 * left}%`,
        width: `${100 * width}%`,
        top: `${node.depth * FRAME_HEIGHT}px`,
        "--fill": frameColour(kind, name),
      },
      click: () => this.zoom(node),
      mouseenter: () => this.describe(node),
    }, width > 0.02 && (FRAME_KINDS.has(kind) ? withoutParameters(name) : name));
    box.classList.toggle("above", node.depth < this.focus.depth);
    box.classList.toggle("match", Boolean(node.parent && this.matches?.(node.frame)));
    return box;
  }

  draw() {
    const boxes = document.createDocumentFragment();
    let deepest = 0;
    for (let node = this.focus.parent; node; node = node.parent) boxes.append(this.box(node, 0, 1));
    for (const pending = [[this.focus, 0]]; pending.length; ) {
      let [node, left] = pending.pop();
      boxes.append(this.box(node, left, node.weight / this.focus.weight));
      deepest = Math.max(deepest, node.depth);
      for (const child of node.children) {
        const width = child.weight / this.focus.weight;
        if (width >= NARROWEST_FRAME) pending.push([child, left]);
        left += width;
      }
    }
    this.graph.style.height = `${(deepest + 1) * FRAME_HEIGHT}px`;
    this.graph.replaceChildren(boxes);
  }
}
