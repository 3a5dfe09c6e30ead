
// Reads lines of KEY=VALUE.
function assignments(box, parse) {
  return Object.fromEntries(box.value.split("\n").filter((line) => line.trim()).map((line) => {
    const [, key, value] = line.match(/^([^=]+)=(.*)$/) ?? [];
    if (!key) throw new Error(`Write “${line}” as KEY=VALUE.`);
    return [key.trim(), parse(value.trim())];
  }));
}

function dimension(written) {
  const [, min, max, log] = written.match(/^(\S+) to (\S+)( log)?$/) ?? [];
  return min ? { min, max, log: Boolean(log) } : written.split(",").map((value) => value.trim());
}

async function submitPage() {
  const [{ data }, presets] = await Promise.all([get("data"), get("presets")]);
  const sizes = ["small", "smoke"];
  const name = h("input", { id: "name", required: true, maxlength: 60, placeholder: "plain-2" });
  const source = h("select", { id: "data", required: true }, options(data));
  const recipe = h("select", {}, options(["default", ...presets.filter((preset) => ![...sizes, "default"].includes(preset))]));
  const size = h("select", { id: "size" }, options(["full", ...sizes]));
  const priority = h("input", { type: "number", value: 0 });
  const set = h("textarea", { id: "set", class: "code", rows: 3, placeholder: "seed=2\nmodel.width=256" });
  const space = h("textarea", { id: "space", class: "code", rows: 3, placeholder: "train.learning_rate=0.002 to 0.02 log\nmodel.dropout=0, 0.1, 0.3" });
  const trials = h("input", { id: "trials", type: "number", min: 1, value: 20 });
  const prune = h("select", {}, options(["finish", "prune"]));
  const upload = async ({ target }) => {
    const [file] = target.files;
    const stored = file.name.replace(/\.(zip|tar|tar\.gz|tgz)$/i, "");
    await call("PUT", ["data", stored], file, `?unpack=${stored !== file.name}`);
    source.append(...options([stored]));
    source.value = stored;
  };
  const submit = async () => {
    const config = [recipe.value, size.value].filter((preset) => preset !== "default" && preset !== "full");
    const request = { name: name.value, data: [source.value], config, set: assignments(set, String), priority: Number(priority.value) };
    if (space.value.trim()) request.sweep = { space: assignments(space, dimension), trials: Number(trials.value), prune: prune.value === "prune" };
    location.hash = link("", "jobs", (await (await call("POST", ["jobs"], request)).json()).id).hash;
  };
  const fields = (...all) => h("div", { class: "fields" }, all);
  return h("form", { onsubmit: submit },
    title("New job"),
    card("",
      fields(field("Name", name, "of the run"), field("Data", source), field("Or upload", h("input", { type: "file", onchange: upload }), "a table, or a zipped corpus")),
      fields(field("Recipe", recipe), field("Size", size), field("Priority", priority, "higher starts sooner")),
      field("Settings", set, "one KEY=VALUE a line")),
    card("Sweep", field("Space", space, "leave it empty to train once"), fields(field("Trials", trials, "at most"), field("Weak trials", prune))),
    h("button", { id: "submit", class: "primary" }, "Submit"));
}
