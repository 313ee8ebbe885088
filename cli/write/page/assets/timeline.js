// Counts and metrics over time, one small chart each.

const CHART = { width: 420, height: 132, left: 44, right: 8, top: 8, bottom: 18 };
const compactFormat = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

function shape(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function roundUp(value) {
  if (value <= 0) return 0;
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 4, 6, 8, 10].find((step) => step * power >= value * (1 - 1e-12));
}

function intervalStart(intervals, i) {
  return i ? intervals[i - 1].time : Math.max(0, intervals[0].time - (intervals[0].seconds ?? Infinity));
}

function intervalAt(intervals, time) {
  const found = intervals.findIndex((interval) => interval.time >= time);
  return found < 0 ? intervals.length - 1 : found;
}

// A value holds for its whole interval, so the line is drawn in steps, one path for each status.
function seriesShapes(intervals, readings, x, y) {
  const paths = new Map();
  let gaps = "";
  readings.forEach((reading, i) => {
    const [start, end] = [x(intervalStart(intervals, i)), x(intervals[i].time)];
    if (reading?.value == null) {
      gaps += `M${start} ${CHART.top}H${end}V${CHART.height - CHART.bottom}H${start}Z`;
      return;
    }
    const before = readings[i - 1]?.value ?? reading.value;
    paths.set(reading.status, `${paths.get(reading.status) ?? ""}M${start} ${y(before)}V${y(reading.value)}H${end}`);
  });
  return [
    shape("path", { class: "gap", d: gaps }),
    [...paths].map(([status, d]) => shape("path", { class: "series", "data-status": status, d })),
  ];
}

function chart(intervals, { name, readings }) {
  const last = intervals.at(-1).time || 1;
  const low = -roundUp(-readings.reduce((least, reading) => Math.min(least, reading?.value ?? 0), 0)) || 0;
  const high = roundUp(largestValue(readings)) || (low ? 0 : 1);
  const plotWidth = CHART.width - CHART.left - CHART.right;
  const x = (time) => +(CHART.left + (time / last) * plotWidth).toFixed(2);
  const y = (value) => +(CHART.top + ((high - value) / (high - low)) * (CHART.height - CHART.top - CHART.bottom)).toFixed(2);

  const statuses = [...new Set(readings.map((reading) => reading?.status ?? "unavailable"))];
  const readout = element("span", { class: "number" });
  const cursor = shape("line", { class: "cursor", y1: CHART.top, y2: CHART.height - CHART.bottom });
  function rest() {
    cursor.setAttribute("visibility", "hidden");
    readout.replaceChildren(...statuses.map((status) => statusBadge({ status })));
  }
  function point(event) {
    const box = event.currentTarget.getBoundingClientRect();
    const time = ((((event.clientX - box.left) / box.width) * CHART.width - CHART.left) / plotWidth) * last;
    const i = intervalAt(intervals, time);
    const middle = x((intervalStart(intervals, i) + intervals[i].time) / 2);
    fill(cursor, { x1: middle, x2: middle, visibility: "visible" }, []);
    readout.replaceChildren(`${formatNumber(intervals[i].time)} s: ${readingText(readings[i])}`,
      statusBadge(readings[i] ?? { status: "unavailable" }));
  }
  rest();

  const level = (value) => [
    shape("line", { class: "grid", x1: CHART.left, x2: x(last), y1: y(value), y2: y(value) }),
    shape("text", { x: CHART.left - 6, y: y(value) + 3, "text-anchor": "end" }, compactFormat.format(value)),
  ];
  const tick = (anchor, i) =>
    shape("text", { x: x((last * i) / 2), y: CHART.height - 3, "text-anchor": anchor }, `${compactFormat.format((last * i) / 2)} s`);
  const unit = readings.find((reading) => reading?.unit)?.unit;
  return element("div", { class: "chart" },
    element("header", {}, element("h3", {}, name, unit && element("span", { class: "muted" }, ` ${unit}`)), readout),
    shape("svg", { viewBox: `0 0 ${CHART.width} ${CHART.height}`, role: "img", "aria-label": name, mousemove: point, mouseleave: rest },
      [low, (low + high) / 2, high].map(level), ["start", "middle", "end"].map(tick),
      seriesShapes(intervals, readings, x, y), cursor));
}

function timelineSection(intervals) {
  const series = readingSeries(intervals).filter(hasValues);
  if (!series.length) return null;
  return section("timeline", "Over time", element("span", { class: "muted" }, "counts are for each interval"),
    element("div", { class: "charts" }, series.map((one) => chart(intervals, one))));
}
