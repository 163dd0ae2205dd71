// The bar inside its frame. The proxy draws the strip and the panels; this asks for them and keeps the focus.
//
// The page is told three things: which of three fixed sizes the user's own click calls for, whether the bar
// has or gave up the focus, and, on a tour's own sites, which links get eyes.
const {token, origin: pageOrigin} = document.body.dataset;
const byId = (id) => document.getElementById(id);

const BUSY_MS = 700;
const FIRST_RECOUNT_MS = 500;
const LAST_RECOUNT_MS = 30000;
const SEEN_MS = 400;

let port;
let panel = "";
let opener = "";
let isCollapsed = "collapsed" in document.body.dataset;
let toldSize;
let toldEyes = "[]";
let latest = 0;
let busyTimer;
let recountTimer;
let recountMs = FIRST_RECOUNT_MS;
let seenSince = Infinity;

function post(path, fields = {}) {
  return fetch(`/bar/frame/${path}`, {method: "POST", body: new URLSearchParams({token, ...fields}), keepalive: true});
}

function tellSize(again = false) {
  const size = isCollapsed ? "tab" : panel ? "open" : "bar";
  // The page may hear of a click's focus later than it gets this message.
  if (again || size !== toldSize) port.postMessage({size: (toldSize = size), hasFocus: document.hasFocus()});
}

// What has not changed stays, so that progress does not swallow a click or interrupt a screen reader.
function draw(id, html) {
  const part = byId(id);
  const focused = document.activeElement;
  const fresh = Object.assign(document.createElement("div"), {innerHTML: html});
  showExpanded(fresh);
  const old = [...part.children];
  for (const child of [...fresh.children]) {
    const shown = old.shift();
    if (!shown) part.append(child);
    else if (!shown.isEqualNode(child)) shown.replaceWith(child);
  }
  for (const child of old) child.remove();
  if (!focused.isConnected && document.hasFocus()) (byId(focused.id) ?? part).focus({preventScroll: true});
}

function say({note, problem}) {
  byId("said").textContent = problem ?? note ?? "";
  byId("said").className = problem ? "problem" : "";
}

function showExpanded(strip) {
  for (const button of strip.querySelectorAll("[aria-expanded]")) {
    button.ariaExpanded = button.dataset.panel === panel;
  }
}

async function refresh(fields = {}) {
  const turn = ++latest;
  clearTimeout(busyTimer);
  const answer = await post("view", {panel, ...(isCollapsed && {collapsed: ""}), ...fields})
    .then((response) => response.json())
    .catch(() => ({problem: "adprune is not answering. Is it still running?"}));
  if (turn !== latest) return answer;
  if (answer.note || answer.problem) say(answer);
  if (answer.strip === undefined) return answer;
  draw("strip", answer.strip);
  if (panel) draw("panel", answer.panel);
  byId("tab").classList.toggle("has-news", !!byId("open-changes"));
  if (JSON.stringify(answer.eyes) !== toldEyes) {
    toldEyes = JSON.stringify(answer.eyes);
    port.postMessage({eyes: answer.eyes});
  }
  if (panel && byId("panel").querySelector("progress")) busyTimer = setTimeout(refresh, BUSY_MS);
  return answer;
}

async function openPanel(name, fields) {
  const isNew = name !== panel;
  panel = name;
  say({});
  // The size must not wait for the answer, whose timing would tell the page what was asked.
  tellSize();
  const answer = await refresh(fields);
  if (panel !== name) return answer;
  if (isNew && answer.panel === undefined) draw("panel", "");
  byId("sheet").hidden = false;
  if (isNew) {
    byId("panel").scrollTop = 0;
    (byId("panel").querySelector("input[type=search]") ?? byId("panel")).focus();
  }
  return answer;
}

function closePanel() {
  if (!panel) return;
  const hadFocus = document.hasFocus();
  panel = "";
  clearTimeout(busyTimer);
  byId("sheet").hidden = true;
  draw("panel", "");
  showExpanded(byId("strip"));
  tellSize();
  if (hadFocus) (byId(opener) ?? byId("strip").querySelector("button"))?.focus();
}

function collapse(wanted) {
  isCollapsed = wanted;
  closePanel();
  tellSize(true);
  refresh({action: wanted ? "collapse" : "expand"});
}

function focusSomething() {
  const focused = document.activeElement;
  if (document.hasFocus() && (focused === document.body || !focused.checkVisibility())) {
    [...document.querySelectorAll("#tab, #strip button")].find((button) => button.checkVisibility())?.focus();
  }
}

function press(control, event) {
  const {action, panel: wanted} = control.dataset;
  if (control.matches("a")) {
    // Unless the browser vouches that the user can see the bar, the link leads to a page that asks.
    if (performance.now() - seenSince < SEEN_MS) return;
    event.preventDefault();
  }
  if (action === "collapse" || action === "expand") return collapse(action === "collapse");
  if (control.closest("#strip")) opener = control.id;
  if (action === "close" || (!action && wanted === panel && control.closest("#strip"))) return closePanel();
  openPanel(wanted ?? panel, action && {action});
}

function noteClick({target}) {
  const link = target.closest("a[data-suggested]");
  if (link && byId("found")) post("follow", {url: link.href});
}

addEventListener("click", (event) => {
  noteClick(event);
  const control = event.target.closest("[data-action], [data-panel]");
  if (control) press(control, event);
  else if (event.target === document.body) closePanel();
});
addEventListener("auxclick", (event) => event.button === 1 && noteClick(event));
addEventListener("submit", async (event) => {
  event.preventDefault();
  const answer = await openPanel(panel, {action: "start-tour", ...Object.fromEntries(new FormData(event.target))});
  if (!answer.problem) closePanel();
});
addEventListener("keydown", ({key}) => {
  if (key === "Escape") panel ? closePanel() : port.postMessage({leave: true});
});
addEventListener("blur", closePanel);
addEventListener("focus", () => setTimeout(focusSomething));
addEventListener("resize", focusSomething);
// Another tab may have ended the tour or undone a block.
document.addEventListener("visibilitychange", () => port && !document.hidden && refresh());

new IntersectionObserver(
  (entries) => {
    const {isVisible, intersectionRatio} = entries.at(-1);
    seenSince = isVisible && intersectionRatio >= 0.99 ? Math.min(seenSince, performance.now()) : Infinity;
  },
  {threshold: 0.99, trackVisibility: true, delay: 100},
).observe(document.documentElement);

// Ever more rarely, so that a page that never stops fetching costs the proxy little.
function recountSoon() {
  recountTimer ??= setTimeout(async () => {
    recountTimer = undefined;
    recountMs = Math.min(2 * recountMs, LAST_RECOUNT_MS);
    if (isCollapsed || document.hidden) return;
    const answer = await post("count").then((response) => response.json()).catch(() => null);
    if (answer && byId("open-ads")) byId("open-ads").innerHTML = answer.count;
  }, recountMs);
}

// Nothing that the page says is read. Its first message brings a port, and a later one only prompts a recount.
addEventListener("message", ({source, origin, ports}) => {
  if (port || source !== parent || origin !== pageOrigin || !ports.length) return;
  [port] = ports;
  port.onmessage = recountSoon;
  tellSize();
  refresh();
});
