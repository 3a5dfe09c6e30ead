
// Neighbouring words that changed in the same way share one mark.
function diff(words) {
  const node = h("div", { class: "diff" });
  words.forEach(({ before, text, change }, i) => {
    if (change === "kept") node.append(before + text);
    else if (words[i - 1]?.change === change) node.lastChild.append(before + text);
    else node.append(before, h(change === "added" ? "ins" : "del", {}, text));
  });
  return node;
}

async function playgroundPage(wanted) {
  const runs = (await get("runs")).runs.filter((run) => !run.error);
  if (runs.length === 0) return [title("Playground"), card("", h("p", { class: "empty" }, "No runs yet. ", link("Submit a job.", "submit")))];
  const [task, system, results] = [h("select"), h("select"), card("")];
  const tasks = () => runs.find((other) => other.name === run.value).tasks;
  const listSystems = () => put(system, options(["final", ...tasks()[task.selectedIndex].systems.map(({ name }) => name)]));
  const listTasks = () => {
    put(task, options(tasks().map(taskName)));
    listSystems();
  };
  const run = h("select", { onchange: listTasks }, runs.map(({ name, aliases }) => h("option", { value: name, selected: name === wanted }, name, aliases.map((alias) => ` (${alias})`))));
  task.addEventListener("change", listSystems);
  listTasks();
  const [beam, count, strength] = [1, 1, 0].map((min) => h("input", { type: "number", min, step: min || "any", placeholder: "as trained" }));
  const optional = (input) => (input.value === "" ? undefined : Number(input.value));
  const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.form.requestSubmit();
  const text = h("textarea", { id: "text", rows: 5, required: true, onkeydown });
  const rewrite = async () => {
    const { from, to } = tasks()[task.selectedIndex];
    const texts = text.value.split("\n").filter((line) => line.trim());
    const request = { run: run.value, from, to, texts, system: system.value, explain: true, beam: optional(beam), n_best: optional(count), strength: optional(strength) };
    const { rewrites = [] } = await (await call("POST", ["transfer"], request)).json();
    put(results, rewrites.map((own) => h("div", { class: "rewrite" }, own.map((one) => [h("div", { class: "text" }, one.text), diff(one.words ?? [])]))));
  };
  count.placeholder = "1";
  return h("form", { onsubmit: rewrite },
    title("Playground"),
    card("",
      h("div", { class: "fields" }, field("Run", run), field("Task", task), field("System", system), field("Beam", beam), field("Rewrites", count), field("Strength", strength)),
      field("Text", text, "one sentence a line; Ctrl+Enter rewrites"),
      h("button", { id: "rewrite", class: "primary" }, "Rewrite")),
    results);
}
