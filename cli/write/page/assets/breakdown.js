// Results by CPU, region, rank and the like: shaded tables, and a heat map of CPUs over time.

const BREAKDOWNS = new Map([
  ["cpus", "By CPU"],
  ["cores", "By core"],
  ["sockets", "By socket"],
  ["domains", "By die, cache or node"],
  ["cgroups", "By cgroup"],
  ["threads", "By thread"],
  ["ranks", "By rank"],
  ["hosts", "By host"],
  ["runs", "By run"],
]);
const KEY_TITLES = new Map([
  ["name", "Region"],
  ["region", "Region"],
  ["run", "Run"],
  ["rank", "Rank"],
  ["host", "Host"],
  ["cgroup", "Cgroup"],
  ["socket", "Socket"],
  ["core", "Core"],
  ["cpu", "CPU"],
  ["thread", "Thread"],
  ["calls", "Calls"],
]);
const HEAT_MAP_WIDTH = 2048;

function keysOf(rows) {
  return [...KEY_TITLES.keys()].filter((key) => rows.some((row) => row[key] != null));
}

function rowLabel(row) {
  return keysOf([row]).map((key) => `${KEY_TITLES.get(key)} ${row[key]}`).join(", ");
}

function breakdownTable(rows) {
  const column = (key) => ({
    title: KEY_TITLES.get(key),
    kind: key === "calls" ? "number" : "name",
    cell: (row) => (key === "calls" ? formatNumber(row.calls) : row[key]),
  });
  return readingsTable(keysOf(rows).map(column), rows);
}

// Estimates are drawn in another colour than counts, and what is unavailable in grey.
function heatColour(reading, largest) {
  if (reading?.value == null) return "rgb(128 128 128 / .45)";
  const colour = { counted: "232 98 20", simulated: "116 67 224" }[reading.status] ?? "196 150 0";
  return `rgb(${colour} / ${0.05 + (0.95 * Math.max(0, reading.value)) / largest})`;
}

function heatStrip(label, readings, intervals, largest, readout) {
  const last = intervals.at(-1).time;
  const x = (time) => Math.round((time / last) * HEAT_MAP_WIDTH);
  function point(event) {
    const i = intervalAt(intervals, (last * event.offsetX) / event.currentTarget.clientWidth);
    readout.replaceChildren(`${label} at ${formatNumber(intervals[i].time)} s: ${readingText(readings[i])}`,
      statusBadge(readings[i] ?? { status: "unavailable" }));
  }
  const canvas = element("canvas", { width: HEAT_MAP_WIDTH, height: 1, mousemove: point });
  const context = canvas.getContext("2d");
  readings.forEach((reading, i) => {
    const start = x(intervalStart(intervals, i));
    context.fillStyle = heatColour(reading, largest);
    context.fillRect(start, 0, x(intervals[i].time) - start, 1);
  });
  return [element("span", { class: "muted" }, label), canvas];
}

function heatMapSection(intervals) {
  const key = [...BREAKDOWNS.keys()].find((name) => intervals.some((interval) => interval[name]?.length));
  if (!key) return null;
  const rowsByLabel = new Map();
  intervals.forEach((interval, i) => {
    for (const row of interval[key] ?? []) {
      if (!rowsByLabel.has(rowLabel(row))) rowsByLabel.set(rowLabel(row), intervals.map(() => ({})));
      rowsByLabel.get(rowLabel(row))[i] = row;
    }
  });
  const series = readingSeries([...rowsByLabel.values()].flat()).filter(hasValues);
  if (!series.length) return null;
  const body = element("div");
  const readout = element("span", { class: "number" });
  function show(index) {
    const { name, readings } = series[index];
    const largest = largestValue(readings) || 1;
    const strip = (label, row) =>
      heatStrip(label, readings.slice(row * intervals.length, (row + 1) * intervals.length), intervals, largest, readout);
    const statuses = new Set(readings.map((reading) => reading?.status ?? "unavailable"));
    const swatch = (status) => [status, heatColour({ status, value: status === "unavailable" ? null : 1 }, 1)];
    const scale = `${name}: faintest 0, strongest ${formatNumber(largest)}; from left to right, 0 to ${formatNumber(intervals.at(-1).time)} s`;
    body.replaceChildren(element("div", { class: "heat-rows" }, [...rowsByLabel.keys()].map(strip)),
      element("div", { class: "flame-footer" }, element("div", { class: "detail muted" }, scale), legend([...statuses].map(swatch))));
  }
  show(0);
  return section("heat-map", `${BREAKDOWNS.get(key)}, over time`,
    [readout, chooser("Event or metric", series.map(({ name }) => name), show)], body);
}

function balanceSection(balances) {
  if (!balances.length) return null;
  const extreme = (title, key) => [
    { title, kind: "number", cell: (row) => readingText(row[key]) },
    { title: "", kind: "muted tight", cell: (row) => rowLabel(row[key]) },
  ];
  return section("balance", "Balance", null, table([
    balances.some((row) => row.region) && { title: "Region", kind: "name", cell: (row) => row.region },
    { title: "Event", kind: "name", cell: (row) => row.event },
    extreme("Minimum", "min"),
    { title: "Mean", kind: "number", cell: (row) => formatNumber(row.mean) },
    extreme("Maximum", "max"),
    { title: "Imbalance", kind: "number", cell: (row) => readingText({ value: row.imbalance, unit: "%" }) },
    { title: "Status", cell: statusBadge },
  ].flat().filter(Boolean), balances));
}

function breakdownSections(result) {
  const regions = result.regions ?? [];
  const sections = [regions.length > 0 && section("regions", "Regions", null, breakdownTable(regions))];
  for (const [key, title] of BREAKDOWNS) {
    const withinRegions = regions.flatMap((region) => region[key] ?? []);
    if (withinRegions.length > regions.length) {
      sections.push(section(`regions-${key}`, `Regions, ${title.replace("By", "by")}`, null, breakdownTable(withinRegions)));
    }
    if (result[key]?.length) sections.push(section(key, title, null, breakdownTable(result[key])));
  }
  return sections;
}
