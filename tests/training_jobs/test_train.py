import subprocess
import threading
from itertools import count

import pytest

from heuristics.hops import Response
from heuristics.page_items import parse_page
from heuristics.probes import MAX_PROBES_PER_SITE, PROBES_PER_SUBTREE
from learner.urls import parse_url
from proxy.verdict import Judge
from storage.labels import read_labels
from storage.models import model_stamp
from storage.reports import MAX_ENTRIES, MAX_REPORTS, Report, latest_report, recent_reports, save_report
from tests.install import COMMAND
from training_jobs.mock_sites import MockSites
from training_jobs.mock_sites.pictures import ADVERTISERS
from training_jobs.mock_web import Reply, redirect
from training_jobs.nightly import nightly
from training_jobs.train import train
from webwatcher.addresses import no_ads
from webwatcher.watches import add_watch

GAZETTE = "https://gazette.example/"


@pytest.fixture
def world(web):
    world = MockSites()
    web.hosts |= world.hosts
    return world


def trained(install, *sites):
    return train(install.home, install.settings, sites)


def test_pages_never_crawled_lose_their_ads_and_nothing_else(install, web, world):
    trained(install, *(site.url for site in world.sites))
    assert not {advertiser.host for advertiser in ADVERTISERS} & set(web.connects)
    assert not any(request.path.startswith(("/logout", "/recommends")) for request in web.requests)
    world.next_day()
    judge = Judge.load(install.home, install.settings, pytest.fail)
    wrong, ads = [], 0
    for site in world.sites:
        for url in site.pages:
            html, planted = site.page(url.removeprefix(site.url[:-1]))
            for item in parse_page(Response(url, 200, {}, html.encode())).items:
                verdict = judge.on_page(url).decide(parse_url(item.url), item.type)
                is_ad = item.url in {ad.url for ad in planted}
                goes_with_its_link = is_ad and item.link
                ads += is_ad
                if bool(verdict and verdict.ad) != is_ad and not goes_with_its_link:
                    wrong.append(item.url)
    assert ads > 1000
    assert wrong == []


def test_the_summary_and_the_report(install, web, world):
    done = install.run("train", "gazette.example", "dead.example")
    for expected in ("12 pages of 1 site", "a link that acts", "gazette.example/adserver", "Model 1"):
        assert expected in done.stdout
    assert "dead.example" in done.stderr
    assert list(latest_report(install.home).failures) == ["https://dead.example/"]


def test_probes_are_few_and_remembered(install, web, world):
    for _ in range(2):
        trained(install, GAZETTE)
        world.next_day()
        assert sum("/adserver/" in request.path for request in web.requests) == PROBES_PER_SUBTREE


def test_lists_teach_the_tree(install, web, world, tmp_path):
    (tmp_path / "list.txt").write_text("/static/site.js\n||brightreach.example^")
    install.configure(lists=[str(tmp_path / "list.txt")])
    trained(install, "fieldorbit.example")
    assert not any("brightreach" in host for host in web.connects)
    install.configure(lists=[])
    judge = Judge.load(install.home, install.settings, pytest.fail)
    assert judge.is_ad("https://go.brightreach.example/k/1", "https://fieldorbit.example/")


def test_a_crawler_trap_ends(install, web):
    numbers = count()

    def trap(request):
        words = ("".join(chr(97 + int(digit)) for digit in str(next(numbers))) for _ in range(300))
        return Reply("".join(f'<a href="/{word}/x/">Next</a>' for word in words))

    web.hosts["trap.example"] = trap
    assert trained(install, "trap.example").pages == 12
    assert len(web.requests) <= 1 + 12 + MAX_PROBES_PER_SITE


def test_a_site_that_moved_is_crawled_where_it_is(install, web, world):
    web.hosts["old.example"] = lambda request: redirect(GAZETTE, 301)
    assert list(trained(install, "old.example").ad_subtrees) == ["gazette.example"]


def test_a_wall_before_the_front_page_teaches_nothing(install, web):
    web.hosts["news.example"] = lambda request: redirect("https://cmp.example/consent")
    web.hosts["cmp.example"] = lambda request: Reply('<a href="/yes">Agree</a>')
    done = install.run("train", "news.example", check=False)
    assert (done.returncode, "wall" in done.stderr) == (1, True)
    assert list(read_labels(install.home)) == []


def test_two_runs_cannot_collide_and_a_killed_run_leaves_the_model(install, web, world):
    trained(install, GAZETTE)
    before = model_stamp(install.home)
    asked, release = threading.Event(), threading.Event()
    web.hosts["slow.example"] = lambda request: (asked.set(), release.wait(60), Reply())[-1]
    with subprocess.Popen([COMMAND, "train", "slow.example"], env=install.environment) as first:
        assert asked.wait(60)
        second = install.run("train", GAZETTE, check=False)
        first.kill()
    release.set()
    assert (second.returncode, "under way" in second.stderr) == (1, True)
    assert model_stamp(install.home) == before
    assert trained(install, GAZETTE).version


def test_the_site_list(install):
    assert "adprune sites add" in install.run("sites", "list").stderr
    install.run("sites", "add", "Example.com", "https://www.example.com/", "http://other.example/news")
    install.run("sites", "add", "example.com")
    assert [site["url"] for site in install.json("sites", "list")] == [
        "https://example.com/",
        "http://other.example/news",
    ]
    install.run("sites", "remove", "other.example/news/")
    assert install.settings.sites == ("https://example.com/",)
    assert "not on the list" in install.run("sites", "remove", "other.example", check=False).stderr
    assert "not a web address" in install.run("sites", "add", "ftp://x.example", check=False).stderr


def test_nightly_goes_on_past_each_failure(install, web, world):
    install.configure(sites=["gazette.example", "not a site"], lists=["https://lists.example/a.txt"])
    install.run("watch", "add", f"{GAZETTE}notices")
    world.next_day()
    (report,) = install.json("nightly")
    assert set(report["failures"]) == {"not a site", "https://lists.example/a.txt"}
    assert (report["pages"], report["version"]) == (12, 1)
    assert "1 changed" in report["notes"][0]
    assert install.json("daily")


def test_nightly_goes_on_past_damaged_stores(install, world):
    install.configure(sites=["gazette.example"])
    add_watch(install.home, f"{GAZETTE}notices")
    for name in ("crawl", "labels", "reports"):
        (install.home.data / f"{name}.sqlite").write_text("not a database" * 100)
    report, was_in_vain = nightly(install.home, install.settings, lambda: no_ads)
    assert (set(report.failures), was_in_vain) == ({"lists", "training"}, False)
    assert "0 could not be read" in report.notes[0]
    assert trained(install, GAZETTE).version


def test_nightly_fails_only_when_nothing_could_be_done(install):
    assert "adprune sites add" in install.run("nightly").stderr
    install.configure(sites=["dead.example"])
    assert install.run("nightly", check=False).returncode == 1


def test_reports_are_bounded(install):
    for number in range(MAX_REPORTS + 2):
        save_report(install.home, Report("train", number, failures={str(n): "" for n in range(2 * MAX_ENTRIES)}))
    reports = recent_reports(install.home, 1000)
    assert (len(reports), reports[0].time, len(reports[0].failures)) == (
        MAX_REPORTS,
        MAX_REPORTS + 1,
        MAX_ENTRIES,
    )


def test_paid_links_to_a_shop_do_not_condemn_the_shop_elsewhere(install, web):
    links = "".join(
        f'<p>Try <a rel=sponsored href="https://{target}{n}">this</a>, or read <a href="/story-{n}">a story</a>.'
        for target in ("shop.example/dp/B0", "network.example/click/")
        for n in range(6)
    )
    web.hosts |= {f"site{n}.example": lambda request: Reply(links) for n in range(4)}
    install.run("train", *web.hosts)

    def is_ad(url, page):
        return install.json("check", url, "--page", page)[0]["ad"]

    assert is_ad("shop.example/dp/B099", "site0.example")
    assert not is_ad("shop.example/dp/B099", "search.example")
    assert is_ad("network.example/click/99", "search.example")
