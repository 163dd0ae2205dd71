// Runs in the visited page, which can read and change all of it, so it holds nothing private. It opens the
// bar's frame, keeps it clear of the page's controls, and draws the eyes of a tour.
// Pages get this file without its indentation and whole-line comments.
document.currentScript.remove();
if (top === window && window.toolbar?.visible !== false) {
  const BAR = "https://adprune.internal", WIDTH = 840, HEIGHT = 44, EDGE = 22, MAX_RETURNS = 5;
  const EYES = "data-adprune-eyes";
  const CONTROLS = "a[href],button,input,select,textarea,summary,iframe,video[controls],[contenteditable]," +
    "[onclick],[role=button],[role=link],[role=tab],[role=menuitem],[role=slider]";
  const address = (url) => url.split("#")[0];
  const served = address(performance.getEntriesByType("navigation")[0]?.name || location.href);
  const host = document.createElement("adprune-bar"), root = host.attachShadow({mode: "closed"});
  let frame, port, page, size, isWanted, isLoaded, timer, lastSeen, returns = 0, eyes = [], eyeSheet;

  // A constructed sheet needs no leave from style-src, and the page's rules do not reach into a shadow tree.
  const addSheet = (tree, css) => {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(css);
    return tree.adoptedStyleSheets.push(sheet);
  };
  addSheet(root, `:host{all:initial!important;display:contents!important}
    :host::before,:host::after{content:none!important}
    iframe{all:initial;position:fixed;right:6px;bottom:0;color-scheme:light dark;visibility:hidden}
    @media print{iframe{display:none}}`);

  const openFrame = () => {
    frame?.remove();
    page = address(location.href);
    size = port = null;
    showEyes([]);
    // A new element each time: setting src again would add a step to the Back button.
    const opened = frame = document.createElement("iframe");
    opened.title = "adprune bar";
    opened.popover = "manual";
    // The browser's own Referer vouches for the page's origin, whatever policy the page has.
    opened.referrerPolicy = "origin";
    opened.src = BAR + "/bar/frame?" + new URLSearchParams({page, served, title: document.title.slice(0, 300)});
    opened.onload = () => {
      // A channel of its own keeps the bar's messages out of the page's listeners.
      const channel = new MessageChannel();
      port = channel.port1;
      port.onmessage = ({data}) => opened === frame && hear(data);
      opened.contentWindow.postMessage("", BAR, [channel.port2]);
    };
    root.append(opened);
    // In the top layer, the page's transforms and stacking order do not apply.
    opened.showPopover();
  };

  const hear = (message) => {
    if (message.eyes) return showEyes(message.eyes);
    if (message.leave) return frame.blur(), window.focus();
    size = message.size;
    isWanted = message.hasFocus;
    update();
  };

  const showEyes = (wanted) => {
    if (!wanted.length && !eyes.length) return;
    eyes = wanted;
    eyeSheet ||= addSheet(document, `@media screen{
      [${EYES}]{--eye:14px;box-shadow:0 0 0 4px #2fa67340,inset 0 0 0 999px #2fa67340!important}
      [${EYES}^="2"]{--eye:19px}[${EYES}^="3"]{--eye:25px}
      [${EYES}$=before]::before,[${EYES}$=after]::after{all:initial;content:"";content:""/"(suggested) ";
      display:inline-block;flex:none;vertical-align:middle;margin:-6px 4px -4px 1px;
      height:var(--eye);width:calc(var(--eye)*1.6);forced-color-adjust:none;
      background:radial-gradient(circle at 62% 58%,#111 24%,#0000 29%) 0/50% 100%,
      radial-gradient(closest-side,#fff 74%,#14523a 80% 93%,#0000) 0/50% 100%}}`);
    for (const link of document.querySelectorAll(`[${EYES}]`)) link.removeAttribute(EYES);
    for (const [url, level] of eyes) {
      // Of the links to one page, the headline and not its picture.
      const [link] = [...document.links].filter((link) => link.href === url && link.offsetWidth)
        .sort((a, b) => b.innerText.length - a.innerText.length);
      link?.setAttribute(EYES, level + (getComputedStyle(link, "::before").content === "none" ? "before" : "after"));
    }
  };

  const elementAt = (x, y) => {
    let element = document.elementsFromPoint(x, y).find((found) => found !== host), inner;
    while ((inner = element?.shadowRoot?.elementFromPoint(x, y)) && inner !== element) element = inner;
    return element;
  };

  const scrollsOn = (node) => node.scrollHeight - node.clientHeight - node.scrollTop > HEIGHT;

  // What the bar would hide for good at this point. Whatever scrolling brings out from under it does not count.
  const obstacleAt = (x, y) => {
    const element = elementAt(x, y);
    if (!element) return;
    // Drawn here but laid out elsewhere: a banner in a closed shadow tree.
    if (!element.offsetHeight && !element.textContent.trim() && element.namespaceURI === host.namespaceURI) {
      return {kind: "banner", top: y - 8};
    }
    let isFree, isPinned;
    for (let node = element; node; node = node.assignedSlot || node.parentElement || node.getRootNode().host) {
      const style = getComputedStyle(node), box = node.getBoundingClientRect();
      isFree ||= !isPinned && /auto|scroll/.test(style.overflowY) && scrollsOn(node);
      const isSticky = style.position === "sticky";
      if (style.position === "fixed" || (isSticky && style.bottom !== "auto")) {
        if (box.height < innerHeight * 0.6) return {kind: "banner", top: box.height ? box.top : y - 8};
        isPinned = true;
      }
      isPinned ||= isSticky && Math.abs(box.top - parseFloat(style.top)) < 1;
    }
    if (isFree || (!isPinned && scrollsOn(document.scrollingElement || document.body))) return;
    const control = element.closest(CONTROLS);
    if (control) return {kind: "control", top: Math.min(y, control.getBoundingClientRect().top)};
    const hasText = [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
    return hasText && {kind: "text"};
  };

  // How far up the right edge a frame of this width must sit, or -1. The bar climbs over banners; the tab
  // also climbs over controls, and is small enough to lie on text.
  const clearance = (width, limit, controls) => {
    const right = innerWidth - 6, left = Math.max(0, innerWidth - EDGE - width), isTab = width === HEIGHT;
    for (let lift = 0; lift < limit;) {
      const bottom = innerHeight - lift, top = bottom - HEIGHT, found = [];
      for (let x = right - EDGE; x > left; x -= 90) found.push(obstacleAt(x, top + 8), obstacleAt(x, bottom - 8));
      for (const box of controls) {
        const x1 = Math.max(left, box.left), x2 = Math.min(right, box.right);
        const y1 = Math.max(top, box.top), y2 = Math.min(bottom, box.bottom);
        if (x2 - x1 > 1 && y2 - y1 > 1) found.push(obstacleAt((x1 + x2) / 2, (y1 + y2) / 2));
      }
      const climbed = found.filter((one) => one?.kind === "banner" || (isTab && one?.kind === "control"));
      if (!climbed.length) return isTab || !found.some(Boolean) ? lift : -1;
      lift = Math.max(lift + 8, ...climbed.map((one) => innerHeight - one.top));
    }
    return -1;
  };

  const place = () => {
    const controls = [...document.querySelectorAll(CONTROLS)].map((control) => control.getBoundingClientRect());
    let lift = size === "tab" ? -1 : clearance(WIDTH, innerHeight * 0.4, controls), isTab = lift < 0;
    if (isTab) lift = clearance(HEIGHT, innerHeight * 0.8, controls);
    // Once the user has asked for the bar, it shows even where it is in the way.
    if (size === "open" || isWanted) {
      isTab = size === "tab";
      lift = Math.max(0, lift);
    }
    const isHidden = lift < 0 || document.fullscreenElement || document.querySelector(":modal");
    frame.style.cssText = `bottom:${lift}px;visibility:${isHidden ? "hidden" : "visible"};
      width:min(${isTab ? HEIGHT : WIDTH}px,100% - 12px);
      height:min(${size === "open" ? 560 : HEIGHT}px,100% - ${lift}px)`;
  };

  // An idle page costs nothing, and a busy one is looked at a few times a second.
  const changes = new MutationObserver(() => updateSoon());
  const updateSoon = () => {
    changes.disconnect();
    timer ||= setTimeout(update, 300);
  };
  const update = () => {
    timer = clearTimeout(timer);
    changes.disconnect();
    if (!isLoaded || document.hidden) return;
    const body = document.body, here = address(location.href), hasMoved = here !== lastSeen;
    lastSeen = here;
    if (hasMoved) returns = 0;
    // The end of the body is the one place where React's hydration tolerates a stranger. A page that keeps
    // throwing the bar out has its way.
    if (!host.isConnected && body && !body.isContentEditable && returns++ < MAX_RETURNS) {
      body.append(host);
      openFrame();
    } else if (host.isConnected) {
      if (page !== here && !hasMoved && size !== "open") openFrame();
      if (size) place();
      showEyes(eyes);
    }
    changes.observe(document, {subtree: true, childList: true, attributes: true});
    // A map changes its address all through a drag, so the bar follows only once that has settled.
    if (hasMoved) updateSoon();
  };

  const listen = (types, handler) => {
    for (const type of types.split(" ")) addEventListener(type, handler, {capture: true, passive: true});
  };
  listen("resize visibilitychange fullscreenchange popstate transitionend animationend load", updateSoon);
  listen("scroll pointerdown", () => {
    isWanted = false;
    updateSoon();
  });
  window.navigation?.addEventListener?.("currententrychange", updateSoon);
  addEventListener("keydown", (event) => {
    const isTyping = event.target.matches?.(":read-write");
    if (size && event.code === "KeyO" && event.altKey && event.shiftKey && !event.ctrlKey && !isTyping) {
      isWanted = true;
      update();
      frame.focus();
    }
  });
  // A late request may be an ad that the proxy refused. The frame then asks the proxy for the count.
  new PerformanceObserver((list) => {
    if (list.getEntries().some((entry) => !entry.name.startsWith(BAR))) port?.postMessage("");
  }).observe({type: "resource"});

  // After the load event, so as not to hold it up. A page that takes this long is not waiting for the bar.
  const start = () => {
    isLoaded = true;
    update();
  };
  addEventListener("load", () => setTimeout(start));
  setTimeout(start, 4000);
}
