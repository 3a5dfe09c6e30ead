
const isActive = (job) => job.state === "queued" || job.state === "running";

function jobActions(job, refresh) {
  const act = (label, action) => h("button", { onclick: () => call("POST", ["jobs", job.id, action]).then(refresh) }, label);
  if (job.state === "done") return h("a", { class: "button", href: `#/playground/${encodeURIComponent(job.name)}` }, "Try it");
  return isActive(job) ? act("Cancel", "cancel") : act("Retry", "retry");
}

function jobsPage() {
  const list = card("");
  let shown;
  const refresh = async () => {
    const rows = (await get("jobs")).jobs.map((job) => [
      h("span", { class: "soft" }, job.id),
      [link(job.name, "jobs", job.id), job.error && h("div", { class: "bad" }, job.error)],
      job.kind, pill(job.state), job.priority, job.device ?? "–", `${span(job.created)} ago`,
      job.started && job.state !== "queued" ? span(job.started, job.ended) : "–",
      h("td", { class: "actions" }, jobActions(job, refresh)),
    ]);
    const fresh = table(["", "Name", "Kind", "State", "Priority", "Device", "Submitted", "Ran for", ""], rows, ["No jobs yet. ", link("Submit the first.", "submit")]);
    if (fresh.textContent !== shown) put(list, fresh);
    shown = fresh.textContent;
  };
  return live(h("div", {}, title("Jobs"), list), refresh);
}

// Gives a function that reads the whole lines which a job's file has gained.
function follower(id, file) {
  let offset = 0;
  return async () => {
    const bytes = new Uint8Array(await (await call("GET", ["jobs", id, file], undefined, `?offset=${offset}`)).arrayBuffer());
    const whole = bytes.subarray(0, bytes.lastIndexOf(10) + 1);
    offset += whole.length;
    return new TextDecoder().decode(whole);
  };
}

// A stage that begins again takes the place of the steps after its checkpoint.
function record(stages, event) {
  const before = stages.get(event.stage) ?? [];
  stages.set(event.stage, event.event === "begin" ? before.filter((old) => old.step <= event.step) : before);
  stages.get(event.stage).push(event);
}

function stageCharts(stages) {
  return [...stages].reverse().filter(([name]) => !/(^|: )classifier /.test(name)).slice(0, 12).flatMap(([name, events]) => {
    const last = events.at(-1);
    const bar = last.event !== "end" && h("progress", { value: last.step, max: last.steps });
    return [["training loss", losses(events), bar], ["score on dev", validations(events)]]
      .filter(([, points]) => points.length > 0)
      .map(([measure, points, below]) => chart(name, measure, [points], last.steps, below));
  });
}

async function showSweep(node, id) {
  const page = await call("GET", ["jobs", id, "sweep.html"]).then((response) => response.text(), () => "");
  if (!page || page === node.shown) return;
  node.shown = page;
  const buttons = ["best.yaml", "trials.csv"].map((file) => h("button", { onclick: () => save(file, "jobs", id, file) }, file));
  put(node, h("div", { class: "title" }, h("h2", {}, "Trials"), h("div", { class: "end" }, buttons)), new DOMParser().parseFromString(page, "text/html").getElementById("sweep"));
}

function jobPage(id) {
  const [head, trials, curves, log] = [h("div"), card(""), card(""), h("pre")];
  const [readEvents, readLog, stages] = [follower(id, "events"), follower(id, "logs"), new Map()];
  const showJob = async () => {
    const job = await get("jobs", id);
    const { data, config = [], set = {} } = job.request;
    const request = [...data, ...config.map((name) => `-c ${name}`), ...Object.entries(set).map(([key, value]) => `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`)];
    const fresh = h("div", {}, title(job.name, [pill(job.state), h("span", { class: "soft" }, request.join("  ·  "))], jobActions(job, showJob)), job.error && card("", h("span", { class: "bad" }, job.error)));
    if (fresh.textContent !== head.textContent) put(head, fresh);
    return job;
  };
  return live(h("div", {}, head, trials, curves, card("Log", log)), async () => {
    if ((await showJob()).kind === "sweep") await showSweep(trials, id);
    const lines = (await readEvents()).split("\n").filter(Boolean);
    for (const line of lines) record(stages, JSON.parse(line));
    const charts = lines.length > 0 ? stageCharts(stages) : [];
    if (charts.length > 0) put(curves, h("h2", {}, "Latest stages"), h("div", { class: "charts" }, charts));
    const atEnd = log.scrollTop + log.clientHeight >= log.scrollHeight - 4;
    log.append(await readLog());
    if (atEnd) log.scrollTop = log.scrollHeight;
  });
}
