const EVERY_MILLISECONDS = 2000;
const check = document.getElementById("check");

async function answers(scheme) {
  try {
    const options = { signal: AbortSignal.timeout(5000) };
    return (await fetch(`${scheme}://adprune.internal${check.dataset.path}`, options)).ok;
  } catch {
    return false;
  }
}

async function run() {
  const state = (await answers("https")) ? "works" : (await answers("http")) ? "proxied" : "unset";
  if (check.dataset.state !== state) check.dataset.state = state;
  if (state !== "works") setTimeout(run, EVERY_MILLISECONDS);
}

run();
