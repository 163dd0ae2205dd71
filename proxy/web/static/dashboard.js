const POLL_MILLISECONDS = 2000;

// A change ends in a redirect to the same page, which should not jump to its top.
addEventListener("submit", (event) => {
  if (event.target.method === "post") sessionStorage.scroll = scrollY;
});
if (sessionStorage.scroll) scrollTo(0, Number(sessionStorage.scroll));
sessionStorage.removeItem("scroll");

// At phone width the menu is one row that scrolls.
const current = document.querySelector('header [aria-current="page"]');
if (current) current.parentElement.scrollLeft = current.offsetLeft - (innerWidth - current.offsetWidth) / 2;

// While a job runs, the page is renewed once it has ended, unless the user has begun to type.
async function waitForJobs(running) {
  const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  const isTyping = [...document.querySelectorAll("input")].some((input) => input.value !== input.defaultValue);
  if (page.querySelectorAll("[data-running]").length < running && !isTyping) location.reload();
  else setTimeout(waitForJobs, POLL_MILLISECONDS, running);
}
const running = document.querySelectorAll("[data-running]").length;
if (running) setTimeout(waitForJobs, POLL_MILLISECONDS, running);
