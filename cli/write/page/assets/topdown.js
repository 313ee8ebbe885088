// The top-down tree: where the CPU's issue slots went.

const TOP_DOWN_COLOURS = new Map([
  ["retiring", "#7fd1a3"],
  ["bad_speculation", "#f59b9b"],
  ["frontend_bound", "#b9a5f5"],
  ["backend_bound", "#f7bd72"],
]);

// Parents before children: [{metric, depth, colour}].
function topDownRows(metrics) {
  const names = new Set(metrics.map((metric) => metric.name));
  const seen = new Set();
  function branch(metric, depth, inherited) {
    if (seen.has(metric)) return [];
    seen.add(metric);
    const colour = TOP_DOWN_COLOURS.get(metric.name) ?? inherited;
    const children = metrics.filter((other) => other.parent === metric.name);
    return [{ metric, depth, colour }, ...children.flatMap((child) => branch(child, depth + 1, colour))];
  }
  return metrics.filter((metric) => !names.has(metric.parent)).flatMap((root) => branch(root, 0, "#9db8ee"));
}

function barWidth(metric) {
  return `${Math.min(100, Math.max(0, metric.value ?? 0))}%`;
}

// Follows the largest share down from the first level.
function bottleneck(metrics) {
  const largest = (candidates) => candidates.filter((metric) => metric.value != null).sort((a, b) => b.value - a.value)[0];
  let found = largest(metrics.filter((metric) => metric.level === 1 && metric.better !== "higher"));
  for (let child; found && (child = largest(metrics.filter((m) => m.parent === found.name && m.level > found.level))); ) {
    found = child;
  }
  return found;
}

function topDownSection(metrics) {
  if (!metrics.length) return null;
  const rows = topDownRows(metrics);
  const segment = ({ metric, colour }) => {
    const label = `${readingText(metric)} ${metric.name}`;
    return element("div", { title: `${label}, ${metric.status}`, style: { width: barWidth(metric), background: colour } }, label);
  };
  const firstLevel = rows.filter(({ metric }) => metric.level === 1 && metric.value != null);
  const worst = bottleneck(metrics);
  return section("top-down", "Top-down", null,
    firstLevel.length > 0 && element("div", { class: "stacked" }, firstLevel.map(segment)),
    table([
      { title: "Slots", kind: "name", cell: ({ metric, depth }) => "   ".repeat(depth) + metric.name },
      { title: "Share", kind: "number", cell: ({ metric }) => readingText(metric) },
      {
        title: "",
        cell: ({ metric, colour }) =>
          element("div", { class: "track" }, element("div", { style: { width: barWidth(metric), background: colour } })),
      },
      { title: "Status", cell: ({ metric }) => statusBadge(metric) },
      { title: "", kind: "muted rest", cell: ({ metric }) => readingRemark(metric) || metric.description },
    ], rows, 500),
    worst?.advice && element("p", { class: "note" }, element("b", {}, `${worst.name}: `), worst.advice));
}
