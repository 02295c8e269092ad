import { Viewer } from "./viewer.js";

const viewer = new Viewer(document.querySelector(".viewer"));
viewer.setBerries(JSON.parse(document.getElementById("berries").textContent));
viewer.svg.addEventListener("dblclick", (event) => {
  if (viewer.zoom > 1) viewer.fit();
  else viewer.zoomBy(3, viewer.toPhoto(event));
});
