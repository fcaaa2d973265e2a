import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/views.css";
import "./styles/panels.css";

import { render } from "preact";
import { start } from "./control";
import { dropped } from "./files";
import { App } from "./shell/app";
import { isTyping, listen } from "./shell/keys";
import { openAddress, openFiles, openText } from "./sources";

listen();
addEventListener("hashchange", openAddress);
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  openFiles(dropped(event.dataTransfer));
});
addEventListener("paste", (event) => {
  if (!event.clipboardData || isTyping(event)) return;
  const [files, text] = [event.clipboardData.files, event.clipboardData.getData("text")];
  if (files.length) openFiles(dropped(event.clipboardData));
  else if (text.trim()) openText(text);
});

document.getElementById("loading")?.remove();
start();
openAddress();
render(<App />, document.getElementById("app") ?? document.body);
