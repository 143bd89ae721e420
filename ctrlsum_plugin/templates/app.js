// The served page. Users' text reaches the page only as textContent, or in HTML that our templates have escaped.
const $ = (selector) => document.querySelector(selector);
const form = $("form");
let view = "summarize", files = [], server, running, markdown = "", saveAs;

const make = (tag, values) => Object.assign(document.createElement(tag), values);
const job = () => (view === "check" ? view : $("#kind").value);

function update() {
  for (const part of all("[data-for]")) part.hidden = !part.dataset.for.split(" ").includes(job());
  for (const tab of all("nav button")) tab.ariaPressed = tab.value === view;
  $("#go").textContent = view === "check" ? "Check" : "Summarize";
  $("#prompt").textContent = view === "check" ? "The source: paste it here, or drop a file on the page"
    : "Paste text here, or drop files on the page";
  $("#formats").hidden = files.length > 0;
  $("#text").rows = files.length ? 1 : 5;
}

function setFiles(chosen) {
  files = chosen;
  $("#files").replaceChildren(...files.map((file) => make("button", {
    type: "button", textContent: file.name, ariaLabel: `Remove ${file.name}`,
    onclick() { setFiles(files.filter((other) => other !== file)); $("#choose").focus(); },
  })));
  update();
}

function addFiles(added) {
  for (const file of added) {
    // A file's name is its id, and two folders may each have one of that name.
    let name = file.name;
    for (let count = 2; files.some((other) => other.name === name); count++) name = file.name.replace(/(?=\.|$)/, ` (${count})`);
    setFiles([...files, name === file.name ? file : new File([file], name)]);
  }
}

async function call(path, options = {}) {
  const token = $("#token").value.trim();
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(path, { ...options, headers });
  $("#sign-in").hidden = response.status !== 401;
  if (response.status === 401) throw new Error(token ? "That is not this server's token." : "Enter this server's token.");
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

async function connect() {
  server = await (await call("health")).json();
  const hasOwn = server.models.some(({ name }) => !["selector", "writer"].includes(name));
  form.model.replaceChildren(...server.models.map(({ name, writes }) =>
    new Option((writes ? "Written" : "Picked") + (hasOwn ? `: ${name}` : ""), name)));
}

function request() {
  const body = new FormData(), text = $("#text").value, amount = $("#amount").value, unit = $("#unit").value;
  // As a file, pasted text is read as the command reads a pipe, and keeps its line endings.
  const sent = text.trim() ? [...files, new File([text], "Pasted text")] : files;
  if (!sent.length) throw new Error("Paste some text, or choose a file.");
  if (view === "check" && !form.summary.value.trim()) throw new Error("Paste the summary to check.");
  if (sent.reduce((bytes, file) => bytes + file.size, 0) > server.max_bytes) {
    throw new Error(`That is more than this server's limit of ${server.max_bytes / 1e6} MB. Send it in parts.`);
  }
  for (const file of sent) body.append("file", file);
  for (const field of all("[name]", form)) if (!field.closest("[hidden]")) body.append(field.name, field.value);
  if (amount && !$("#amount").closest("[hidden]")) body.append(unit, unit === "ratio" ? amount / 100 : amount);
  if (["together", "minutes"].includes(job())) body.append(job(), true);
  return body;
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", part; !(part = await reader.read()).done;) {
    const lines = part.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

// A screen reader would repeat a status that is set again.
function say(text) { if ($("#status").textContent !== text) $("#status").textContent = text; }

function showProgress({ text, share }, began) {
  say(`${text}…`);
  if (share === null) $("progress").removeAttribute("value"); else $("progress").value = share;
  $("#seconds").textContent = `${Math.round((Date.now() - began) / 1000)} s`;
}

function showResult(result) {
  const page = new DOMParser().parseFromString(result.html, "text/html");
  $("main").replaceChildren(...page.querySelector("main").children);
  markdown = result.markdown;
  $("#actions").hidden = false;
  const claims = all(".claim").length, weak = all(".claim.weak").length;
  const verdict = view === "check" || weak ? `${weak} of ${claims} weak. A score is not proof. ` : "";
  say(claims ? `${verdict}Point at a sentence, or Tab to it, to mark its evidence.` : "Done.");
  if ($("main").getBoundingClientRect().top > innerHeight * 0.6) $("#feedback").scrollIntoView();
}

// The messages are the command's, and name its flags.
const withoutFlags = (text) => text
  .replace(/(pass |with )?--(columns|encoding)\b/g, (_, verb, name) =>
    `${verb === "pass " ? "set " : verb ?? ""}the field “${name[0].toUpperCase() + name.slice(1)}”`)
  .replace(/^--ratio must.*/, "The length must be from 1 to 100 percent.").replace(/^the request: /, "");

function showError(error) {
  // fetch raises these two for a server that has gone, or for a proxy's own reply.
  const isLost = error instanceof TypeError || error instanceof SyntaxError;
  $("#error").textContent = isLost ? "The server did not answer, or a file has changed since you chose it. Try again."
    : withoutFlags(error.message);
}

function reset() {
  running?.abort();
  for (const part of all("main, #warnings, #error, #status")) part.replaceChildren();
  $("#actions").hidden = $("#working").hidden = true;
}

async function submit(event) {
  event.preventDefault();
  reset();
  const { signal } = running = new AbortController(), began = Date.now();
  try {
    if (!server) await connect();
    const body = request();
    saveAs = { each: "summary", together: "digest" }[job()] ?? job();
    $("#working").hidden = false;
    showProgress({ text: "Reading", share: null }, began);
    for await (const item of events(await call(`page/${view}`, { method: "POST", body, signal }))) {
      if (item.error) throw new Error(item.error);
      if (item.html) return showResult(item);
      if (item.progress) showProgress(item.progress, began);
      for (const text of item.warnings ?? []) $("#warnings").append(make("p", { className: "notes", textContent: withoutFlags(text) }));
    }
    throw new TypeError();
  } catch (error) {
    if (!signal.aborted) { say(""); showError(error); }
  } finally {
    if (!signal.aborted) $("#working").hidden = true;
  }
}

async function copy() {
  if (navigator.clipboard) await navigator.clipboard.writeText(markdown);
  else {
    // A page that another machine serves over plain HTTP has only the older way.
    const fill = (event) => { event.clipboardData.setData("text/plain", markdown); event.preventDefault(); };
    document.addEventListener("copy", fill, { once: true });
    document.execCommand("copy");
  }
  say("Copied, as Markdown.");
}

function save() {
  const href = URL.createObjectURL(new Blob([markdown], { type: "text/markdown" }));
  make("a", { href, download: `${saveAs}.md` }).click();
  URL.revokeObjectURL(href);
}

form.onsubmit = submit;
form.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && form.requestSubmit());
for (const tab of all("nav button")) tab.onclick = () => { view = tab.value; reset(); update(); };
$("#kind").onchange = update;
$("#token").onchange = () => connect().then(reset, showError);
$("#choose").onclick = () => $("#picker").click();
$("#picker").onchange = ({ target }) => { addFiles(target.files); target.value = ""; };
$("#stop").onclick = () => { reset(); say("Stopped."); $("#go").focus(); };
$("#copy").onclick = () => copy().catch(() => say("The browser did not allow copying. Save it instead."));
$("#save").onclick = save;
for (const name of ["dragover", "dragleave", "drop"]) document.addEventListener(name, (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.toggle("dragging", name === "dragover");
  if (name === "drop") addFiles(event.dataTransfer.files);
});

// The part after # is never sent, so the token reaches no log. It is taken out of the history too.
if (location.hash.startsWith("#token=")) {
  $("#token").value = decodeURIComponent(location.hash.slice("#token=".length));
  history.replaceState(null, "", location.pathname);
}
update();
connect().catch(showError);
