// The top-down tree: where the CPU's issue slots went.

const TOP_DOWN_COLOURS = new Map([
  ["retiring", "#7fd1a3"],
  ["bad_speculation", "#f59b9b"],
  ["frontend_bound", "#b9a5f5"],
  ["backend_bound", "#f7bd72"],
]);

function barWidth(metric) {
  return `${Math.min(100, Math.max(0, metric.value))}%`;
}

function topDownSection(tree, metrics, index) {
  let colour;
  const rows = tree.nodes.map((node) => {
    const kind = node.metric.replace(/^(.*\/)?(tma_)?/, "");
    if (!node.depth) colour = TOP_DOWN_COLOURS.get(kind) ?? "#9db8ee";
    return { ...node, metric: metrics.get(node.metric), colour };
  });
  const segment = ({ metric, colour }) => {
    const label = `${readingText(metric)} ${metric.name}`;
    return element("div", { title: `${label}, ${metric.status}`, style: { width: barWidth(metric), background: colour } }, label);
  };
  const remark = ({ metric, impossible }) => [
    metric.name === tree.bottleneck && element("b", {}, "The bottleneck. "),
    impossible && element("b", {}, "An impossible share. "),
    readingRemark(metric) || metric.description,
  ];
  return section(index ? `top-down-${index}` : "top-down", tree.core_type ? `Top-down on ${tree.core_type}` : "Top-down", null,
    element("p", { class: "note" }, element("b", {}, tree.headline), tree.advice && [element("br"), tree.advice]),
    element("div", { class: "stacked" }, rows.filter(({ depth }) => !depth).map(segment)),
    table([
      { title: "Slots", kind: "name", cell: ({ metric, depth }) => "\u00a0".repeat(3 * depth) + metric.name },
      { title: "Share", kind: "number", cell: ({ metric }) => readingText(metric) },
      {
        title: "",
        cell: ({ metric, colour }) =>
          element("div", { class: "track" }, element("div", { style: { width: barWidth(metric), background: colour } })),
      },
      { title: "Status", cell: ({ metric }) => statusBadge(metric) },
      { title: "", kind: "muted rest", cell: remark },
    ], rows, 500));
}
