// After Back, a browser may show the form as it was left, above the list that another filter gave.
addEventListener("pageshow", (event) => event.persisted && [...document.forms].forEach((form) => form.reset()));

// Only the parts marked as live are replaced, so typed text and the keyboard's focus stay.
async function refresh() {
  const unreachable = document.getElementById("unreachable");
  try {
    const reply = await fetch(location.href, { signal: AbortSignal.timeout(30_000) });
    if (!reply.ok) throw new Error(reply.statusText);
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    for (const part of document.querySelectorAll("[data-live]")) {
      const next = fresh.getElementById(part.id);
      if (part.isEqualNode(next)) continue;
      const focused = part.contains(document.activeElement) && document.activeElement.href;
      part.replaceChildren(...next.childNodes);
      [...part.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
    }
    unreachable.hidden = true;
  } catch {
    unreachable.hidden = false;
  }
}
if (document.getElementById("unreachable")) setInterval(refresh, 60_000);
