"""Six believable sites for `MockWeb`, each serving ads in its own way, with innocent redirects mixed in.

Nothing that is served says which URLs are ads. Only `MockSites.ads_on` does.
"""

from dataclasses import replace
from urllib.parse import urlsplit

from training_jobs.mock_sites import ads, stories
from training_jobs.mock_sites.ads import Ad
from training_jobs.mock_sites.site import MockSite
from training_jobs.mock_sites.third_parties import FILTER_LIST, THIRD_PARTIES

__all__ = ["Ad", "MockSite", "MockSites"]

_SERIF = "Georgia,'Liberation Serif',serif"
_SANS = "system-ui,Helvetica,Arial,sans-serif"
_SITES = (
    MockSite("The Harbour Gazette", "gazette.example", stories.TOWN, ads.ByPath(), 210, _SERIF),
    MockSite(
        "Circuit Notes",
        "circuitnotes.example",
        stories.COMPUTING,
        ads.ByQuery(),
        170,
        _SANS,
        story_path="/index.php?do=story&id={number}",
        picture_folder="/media",
    ),
    MockSite("Field and Orbit", "fieldorbit.example", stories.SCIENCE, ads.ByRefresh(), 255, _SERIF),
    MockSite("The Copper Pot", "copperpot.example", stories.COOKING, ads.Sponsored(), 18, _SERIF),
    MockSite("Far Trails", "fartrails.example", stories.TRAVEL, ads.Framed(), 135, _SANS, "/p/{number}"),
    MockSite("Touchline", "touchline.example", stories.SPORT, ads.Scripted(), 350, _SANS),
)


class MockSites:
    filter_list = FILTER_LIST

    def __init__(self, count: int = len(_SITES)) -> None:
        """Past six, the sites repeat under numbered host names."""
        self.sites = []
        for number in range(count):
            copy, index = divmod(number, len(_SITES))
            host = _SITES[index].host
            self.sites.append(replace(_SITES[index], host=host.replace(".", f"{copy}.") if copy else host))
        self._by_host = {site.host: site for site in self.sites}
        self.hosts = THIRD_PARTIES | {site.host: site.respond for site in self.sites}

    def ads_on(self, page_url: str) -> list[Ad]:
        """The ground truth. Every other URL on the page is innocent."""
        host = urlsplit(page_url).netloc
        page = self._by_host[host].page(page_url.partition(host)[2])
        return page[1] if page else []

    def next_day(self) -> None:
        """Each section gains two stories, the ads rotate, and a line of `/notices` changes."""
        for site in self.sites:
            site.next_day()
