// Lays out whatever the result holds.

function readingsSection(id, title, readings) {
  if (!readings?.length) return null;
  return section(id, title, null, table([
    { title: "Name", kind: "name", cell: readingName },
    { title: "Value", kind: "number", cell: readingText },
    { title: "Status", cell: statusBadge },
    { title: "", kind: "muted", cell: (reading) => readingRemark(reading) || reading.description },
  ], readings, 500));
}

const result = JSON.parse(document.getElementById("result").textContent);
fill(document.body, {}, [
  result.profile && profileSections(result.profile),
  readingsSection("metrics", "Metrics", result.metrics),
  readingsSection("counts", "Counts", result.counts),
]);
