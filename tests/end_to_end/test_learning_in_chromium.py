"""The main job: train on mock sites, then browse pages that the crawler never saw."""

from tests.browser import chromium
from tests.running_proxy import RunningProxy, eventually, subrequest
from training_jobs.mock_sites import MockSites

SHOWN_LINKS = "[...document.links].filter(link => link.checkVisibility()).map(link => link.href)"


def visit(tab, web, url):
    """The links that the reader sees, in every frame, and what the page loaded."""
    web.requests.clear()
    tab.goto(url)
    tab.wait_for_timeout(100)  # for ads that scripts add
    shown = {link for frame in tab.frames if frame.url.startswith("https") for link in frame.evaluate(SHOWN_LINKS)}
    return shown | {request.url for request in web.requests if "favicon" not in request.url}


def test_unseen_pages_lose_their_ads_and_nothing_else(install, web, tmp_path):
    world = MockSites()
    web.hosts |= world.hosts
    install.configure(bar=False)
    with RunningProxy(install) as proxy, chromium(proxy.url, proxy.ca_file, tmp_path) as browser:
        install.run("train", *(site.url for site in world.sites))
        crawled = {request.url for request in web.requests}
        world.next_day()
        unseen = [url for site in world.sites for url in [url for url in site.pages if url not in crawled][:3]]
        first_ad = world.ads_on(unseen[0])[0]
        eventually(lambda: proxy.get(first_ad.url, subrequest("image", unseen[0])).status_code == 403, seconds=3)

        filtered = browser.new_context().new_page()
        after = {url: visit(filtered, web, url) for url in unseen}
        install.run("pause")
        eventually(lambda: proxy.get(first_ad.url, subrequest("image", unseen[0])).status_code != 403, seconds=3)
        unfiltered = browser.new_context().new_page()
        before = {url: visit(unfiltered, web, url) for url in unseen}

    ads = {url: {ad.url for ad in world.ads_on(url)} & before[url] for url in unseen}
    assert all(ads.values())
    missed = [ad for url in unseen for ad in ads[url] & after[url]]
    total = sum(map(len, ads.values()))
    print(f"{total - len(missed)} of {total} ads gone from {len(unseen)} pages")
    assert len(missed) <= 0.05 * total, missed
    assert [lost for url in unseen for lost in before[url] - ads[url] - after[url]] == []
