// Keeps a page up to date, and sends an upload without leaving it. All works without this too.

(function live() {
  const EVERY_MS = 2500;
  const MAX_FAILURES = 3;
  const stale = document.getElementById("stale");
  const regions = (root) => [...root.querySelectorAll("[data-live]")];
  // As the site sent each region. The reader may have sorted or unfolded it since.
  const served = new Map(regions(document).map((region) => [region.id, region.innerHTML]));
  let failures = 0;
  let latestRequest = 0;

  function replaceRegion(region, fresh) {
    const unfolded = new Map([...region.querySelectorAll("details[id]")].map((d) => [d.id, d.open]));
    const sorted = region.querySelector("th[aria-sort]");
    const scrolling = () => [...region.querySelectorAll(".scroll, .forfeits, pre")];
    const scrolled = scrolling().map((box) => [box.scrollLeft, box.scrollTop]);
    const focusable = () => [...region.querySelectorAll("a, button, input, summary, [tabindex]")];
    const focused = focusable().indexOf(document.activeElement);
    const link = document.activeElement?.href;

    region.replaceChildren(...fresh.childNodes);
    for (const each of region.querySelectorAll("details[id]")) each.open = unfolded.get(each.id) ?? each.open;
    const header = sorted && region.querySelector(".sortable")?.rows[0].cells[sorted.cellIndex];
    if (header) sortBy(header, sorted.getAttribute("aria-sort"));
    scrolling().forEach((box, n) => box.scrollTo(...(scrolled[n] ?? [0, 0])));
    if (focused >= 0) (focusable().find((each) => link && each.href === link) ?? focusable()[focused])?.focus({ preventScroll: true });
  }

  async function refresh() {
    const requestId = ++latestRequest;
    const response = await fetch(location.pathname + location.search).catch(() => null);
    const text = await response?.text().catch(() => null);
    if (requestId !== latestRequest) return;
    failures = response?.ok && text ? 0 : failures + 1;
    const gone = { 403: "You are signed out. Open your link again.", 404: "This page is no longer there." }[response?.status];
    stale.textContent = gone ?? "The site does not answer, so this page may be out of date. It keeps trying.";
    stale.hidden = !gone && failures < MAX_FAILURES;
    if (failures) return;
    const page = new DOMParser().parseFromString(text, "text/html");
    // Tabs share a cookie. Another person's forms and results must never enter this person's page.
    const [shown, current] = [document.body.dataset, page.body.dataset];
    if (shown.person !== current.person) {
      stale.textContent = `This page is for ${shown.name}, but this browser is now signed in as ${current.name}. Open your own link again.`;
      stale.hidden = false;
      return;
    }
    for (const fresh of regions(page)) {
      const region = document.getElementById(fresh.id);
      const selection = getSelection();
      const beingCopied = region && !selection.isCollapsed && region.contains(selection.anchorNode);
      if (!region || beingCopied || served.get(fresh.id) === fresh.innerHTML) continue;
      served.set(fresh.id, fresh.innerHTML);
      replaceRegion(region, fresh);
    }
  }

  async function poll() {
    if (!document.hidden) await refresh();
    setTimeout(poll, EVERY_MS);
  }
  if (document.querySelector("main [data-live]")) setTimeout(poll, EVERY_MS);

  addEventListener("submit", (event) => {
    const form = event.target;
    if (form.id !== "upload") return;
    event.preventDefault();
    const button = form.querySelector("button");
    const showMessage = (text, className = "") => Object.assign(form.elements.answer, { value: text, className });
    const size = [...form.elements.files.files].reduce((sum, file) => sum + file.size, 0);
    if (size > Number(form.dataset.bytes)) return showMessage(form.dataset.tooLarge, "caution");

    // Unlike fetch, this tells how much has been sent.
    const request = new XMLHttpRequest();
    request.open("POST", form.action);
    request.setRequestHeader("Accept", "application/json");
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => showMessage(`Sending: ${Math.round((100 * loaded) / total)}%`);
    request.onloadend = () => {
      button.disabled = false;
      if (request.status === 201) {
        form.reset();
        showMessage(`Stored as upload ${request.response.number}, at ${request.response.at}.`, "muted");
      } else {
        const unknown = request.status
          ? `The upload was not taken (HTTP ${request.status}). Tell the organiser if this goes on.`
          : "The upload did not get through. Choose the file again, check your connection, and try once more.";
        showMessage(request.response?.error ?? unknown, "caution");
      }
      refresh();
    };
    button.disabled = true;
    request.send(new FormData(form));
  });
})();
