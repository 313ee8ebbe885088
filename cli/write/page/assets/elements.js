// Building blocks. Strings become text nodes and never markup, so names stay text.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") {
      for (const [property, setting] of Object.entries(value)) node.style.setProperty(property, setting);
    } else if (typeof value === "function") {
      node.addEventListener(name, value);
    } else if (value != null) {
      node.setAttribute(name, value);
    }
  }
  for (const child of children.flat(Infinity)) if (child != null && child !== false) node.append(child);
  return node;
}

function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function section(id, title, controls, ...body) {
  return element("section", { id }, element("header", {}, element("h2", {}, title), controls), body);
}

function chooser(label, names, choose) {
  if (names.length < 2) return null;
  const change = (event) => choose(event.target.selectedIndex);
  return element("select", { "aria-label": label, change }, names.map((name) => element("option", {}, name)));
}

function facts(pairs) {
  const fact = ([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value));
  return element("dl", { class: "facts" }, pairs.filter(([, value]) => value != null).map(fact));
}

function legend(entries) {
  const entry = ([name, background]) => element("span", {}, element("i", { style: { background } }), name);
  return element("div", { class: "legend" }, entries.map(entry));
}

// A column is {title, kind, cell(row), attributes(row)}; `kind` holds its CSS classes.
function table(columns, rows, firstRows = 64) {
  const heading = (column) => element("th", { class: column.kind === "number" ? "number" : null }, column.title);
  const cell = (column, row) => element("td", { class: column.kind, ...column.attributes?.(row) }, column.cell(row));
  const body = element("tbody");
  const more = element("button", { click: () => extend(500) });
  function extend(count) {
    const shown = body.childElementCount;
    for (const row of rows.slice(shown, shown + count)) {
      body.append(element("tr", {}, columns.map((column) => cell(column, row))));
    }
    more.hidden = body.childElementCount === rows.length;
    more.textContent = `Show more (${formatNumber(rows.length - body.childElementCount)} left)`;
  }
  extend(firstRows);
  const head = element("thead", {}, element("tr", {}, columns.map(heading)));
  return element("div", {}, element("div", { class: "scroll" }, element("table", {}, head, body)), more);
}

const wholeFormat = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const fractionFormat = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });

function formatNumber(value) {
  return (Math.abs(value) >= 1000 ? wholeFormat : fractionFormat).format(value);
}

function formatPercent(percent) {
  return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

function shareBar(percent) {
  return element("span", { class: "share", style: { "--share": `${percent}%` } }, formatPercent(percent));
}

// A reading is a count or a metric: {event or name, value, unit, status, reason, coverage, low, high}.
function readingName(reading) {
  return reading.event ?? reading.name;
}

function readingText(reading) {
  if (reading?.value == null) return "–";
  const unit = reading.unit ?? "";
  return formatNumber(reading.value) + (unit === "" || unit === "%" ? unit : ` ${unit}`);
}

function readingRemark(reading) {
  return [
    reading.coverage != null && reading.coverage < 1 && `counted ${formatPercent(100 * reading.coverage)} of the time`,
    reading.low != null && reading.high != null && `${formatNumber(reading.low)} to ${formatNumber(reading.high)}`,
    reading.reason,
    reading.spread?.samples > 1 && `standard deviation ${formatNumber(reading.spread.stddev)}`,
    reading.assumes && `assumes ${reading.assumes}`,
    reading.shared_by && `shared by the whole ${reading.shared_by}`,
  ].filter(Boolean).join("; ");
}

function statusBadge(reading) {
  const title = readingRemark(reading) || null;
  return element("span", { class: "status", "data-status": reading.status, title }, reading.status);
}

// For dense tables: a bare number was counted, and any other carries its status.
function readingCell(reading) {
  return [readingText(reading), reading && reading.status !== "counted" && statusBadge(reading)];
}

function readingsOf(holder) {
  return [...(holder.metrics ?? []), ...(holder.counts ?? [])];
}

// Lines up the readings of several holders by name: [{name, readings: one a holder}].
function readingSeries(holders) {
  const series = new Map();
  holders.forEach((holder, index) => {
    const repeats = new Map();
    for (const reading of readingsOf(holder)) {
      const name = readingName(reading);
      repeats.set(name, (repeats.get(name) ?? 0) + 1);
      const key = `${repeats.get(name)} ${name}`;
      if (!series.has(key)) series.set(key, { name, readings: Array.from(holders, () => null) });
      series.get(key).readings[index] = reading;
    }
  });
  return [...series.values()];
}

function hasValues(series) {
  return series.readings.some((reading) => reading?.value != null);
}

function largestValue(readings) {
  return readings.reduce((largest, reading) => Math.max(largest, reading?.value ?? 0), 0);
}

// One row a holder and one column a name, each cell shaded by its share of the column's largest.
function readingsTable(leadingColumns, holders) {
  const columns = readingSeries(holders).map(({ name, readings }) => {
    const largest = largestValue(readings) || 1;
    return {
      title: name,
      kind: "number",
      cell: (row) => readingCell(readings[row]),
      attributes: (row) => ({ style: { "--heat": Math.max(0, readings[row]?.value ?? 0) / largest } }),
    };
  });
  const leading = leadingColumns.map((column) => ({ ...column, cell: (row) => column.cell(holders[row]) }));
  return element("div", { class: "heat" }, table([...leading, ...columns], [...holders.keys()]));
}
