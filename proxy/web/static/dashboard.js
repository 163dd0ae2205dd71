const POLL_MILLISECONDS = 2000;

// A change ends in a redirect to the same page, which should not jump to its top.
addEventListener("submit", (event) => {
  if (event.target.method === "post") sessionStorage.scroll = scrollY;
});
if (sessionStorage.scroll) scrollTo(0, Number(sessionStorage.scroll));
sessionStorage.removeItem("scroll");

// At phone width the menu is one row that scrolls.
function centreMenu() {
  const current = document.querySelector('header [aria-current="page"]');
  if (current) current.parentElement.scrollLeft = current.offsetLeft - (innerWidth - current.offsetWidth) / 2;
}

const runningJobs = (page) => page.querySelectorAll("[data-running]").length;

// The page is renewed once a job has ended, unless the user has begun to type. A reload would cancel a link
// that the user has just followed.
async function renew() {
  const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  const isTyping = [...document.querySelectorAll("input")].some((input) => input.value !== input.defaultValue);
  if (runningJobs(page) < runningJobs(document) && !isTyping) {
    document.body.replaceChildren(...page.body.childNodes);
    centreMenu();
  }
  waitForJobs();
}

function waitForJobs() {
  if (runningJobs(document)) setTimeout(renew, POLL_MILLISECONDS);
}

centreMenu();
waitForJobs();
