"""The saved pages, through a running proxy."""

import gzip
import re

from learner.urls import parse_url
from tests.install import needs_data
from tests.real_pages import real_pages
from tests.running_proxy import NAVIGATION, RunningProxy
from training_jobs.mock_web import Reply

WELL_KNOWN = re.compile(
    rb"<script[^>]* src=[\"']?(?:https?:)?//[\w.-]*"
    rb"(?:googlesyndication\.com|doubleclick\.net|amazon-adsystem\.com|outbrain\.com|taboola\.com|adnxs\.com)"
)
NOT_MARKUP = re.compile(rb"<!--.*?-->|(<script[^>]*>).*?</script|<textarea.*?</textarea|srcdoc=\"[^\"]*", re.DOTALL)


def through_the_proxy(install, web):
    """Each page as it was saved and as it arrived."""
    with RunningProxy(install) as proxy:
        client = proxy.client()
        for number, (url, packed) in enumerate(real_pages()):
            web.hosts["pages.example"] = lambda request, packed=packed: Reply(
                packed, headers={"Content-Encoding": "gzip"}, content_type="text/html"
            )
            address = f"https://pages.example/{number}{parse_url(url).pathname}"
            response = client.get(address, headers=NAVIGATION)
            assert "content-encoding" not in response.headers, "it went through the rewriter"
            yield gzip.decompress(packed), response.content


@needs_data
def test_with_no_evidence_every_page_is_identical(install, web):
    install.configure(bar=False)
    assert [saved == arrived for saved, arrived in through_the_proxy(install, web)] == [True] * 423


@needs_data
def test_the_starter_evidence_removes_well_known_ad_scripts(install, web):
    install.configure(bar=False, starter=True)
    before = after = 0
    for saved, arrived in through_the_proxy(install, web):
        before += len(WELL_KNOWN.findall(NOT_MARKUP.sub(rb"\1", saved)))
        after += len(WELL_KNOWN.findall(NOT_MARKUP.sub(rb"\1", arrived)))
    assert before > 200
    assert after == 0
