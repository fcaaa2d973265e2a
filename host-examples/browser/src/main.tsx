import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/views.css";
import "./styles/panels.css";

import { render } from "preact";
import { start } from "./control";
import { App } from "./shell/app";
import { isTyping, onKeyDown } from "./shell/keys";
import { openAddress, openFiles, openText } from "./sources";

addEventListener("keydown", onKeyDown);
addEventListener("hashchange", openAddress);
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  openFiles([...event.dataTransfer.files]);
});
addEventListener("paste", (event) => {
  if (!event.clipboardData || isTyping(event)) return;
  const [files, text] = [event.clipboardData.files, event.clipboardData.getData("text")];
  if (files.length) openFiles([...files]);
  else if (text.trim()) openText(text);
});

document.getElementById("loading")?.remove();
start();
openAddress();
render(<App />, document.getElementById("app") ?? document.body);
