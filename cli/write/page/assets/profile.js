// The sections of a sampling profile.

const MODULE_COLUMN = { title: "Module", kind: "muted tight", cell: (row) => row.module };

const countTitle = (sampled) => (isExact(sampled) ? "Count" : "Samples");

function samplingFacts(sampled) {
  if (isExact(sampled)) return facts([["Shares", statusBadge(sampled)]]);
  return facts([
    ["Every", sampled.every],
    ["Samples", formatNumber(sampled.samples)],
    ["Lost", formatNumber(sampled.lost)],
    ["Throttled", formatNumber(sampled.throttled)],
    ["Whole stacks", sampled.samples ? formatPercent(100 - (100 * sampled.incomplete_stacks) / sampled.samples) : null],
    ["Shares", sampled.samples ? [`±${sampled.margin_percent.toFixed(1)} points`, statusBadge({ status: "estimated", reason: "the 95% margin of sampling" })] : null],
  ]);
}

function functionsSection(sampled, flame) {
  function highlight(frame) {
    if (!flame) return;
    flame.search(frame.name, (other) => other === frame);
    flame.element.scrollIntoView({ block: "nearest" });
  }
  const columns = [
    { title: "Self", kind: "number", cell: (row) => shareBar(row.self_percent) },
    { title: countTitle(sampled), kind: "number", cell: (row) => formatNumber(row.self_samples) },
    { title: "Total", kind: "number", cell: (row) => shareBar(row.total_percent) },
    { title: countTitle(sampled), kind: "number", cell: (row) => formatNumber(row.total_samples) },
    ...(!isExact(sampled) ? [] : [{ title: "Calls", kind: "number", cell: (row) => (row.calls ? formatNumber(row.calls) : "") }]),
    {
      title: "Function",
      kind: "name wide",
      cell: (row) => element("button", { class: "link", title: frameTitle(row), click: () => highlight(row) }, row.inlined ? `${row.name} (inlined)` : row.name),
    },
    MODULE_COLUMN,
  ];
  const functions = sampled.functions.filter((row) => row.kind !== "process" && row.kind !== "gap");
  const body = element("div");
  function order(index) {
    const key = ["self_percent", "total_percent"][index];
    body.replaceChildren(table(columns, functions.sort((a, b) => b[key] - a[key]), 15));
  }
  order(0);
  return section("functions", "Hottest functions", chooser("Order", ["By self", "By total"], order), body);
}

function linesSection(sampled) {
  return section("lines", "Hottest lines", null, table([
    { title: "Self", kind: "number", cell: (row) => shareBar(row.self_percent) },
    { title: countTitle(sampled), kind: "number", cell: (row) => formatNumber(row.self_samples) },
    {
      title: "Line",
      kind: "name",
      cell: (row) => (row.file == null ? "no line information" : `${row.file.split("/").at(-1)}:${row.line}`),
      attributes: (row) => ({ title: row.file }),
    },
    { title: "Function", kind: "name wide", cell: (row) => row.function },
  ], sampled.lines, 15));
}

function sampledSections(sampled) {
  if (!sampled.samples) return null;
  const flame = sampled.tree && new FlameGraph(sampled); // CSV keeps no stacks
  return [flame?.element, functionsSection(sampled, flame), sampled.lines && linesSection(sampled)];
}

// The facts of the chosen event join the page's own, in `pageFacts`.
function profileSections(profile, pageFacts) {
  const body = element("div");
  const names = profile.events.map((sampled) => sampled.event);
  function show(index) {
    const sampled = profile.events[index];
    pageFacts.lastChild.replaceWith(samplingFacts(sampled));
    body.replaceChildren(element("div", {}, sampledSections(sampled)));
  }
  pageFacts.append(facts([[profile.events[0].every ? "Sampled event" : "Event", chooser("Sampled event", names, show) ?? names[0]]]), facts([]));
  show(0);
  const functionColumn = { title: "Function", kind: "name wide", cell: (row) => row.name };
  return [
    body,
    profile.metrics_by_function?.length > 0 && section("function-metrics", "Metrics by function", null,
      readingsTable([functionColumn], profile.metrics_by_function)),
  ];
}
