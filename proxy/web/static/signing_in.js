const next = document.getElementById("next");
const { onward, probe, patience } = next.dataset;

async function usesThisProxy() {
  try {
    return (await fetch(probe, { signal: AbortSignal.timeout(1000 * patience) })).ok;
  } catch {
    return false;
  }
}

if (probe) {
  // Unlike a cookie, this storage belongs to our port alone.
  localStorage.root = "/" + next.pathname.split("/")[1];
  usesThisProxy().then((does) => location.replace(does ? onward : next.href));
} else {
  location.replace(next.href);
}
