// Draws every [data-chart] from the Plotly figure at its URL. See dashboards/charts.py.

const KEY_PX = 70;
const NAMES_PX = 120;
const FIGURE_PX = 28;
const DATE_PX = 56;

let library;

function loadPlotly(src) {
  library ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src });
    script.onload = () => resolve(window.Plotly);
    script.onerror = (error) => {
      library = null;
      reject(error);
    };
    document.head.append(script);
  });
  return library;
}

function show(chart, state) {
  chart.dataset.state = state;
  for (const part of chart.querySelectorAll("[data-when]")) part.hidden = part.dataset.when !== state;
}

// A map is no taller than its shape needs, and a heat map keeps only the figures and dates that have room.
function fit({ data, layout }, width) {
  const { aspect, columns } = layout.meta ?? {};
  if (aspect) layout.height = Math.min(layout.height, Math.round(aspect * width) + KEY_PX);
  if (!columns) return;
  const columnPx = Math.max(width - NAMES_PX, DATE_PX) / columns;
  if (columnPx < FIGURE_PX) data[0].texttemplate = "";
  const every = Math.ceil(DATE_PX / columnPx);
  const kept = (_tick, index) => (columns - 1 - index) % every === 0;
  for (const part of ["tickvals", "ticktext"]) layout.xaxis[part] = layout.xaxis[part].filter(kept);
}

export async function draw(chart) {
  show(chart, "loading");
  try {
    const [Plotly, response] = await Promise.all([loadPlotly(chart.dataset.plotly), fetch(chart.dataset.chart)]);
    if (response.redirected) return location.reload(); // signed out meanwhile
    const figure = await response.json();
    if (!figure.data.length) return show(chart, "empty");
    const plot = chart.querySelector(".chart-plot");
    fit(figure, chart.clientWidth);
    if (figure.layout.height) plot.style.height = `${figure.layout.height}px`;
    await document.fonts.ready;
    show(chart, "drawn");
    await Plotly.newPlot(plot, figure);
    plot.on("plotly_click", ({ points }) => {
      const url = points[0].customdata?.url;
      if (url) location.assign(url);
    });
  } catch {
    show(chart, "failed");
  }
}

const charts = document.querySelectorAll("[data-chart]");
for (const chart of charts) {
  chart.querySelector("[data-when=failed] button").addEventListener("click", () => draw(chart));
  draw(chart);
}

// Paper is narrower than the screen, and Plotly's own resizing comes too late for it. With a viewBox, CSS can scale it.
addEventListener("beforeprint", () => {
  for (const svg of document.querySelectorAll(".chart-plot .main-svg")) {
    svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${svg.getAttribute("height")}`);
  }
});
addEventListener("afterprint", () => {
  for (const svg of document.querySelectorAll(".chart-plot .main-svg")) svg.removeAttribute("viewBox");
});
