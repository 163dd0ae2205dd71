"""Links that do something when they are followed. adprune never requests, keeps or recommends one.

A word counts only as a whole path segment, query key or link text, so an article about logging out is safe.
"""

import re
from functools import lru_cache
from urllib.parse import unquote

# All matched against a word in lower case with its separators removed.
_ALWAYS = re.compile(
    r"(user|do|account|customer|specialuser|wp|sso|saml|ajax)?(log|sign)(me)?(out|off)(user|now|all)?"
    r"|endsession|abmelden|ausloggen|deconnexion|cerrarsesion|uitloggen"
    r"|(email|list|newsletter|oneclick)?(unsubscribe|unsub|optout)(me|all|email|confirm)?"
    r"|(add|remove|delete|move)(item|product)?(to|from)(my)?"
    r"(cart|basket|bag|trolley|wishlist|compare|favou?rites?|watchlist)"
    r"|(cart|basket|wishlist)(add|remove|update|clear)|(empty|clear)(cart|basket)|removeitem"
    r"|(verify|confirm|activate|validate)(my|your)?(email|account|address|subscription|order|user|signup)"
    r"|(email|account)(verify|verification|confirm|confirmation|activation)"
    r"|(delete|close|cancel|deactivate)(my)?(account|order|subscription|booking|post|comment)"
    r"|(reset|set)password|passwordreset|magic(link|login)|autologin|acceptinvit(e|ation)"
    r"|mark(all)?(as)?read|upvote|downvote|unfollow|unwatch"
)
# Also the names of sections and stories, so these need something to act on: an id, a token or a query.
_WITH_AN_OBJECT = re.compile(
    r"add|remove|delete|destroy|trash|purge|cancel|vote|like|unlike|flag|hide|follow|favou?rite|fave|approve"
    r"|reject|accept|decline|confirm|verify|activate|deactivate|revoke|redeem|reset|rsvp|rollback|invite"
)
_SECRET_KEY = re.compile(
    r"(access|auth|id|login|reset|verify|verification|confirm|confirmation|invite|invitation|email|csrf|xsrf"
    r"|security|authenticity|magic|session|unlock|onetime|resetpassword|user|oauth)?token"
    r"|(wp)?nonce|csrf|xsrf|otp|sesskey|formkey|auth|password|passwd|oobcode|samlresponse"
    r"|(activation|confirmation|verification|reset|login|invite|auth)(code|key)"
)
_COMMAND_KEYS = frozenset(("action", "act", "do", "op", "cmd", "task", "mode", "method", "route", "a"))
_HARMLESS_KEY = re.compile(r"utm.*|page|p|ref|source|src|lang|hl|sort|from|fbclid|gclid")
_SHELVES = frozenset(("wiki", "tag", "tags", "topic", "topics", "category", "dictionary", "docs", "search"))
_BASKETS = frozenset(("cart", "basket", "bag", "wishlist", "checkout"))
_BASKET_VERBS = frozenset(("add", "remove", "delete", "update", "change", "clear", "empty"))
_TOKEN = re.compile(r"(?=.*\d)(?!(?:[a-z]+[-_]){2})[\w.=~-]{16,}|\d{1,3}|\d{5,}")
_EXTENSION = re.compile(r"\.(php\d?|aspx?|ashx|jsp|cgi|pl|do|action|html?|cfm|json|js)$|;.*")
_SEPARATORS = re.compile(r"[\W_]+")
_TEXT = re.compile(
    r"delete|remove|cancel|reject|approve|markasspam|sedéconnecter|déconnexion|cerrarsesión|sair|esci|выйти"
    r"|ログアウト|退出登录|indenwarenkorb|ajouteraupanier|añadiralcarrito|abbestellen|sedésabonner"
    r"|(clickhereto)?unsubscribe(here|now)?"
)
# Nearly every link fails this one scan, which spares it the work of being taken apart.
_WORTH_A_LOOK = re.compile(
    r"out|off|sess|melden|loggen|connexion|sesion|unsub|add|move|cart|basket|bag|wishlist|verif|confirm|activat"
    r"|validat|delete|close|cancel|passw|magic|autolog|accept|mark|vote|follow|unwatch|destroy|trash|purge|like"
    r"|flag|hide|fav|approve|reject|decline|revoke|redeem|reset|rsvp|rollback|invit|token|nonce|srf|otp|key|auth"
    r"|code|saml|%"
)
_LONGEST_COMMAND = 40


def acts(url: str, text: str = "") -> bool:
    """Whether following this link, whose words are `text`, would change something or spend a secret.

    >>> acts("https://shop.example/cart/add?id=1"), acts("https://news.example/how-to-log-out-of-anything")
    (True, False)
    """
    if text and len(text) <= _LONGEST_COMMAND and _says_so(text):
        return True
    authority, _, rest = url.partition("://")[2].partition("#")[0].lower().partition("/")
    if "@" in authority or authority.startswith(("logout.", "unsubscribe.")):
        return True
    if not _WORTH_A_LOOK.search(rest):
        return False
    path, _, query = rest.partition("?")
    fields = [(_word(key), value) for key, _, value in (field.partition("=") for field in query.split("&") if field)]
    has_object = any(not _HARMLESS_KEY.fullmatch(key) for key, _ in fields)
    return _path_acts(path, has_object) or any(_field_acts(key, value) for key, value in fields)


@lru_cache(maxsize=4096)
def _says_so(text: str) -> bool:
    word = _SEPARATORS.sub("", text.lower())
    return bool(_ALWAYS.fullmatch(word) or _TEXT.fullmatch(word))


@lru_cache(maxsize=4096)
def _word(part: str) -> str:
    return _SEPARATORS.sub("", _EXTENSION.sub("", unquote(part)))


def _path_acts(path: str, has_object: bool) -> bool:
    parts = [part for part in path.split("/") if part]
    before = ""
    for index, part in enumerate(parts):
        word = _word(part) if len(part) <= _LONGEST_COMMAND else ""
        if before in _BASKETS and word in _BASKET_VERBS:
            return True
        if before not in _SHELVES or word.startswith("special"):
            if _ALWAYS.fullmatch(word):
                return True
            if _WITH_AN_OBJECT.fullmatch(word):
                after = parts[index + 1 :]
                if any(map(_TOKEN.fullmatch, after[-1:] if after else parts[index - 1 : index])):
                    return True
                if has_object and not after:
                    return True
        before = word
    return False


def _field_acts(key: str, value: str) -> bool:
    if _ALWAYS.fullmatch(key) or (value and (_SECRET_KEY.fullmatch(key) or key in ("delete", "remove", "vote"))):
        return True
    return key in _COMMAND_KEYS and _path_acts(unquote(value).replace(".", "/"), has_object=True)
