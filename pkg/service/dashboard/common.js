"use strict";

// Text only ever enters the page as text nodes and attribute values.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), guarded(value));
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}
const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const put = (node, ...children) => node.replaceChildren(...h("div", {}, children).childNodes);

function showProblem(message) {
  const problem = document.getElementById("problem");
  problem.textContent = message;
  problem.hidden = !message;
}

// A handler's failure goes to the top of the page, and its button rests until it is over.
function guarded(handle) {
  return async (event) => {
    const button = event.submitter ?? event.currentTarget.closest?.("button");
    if (event.type === "submit") event.preventDefault();
    if (button) button.disabled = true;
    showProblem("");
    try {
      await handle(event);
    } catch (error) {
      showProblem(error.message);
    }
    if (button) button.disabled = false;
  };
}

async function call(method, parts, body, query = "") {
  const isFile = body instanceof Blob;
  const response = await fetch(["v1", ...parts].map(encodeURIComponent).join("/") + query, {
    method,
    body: isFile ? body : JSON.stringify(body),
    headers: { Authorization: `Bearer ${sessionStorage.token}`, "Content-Type": isFile ? "application/octet-stream" : "application/json" },
  }).catch(() => Promise.reject(new Error("The service cannot be reached.")));
  if (response.ok) return response;
  if (response.status === 401 || response.status === 403) signOut();
  const problem = await response.json().catch(() => ({}));
  const details = (problem.errors ?? []).map((error) => `${error.location}: ${error.message}`);
  throw new Error(response.status === 401 ? "That is not the service's token." : [problem.detail ?? response.statusText, ...details].join("; "));
}
const get = async (...parts) => (await call("GET", parts)).json();

async function save(name, ...parts) {
  const address = URL.createObjectURL(await (await call("GET", parts)).blob());
  h("a", { href: address, download: name }).click();
  URL.revokeObjectURL(address);
}

const link = (label, ...parts) => h("a", { href: "#/" + parts.map(encodeURIComponent).join("/") }, label);
const pill = (label, kind = label) => h("span", { class: `pill ${kind}` }, label);
const title = (label, beside, ...end) => h("div", { class: "title" }, h("h1", {}, label), beside, h("div", { class: "end" }, end));
const card = (heading, ...children) => h("section", { class: "card" }, heading && h("h2", {}, heading), children);
const field = (label, control, hint) => h("label", {}, label, hint && h("small", {}, hint), control);
const options = (values) => values.map((value) => h("option", { value }, value));
const figure = (value) => (value === null || value === undefined ? "–" : value.toFixed(2));
const taskName = (task) => `${task.from} → ${task.to}`;

function table(headings, rows, ifEmpty) {
  if (rows.length === 0) return h("p", { class: "empty" }, ifEmpty);
  const cell = (content) => (content?.tagName === "TD" ? content : h("td", {}, content));
  return h("table", {}, h("thead", {}, h("tr", {}, headings.map((heading) => h("th", {}, heading)))), h("tbody", {}, rows.map((row) => h("tr", {}, row.map(cell)))));
}

function span(from, to) {
  const seconds = Math.max(0, Math.round(((to ? new Date(to) : new Date()) - new Date(from)) / 1000));
  if (seconds < 90) return `${seconds} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800 ? `${(seconds / 3600).toFixed(1)} h` : `${Math.round(seconds / 86400)} days`;
}

// Refreshes now, and then for as long as a node stays on the page.
async function live(node, refresh) {
  await refresh();
  let failed = false;
  const again = async () => {
    if (!node.isConnected) return;
    try {
      if (!document.hidden) await refresh();
      if (failed) showProblem("");
      failed = false;
    } catch (error) {
      showProblem(error.message);
      failed = true;
    }
    setTimeout(again, 1500);
  };
  setTimeout(again, 1500);
  return node;
}
