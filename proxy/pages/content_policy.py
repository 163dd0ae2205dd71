"""Content-Security-Policy: admitting the bar and nothing else, and finding out whether a style may be added."""

import base64
import hashlib
import re
from collections.abc import Iterable
from functools import lru_cache

from learner.urls import INTERNAL_HOST
from proxy.bar.stub import STUB_SCRIPT


def hash_source(code: str) -> str:
    """How a policy names one inline script or style."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"


_STUB_HASH = hash_source(STUB_SCRIPT)
_BAR_ORIGIN = f"https://{INTERNAL_HOST}"

# Each kind of content obeys the first of these directives that the policy has.
_SCRIPT = ("script-src-elem", "script-src", "default-src")
_STYLE = ("style-src-elem", "style-src", "default-src")
_FRAME = ("frame-src", "child-src", "default-src")
_NONCE = re.compile(r"'nonce-([\w+/=-]+)'", re.ASCII)

type _Directives = dict[str, list[str]]


def _parse(policy: str) -> _Directives:
    directives: _Directives = {}
    for words in map(str.split, policy.split(";")):
        if words:
            directives.setdefault(words[0].lower(), words[1:])
    return directives


def _governing(directives: _Directives, kind: tuple[str, ...]) -> str | None:
    return next((name for name in kind if name in directives), None)


def _allows_inline(sources: list[str], is_script: bool) -> bool:
    lowered = [source.lower() for source in sources]
    return (
        "'unsafe-inline'" in lowered
        and not (is_script and "'strict-dynamic'" in lowered)
        and not any(source.startswith(("'nonce-", "'sha256-", "'sha384-", "'sha512-")) for source in lowered)
    )


def _with_bar(policy: str) -> str | None:
    directives = _parse(policy)
    if "sandbox" in directives:
        return None
    changed: _Directives = {}
    # Where inline scripts are allowed already, a hash would stop the page's own.
    if (name := _governing(directives, _SCRIPT)) and not _allows_inline(directives[name], is_script=True):
        changed["script-src" if name == "default-src" else name] = [*directives[name], _STUB_HASH]
    if (name := _governing(directives, _FRAME)) and {"*", "https:", _BAR_ORIGIN}.isdisjoint(directives[name]):
        changed["frame-src"] = [*directives[name], _BAR_ORIGIN]
    if not changed:
        return policy
    for name, sources in changed.items():
        directives[name] = [source for source in sources if source.lower() != "'none'"]
    return "; ".join(" ".join([name, *sources]) for name, sources in directives.items())


@lru_cache(maxsize=64)
def admit_bar(header: str) -> str | None:
    """The header with the bar's stub and frame allowed, or None where the bar must stay out."""
    policies = [_with_bar(policy) for policy in header.split(",")]
    return None if None in policies else ",".join(map(str, policies))


def style_tag(headers: Iterable[str]) -> str | None:
    """The start tag of a style that every policy accepts as it stands, or None."""
    nonces: set[str] | None = None
    for directives in (_parse(policy) for header in headers for policy in header.split(",")):
        if (name := _governing(directives, _STYLE)) and not _allows_inline(directives[name], is_script=False):
            accepted = {found[1] for found in map(_NONCE.fullmatch, directives[name]) if found}
            nonces = accepted if nonces is None else nonces & accepted
    if nonces is None:
        return "<style>"
    return f'<style nonce="{min(nonces)}">' if nonces else None
