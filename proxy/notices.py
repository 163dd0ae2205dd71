"""The short pages that the proxy shows in place of a site's own."""

from html import escape

HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src 'self'; "
    "script-src 'unsafe-inline'; frame-ancestors 'none'",
    # Keeps the page that opened this tab from reading it.
    "Cross-Origin-Opener-Policy": "same-origin",
}
EMPTY_FRAME = b"<!doctype html>"

_STYLE = """
:root{color-scheme:light dark}body{font:17px/1.5 system-ui,sans-serif;max-width:36em;margin:12vh auto;padding:0 1.2em}
h1{font-size:1.5em;line-height:1.2}p{overflow-wrap:anywhere}small{opacity:.7}code{font-size:.85em}
.go{display:inline-block;padding:.5em 1.1em;border-radius:.5em;background:#1f6f54;color:#fff;text-decoration:none}
"""


def _page(title: str, body: str) -> bytes:
    return (
        '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style><small>adprune</small><h1>{escape(title)}</h1>{body}"
    ).encode(errors="replace")


def blocked_page(url: str, reason: str, onward: str) -> bytes:
    return _page(
        "This address looks like an ad",
        f"<p><code>{escape(url[:300])}</code><p>{escape(reason)}"
        f'<p><a class="go" href="{escape(onward)}">Continue anyway</a>',
    )


def failure_page(title: str, detail: str) -> bytes:
    return _page(title, f"<p>{escape(detail)}")


def opening_page(probe: str) -> bytes:
    """Loads `probe` and then itself again, but only as a tab of its own: it refuses to be framed."""
    return _page("Opening a page on your network", f'<img alt="" src="{probe}" onerror="location.reload()">')
