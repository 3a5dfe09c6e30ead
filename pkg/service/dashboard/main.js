
function signOut() {
  delete sessionStorage.token;
  show();
}

function signInPage() {
  const token = h("input", { id: "token", type: "password", required: true, autocomplete: "current-password" });
  const onsubmit = () => {
    sessionStorage.token = token.value.trim();
    return show();
  };
  return h("form", { class: "card narrow", onsubmit }, h("h2", {}, "Sign in"), field("Token", token, "from the file token in the service's folder"), h("button", { class: "primary" }, "Sign in"));
}

const pages = new Map(Object.entries({ jobs: (id) => (id ? jobPage(id) : jobsPage()), runs: runsPage, compare: comparePage, submit: submitPage, playground: playgroundPage }));
let latest = 0;

async function show() {
  const [name, ...parts] = location.hash.slice(2).split("/").map(decodeURIComponent);
  const [turn, section] = [++latest, name === "compare" ? "runs" : name || "jobs"];
  document.body.classList.toggle("signed-out", !sessionStorage.token);
  for (const tab of document.querySelectorAll("nav a")) tab.classList.toggle("current", tab.hash === `#/${section}`);
  const page = sessionStorage.token ? await (pages.get(name) ?? jobsPage)(...parts) : signInPage();
  if (turn === latest) put(document.querySelector("main"), page);
}

document.getElementById("sign-out").addEventListener("click", signOut);
for (const event of ["load", "hashchange"]) addEventListener(event, guarded(show));
