
function meanOver(run, score) {
  const scores = (run.tasks ?? []).map(score);
  return scores.length > 0 && !scores.includes(null) ? scores.reduce((a, b) => a + b) / scores.length : null;
}

function runActions(run) {
  const promote = async () => {
    const alias = prompt(`Point which alias at ${run.name}?`, "production");
    if (alias) await call("PUT", ["aliases", alias], { run: run.name }).then(show);
  };
  const rollBack = (alias) => confirm(`Point ${alias} at the run that it named before?`) && call("POST", ["aliases", alias, "rollback"]).then(show);
  const remove = () => confirm(`Delete ${run.name} for good?`) && call("DELETE", ["runs", run.name]).then(show);
  return [
    h("button", { onclick: promote }, "Promote"),
    h("button", { onclick: () => save(`${run.name}.tar.gz`, "runs", run.name, "archive") }, "Download"),
    run.aliases.map((alias) => h("button", { onclick: () => rollBack(alias) }, `Roll back ${alias}`)),
    run.aliases.length === 0 && h("button", { onclick: remove }, "Delete"),
  ];
}

async function runsPage() {
  const { runs } = await get("runs");
  const boxes = runs.map((run) => h("input", { type: "checkbox", value: run.name, "aria-label": `Compare ${run.name}`, disabled: Boolean(run.error) }));
  const compare = () => {
    const chosen = boxes.filter((box) => box.checked).map((box) => box.value);
    if (chosen.length === 0) throw new Error("Tick the runs to compare.");
    location.hash = link("", "compare", ...chosen).hash;
  };
  const rows = runs.map((run, i) => [
    boxes[i],
    [link(run.name, "compare", run.name), run.error && h("div", { class: "bad" }, run.error)],
    run.aliases.map((alias) => pill(alias, "alias")),
    run.tasks?.length === 1 ? taskName(run.tasks[0]) : `${run.tasks?.length ?? 0} tasks`,
    figure(meanOver(run, (task) => task.final.dev_bleu)),
    h("span", { class: "soft" }, figure(meanOver(run, (task) => task.copy_dev_bleu))),
    `${span(run.changed)} ago`,
    h("td", { class: "actions" }, runActions(run)),
  ]);
  return [
    title("Runs", "", h("button", { id: "compare", onclick: compare }, "Compare")),
    card("", table(["", "Name", "Aliases", "Tasks", "Dev BLEU", "Copying", "Changed", ""], rows, "No runs yet. A job that is done leaves one here.")),
  ];
}

function scoreRows(runs) {
  return [...new Set(runs.flatMap((run) => (run.tasks ?? []).map(taskName)))].map((name) => {
    const tasks = runs.map((run) => run.tasks?.find((task) => taskName(task) === name));
    const best = Math.max(...tasks.map((task) => task?.final.dev_bleu ?? -1));
    const cell = (task) => [
      h("span", { class: runs.length > 1 && task.final.dev_bleu === best && "winner" }, figure(task.final.dev_bleu)),
      h("small", {}, ` ${task.final.name}; copying ${figure(task.copy_dev_bleu)}`),
    ];
    return [name, ...tasks.map((task) => (task ? cell(task) : "–"))];
  });
}

function comparedCharts(runs) {
  return [...new Set(runs.flatMap((run) => (run.curves ?? []).map((curve) => curve.stage)))].flatMap((stage) => {
    const curves = runs.map((run) => run.curves?.find((curve) => curve.stage === stage));
    const steps = Math.max(...curves.map((curve) => curve?.events.at(-1).step ?? 0));
    return [[`${curves.find(Boolean).measure} on dev`, validations], ["training loss", losses]]
      .map(([measure, pick]) => [measure, curves.map((curve) => pick(curve?.events ?? []))])
      .filter(([, lines]) => lines.flat().length > 0)
      .map(([measure, lines]) => chart(stage, measure, lines, steps));
  });
}

async function comparePage(...names) {
  const runs = await Promise.all(names.map((name) => get("runs", name)));
  const headings = () => runs.map((run, i) => h("b", { class: `series${i % 6}` }, "● ", run.name));
  const settings = [...new Set(runs.flatMap((run) => Object.keys(run.settings ?? {})))].sort()
    .map((key) => [key, ...runs.map((run) => String(run.settings?.[key] ?? "default"))])
    .filter(([, ...values]) => runs.length === 1 || new Set(values).size > 1);
  return [
    title(runs.length > 1 ? "Runs compared" : runs[0].name, "", h("a", { class: "button", href: link("", "playground", runs[0].name).hash }, "Try it")),
    card("BLEU on dev", table(["Task", ...headings()], scoreRows(runs), "No tasks.")),
    card(runs.length > 1 ? "Settings that differ" : "Settings", table(["Key", ...headings()], settings, runs.length > 1 ? "None." : "All are at their defaults.")),
    card("Learning curves", h("div", { class: "charts" }, comparedCharts(runs))),
  ];
}
