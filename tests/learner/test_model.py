import random
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from learner import pruning
from learner.examples import examples_by_site
from learner.growing import Level, grow
from learner.model import Model
from learner.nodes import trails
from learner.rates import DEFAULT_RATES, Role, fit_rates
from learner.steps import MAX_SEGMENTS, MAX_SUBDOMAINS
from learner.training import by_domain
from learner.urls import parse_url
from tests.learner.teaching import NEWS, explained, is_ad, labels, taught

OTHER = "https://other.example/"
STORIES = labels("/story/{}", "ok", 20)
DAY = 86400


@pytest.mark.parametrize(
    ("ad", "ok", "new_ad", "innocent"),
    [
        ("/go/{}", "/story/{}", "/go/new", "/golf"),
        (
            "/index.php?do=ad&id={}",
            "/index.php?do=story&id={}",
            "/index.php?id=77&do=ad",
            "/index.php?do=find",
        ),
        ("/?a={}&view=ad", "/?a={}&view=story", "/?a=77&view=ad", "/"),
        ("/?r={}", "/?page={}", "/?r=77", "/?s=words"),
        ("/promo-{}", "/story-{}", "/promo-77", "/promotion"),
        ("/story/{}/visit", "/story/{}/print", "/story/77/visit", "/story/77"),
        ("https://r.news.example/{}", "/{}", "https://r.news.example/77", "https://shop.news.example/77"),
        (
            "/out?url=https%3A%2F%2Fshop.example%2F{}",
            "/out?url=https%3A%2F%2Fsource{}.example%2F",
            "/out?url=https%3A%2F%2Fshop.example%2F77",
            "/out?url=https%3A%2F%2Flibrary.example%2F",
        ),
    ],
)
def test_a_site_is_learned_however_it_routes(ad, ok, new_ad, innocent):
    model = taught(labels(ad, "ad"), labels(ok, "ok"))
    assert is_ad(model, new_ad)
    assert not is_ad(model, innocent) and not is_ad(model, ok.format(77))


def test_a_verdict_names_its_subtree_evidence_and_probability():
    reason = explained(taught(labels("/go/{}", "ad"), STORIES), "https://www.news.example/go/new").reason
    assert reason == "news.example/go has 5 ad and 0 ok labels on news.example; probability 0.98"


@pytest.mark.parametrize("page", [NEWS, "https://blog.news.example/"])
def test_neither_the_root_nor_depth_makes_an_ad(page):
    heavy = [labels(f"/{name}/{{}}", "ad", page=page) for name in "abcdefghij"]
    heavy += [labels(f"https://{name}.example/{{}}", "ad", page=page) for name in "abcdefghij"]
    model = taught(*heavy)
    for url in (
        "/",
        "/about",
        "/x" * 40,
        "https://stranger.example/",
        "https://stranger.example" + "/x" * 40,
    ):
        assert explained(model, url, page).probability <= 0.01


def test_a_mixed_folder_scores_its_share_of_ads():
    model = taught(labels("/mix/a?{}", "ad", 60), labels("/mix/a?x{}", "ok", 40))
    assert explained(model, "/mix/a?new").probability == pytest.approx(0.6, abs=0.02)


def test_soft_evidence_counts_for_less():
    soft, firm = (taught(labels("/go/{}", "ad", 2, strength=strength)) for strength in (0.1, 1))
    assert not is_ad(soft, "/go/new") and is_ad(firm, "/go/new")


@pytest.mark.parametrize("source", ["redirect", "import"])
def test_a_path_that_stops_serving_ads_recovers(source):
    for days, still_an_ad in ((0, True), (300, False)):
        old = labels("/go?id=a{}", "ad", 30, source=source, time=time.time() - days * DAY)
        assert is_ad(taught(old, labels("/go?id=b{}", "ok", source=source)), "/go?id=new") == still_an_ad


def test_imports_and_corrections_do_not_fade_by_themselves():
    long_ago = time.time() - 900 * DAY
    for source in ("import", "user"):
        assert is_ad(taught(labels("/go/{}", "ad", source=source, time=long_ago)), "/go/new")
    assert not is_ad(taught(labels("/go/{}", "ad", time=long_ago)), "/go/new")


def on_sites(count, pattern, label="ad", **more):
    return [labels(pattern, label, page=f"https://site{number}.example/", **more) for number in range(count)]


def test_a_crawl_applies_elsewhere_only_when_three_sites_agree():
    pattern, new = "https://net.example/c/{}", "https://net.example/c/new"
    two = taught(*on_sites(2, pattern))
    assert is_ad(two, new, "https://site0.example/")
    assert explained(two, new, OTHER) == explained(Model(None, False), new, OTHER)
    assert is_ad(taught(*on_sites(3, pattern)), new, OTHER)
    assert is_ad(taught(*on_sites(1, pattern, source="import")), new, OTHER)
    hosts_of_one_site = [labels(pattern, "ad", page=f"https://{name}.news.example/") for name in "abc"]
    assert not is_ad(taught(*hosts_of_one_site), new, OTHER)


def test_a_sites_own_ads_are_not_seen_from_other_pages():
    model = taught(labels("/b/{}.png", "ad", type="image"), labels("/go/{}", "ad"))
    assert not is_ad(model, f"{NEWS}b/new.png", OTHER, "image") and not is_ad(model, f"{NEWS}b/new.png", "", "image")
    assert is_ad(model, f"{NEWS}go/new", "", "document")


def test_a_sites_own_evidence_outranks_the_shared():
    elsewhere = on_sites(4, "https://net.example/c/{}")
    assert not is_ad(taught(*elsewhere, labels("https://net.example/c/{}", "ok")), "https://net.example/c/new")
    assert not is_ad(taught(*elsewhere), "/c/new", "https://net.example/")


def test_other_sites_set_the_priors_of_a_sites_edges():
    here = labels("https://net.example/a/1.js", "ad", 1, type="script")
    elsewhere = on_sites(3, "https://net.example/{}/x.js", type="script")
    assert not is_ad(taught(here), "https://net.example/new.js", type="script")
    assert is_ad(taught(here, *elsewhere), "https://net.example/new.js", type="script")


def test_a_handful_of_imported_ads_condemns_only_what_they_share():
    def imported(pattern, count=3):
        return taught(labels(pattern, "ad", count, type="image", source="import"))

    model = imported("/static/uploads/paid/{}.png")
    assert is_ad(model, "/static/uploads/paid/new.png", type="image")
    assert not is_ad(model, "/static/uploads/photo.png", type="image")
    model = imported("https://files.example/x/{}.png", 1)
    assert is_ad(model, "https://files.example/x/0.png?v=2", OTHER, "image")
    assert not is_ad(model, "https://files.example/x/1.png", OTHER, "image")
    model = imported("https://ads.net.example/x/{}.png")
    assert is_ad(model, "https://ads.net.example/tag.js", OTHER, "script")
    assert not is_ad(model, "https://www.net.example/logo.png", OTHER, "image")


def test_imported_ads_raise_the_chance_for_their_neighbours_even_where_they_do_not_decide():
    model = taught(labels("https://a.net.example/x/{}.js", "ad", type="script", source="import"))
    neighbour = explained(model, "https://a.net.example/y.js", OTHER, "script").probability
    assert explained(model, "https://elsewhere.example/y.js", OTHER, "script").probability < neighbour < 0.5


def test_an_import_without_a_page_counts_on_the_urls_own_site():
    model = taught(labels(NEWS + "go/{}", "ad", page="", source="import"))
    assert is_ad(model, "/go/new") and not is_ad(model, "/story/1")


def test_an_import_overrules_what_a_crawl_said_of_the_same_url():
    crawled = labels("https://net.example/c/{}", "ok")
    assert is_ad(taught(crawled, labels(crawled[1].url, "ad", 1, page="", source="import")), crawled[1].url)


def test_ads_on_a_platform_never_condemn_its_other_services():
    model = taught(*(labels(f"https://www.google.com/{name}/{{}}", "ad", type="script") for name in "abcde"))
    assert is_ad(model, "https://www.google.com/a/new", type="script")
    assert not is_ad(model, "https://www.google.com/recaptcha/api.js", type="script")
    assert not is_ad(model, "https://accounts.google.com/gsi/client", type="script")


def test_what_a_domain_serves_does_not_condemn_links_to_it_nor_the_reverse():
    serves = taught(labels("https://s{}.net.example/x.js", "ad", type="script", source="import"))
    assert is_ad(serves, "https://new.net.example/y.js", type="script")
    assert not is_ad(serves, "https://www.net.example/blog") and not is_ad(serves, "https://s1.net.example/opt-out")
    paid = taught(labels("https://shop.example/{}x/offer", "ad"))
    assert not is_ad(paid, "https://shop.example/pay.js", type="script")


def test_a_correction_teaches_the_tree_on_every_site():
    crawled = on_sites(3, "https://net.example/c/{}")
    model = taught(*crawled, labels("https://net.example/c/1", "ok", 1, source="user"))
    for page in (NEWS, OTHER, "https://site0.example/"):
        assert not is_ad(model, "https://net.example/c/1", page)
        assert is_ad(model, "https://net.example/c/2", page)
    assert is_ad(taught(STORIES, labels("/story/paid/{}", "ad", 3, source="user")), "/story/paid/new")


def web(ad_domains, source, sites):
    """Ad domains that share a shape, among innocent ones."""
    return [
        labels(pattern, label, 2, page=f"https://site{number % sites}.example/", type="script", source=source)
        for number in range(60)
        for pattern, label in [
            (f"https://lib{number}.example/js/app{{}}.js", "ok"),
            *[(f"https://n{number}.example/adserver/zork?zoneid={{}}&bidder=1", "ad")] * (number < ad_domains),
        ]
    ]


def test_the_shape_of_an_address_catches_ads_on_new_domains():
    new = "https://never.example/adserver/zork?zoneid=9&bidder=2"
    model = taught(*web(20, "list", sites=5))
    assert is_ad(model, new, OTHER, "script") and "in the path" in explained(model, new, OTHER, "script").reason
    assert not is_ad(model, "https://never.example/js/player.js", OTHER, "script")
    assert not is_ad(taught(*web(20, "list", sites=2)), new, OTHER, "script")
    assert is_ad(taught(*web(20, "import", sites=1)), new, OTHER, "script")


def test_rates_are_fitted_to_where_the_data_mutates():
    dice = random.Random(0)
    groups = [
        labels(f"https://d{number}.example/{{}}x/a.js", "ad" if dice.random() < 0.1 else "ok", type="script")
        for number in range(600)
    ]
    (examples,) = examples_by_site((label for group in groups for label in group), time.time()).values()
    table = fit_rates([grow(each, in_full=True) for each in by_domain(examples).values()])
    at_the_top = table[Role.LOADED, Level.DOMAIN, False].forward + table[Role.LOADED, Level.HOST, True].forward
    assert at_the_top == pytest.approx(0.1, abs=0.03)
    assert table[Role.LOADED, Level.URL, True].forward < DEFAULT_RATES[Role.LOADED, Level.URL, True].forward


@pytest.mark.parametrize(
    ("url", "type", "expected"),
    [
        ("https://securepubads.g.doubleclick.net/tag/js/gpt.js", "script", True),
        ("https://www.googleadservices.com/pagead/aclk?sa=L", "link", True),
        ("https://www.google.com/aclk?sa=L", "link", True),
        ("https://gum.criteo.com/sync", "script", True),
        ("https://www.criteo.com/products/", "link", False),
        ("https://www.casalemedia.com/", "link", False),
        ("https://optout.adnxs.com/optout?x=1", "link", False),
        ("https://www.google.com/recaptcha/api.js", "script", False),
        ("https://www.googletagmanager.com/gtm.js", "script", False),
        ("https://s0.2mdn.net/instream/html5/ima3.js", "script", False),
        ("https://notdoubleclick.net/x.js", "script", False),
    ],
)
def test_starter_evidence_needs_no_training(url, type, expected):
    assert is_ad(Model(None, starter=True), url, type=type) == expected
    assert not is_ad(Model(None, starter=False), url, type=type)


def test_labels_outrank_the_starter_only_where_they_are():
    tag = "https://securepubads.g.doubleclick.net/tag/js/gpt.js"
    model = taught(labels(tag, "ok", 1, type="script", source="user"), starter=True)
    assert not is_ad(model, tag, type="script") and not is_ad(model, f"{tag}?v=2", type="script")
    assert explained(model, tag.replace("gpt", "other"), type="script").source == "starter"
    assert not is_ad(model, "/app.js", "https://www.criteo.com/", "script")


def test_prefixes_for_hiding_cover_only_subtrees_without_content():
    model = taught(
        labels("/go/{}", "ad"),
        labels("/mix/{}x", "ad", 20),
        labels("/mix/help", "ok", 1),
        labels("https://net.example/c/{}", "ad"),
        labels("/story/{}/visit", "ad"),
        STORIES,
    )
    prefixes = tuple(model.ad_prefixes("news.example", 0.5))
    assert f"{NEWS}go/7".startswith(prefixes) and "http://www.news.example/go?id=7".startswith(prefixes)
    for url in (f"{NEWS}golf", f"{NEWS}mix/help", f"{NEWS}story/3", "https://net.example/c/1"):
        assert not url.startswith(prefixes)


def test_a_sites_tree_is_limited_and_keeps_its_corrections(monkeypatch):
    monkeypatch.setattr(pruning, "MAX_NODES_PER_SITE", 50)
    trap = labels("/{}x/a", "ad", 300)
    model = taught(trap, labels("/go/{}", "ad", 30), labels("/go/1", "ok", 1, source="user"))
    assert sum(1 for _ in trails(model.forest("news.example"))) == 50
    assert is_ad(model, "/go/new") and not is_ad(model, "/go/1")


def test_the_length_and_depth_of_a_url_are_limited():
    long = "https://" + "a." * 100 + "net.example" + "/bb" * 50_000 + "?" + "c=d&" * 50_000
    model = taught(labels(long + "{}", "ad", source="user"))
    assert is_ad(model, long)
    assert max(map(len, trails(model.forest("news.example")))) <= MAX_SUBDOMAINS + MAX_SEGMENTS + 6
    assert len(model.sections["site news.example"]) < 3000


addresses = st.lists(st.sampled_from(["/", "a", "b1", "7", "?", "&", "=", "#", "…", "%", ".", "//"]), max_size=8)
own_urls = addresses.map(lambda parts: NEWS + "".join(parts))


@given(st.dictionaries(own_urls, st.booleans(), max_size=12))
def test_every_correction_holds_whatever_the_other_labels(answers):
    answers = {parse_url(url).href.partition("#")[0].removesuffix("?"): answer for url, answer in answers.items()}
    model = taught(
        *(labels(url, "ad" if answer else "ok", 1, source="user") for url, answer in answers.items()),
        labels("/a/{}", "ad"),
        labels("/7/{}", "ok"),
    )
    assert {url: is_ad(model, url) for url in answers} == answers


@given(st.dictionaries(own_urls, st.sampled_from(["ad", "ok"]), max_size=12), st.lists(own_urls, max_size=8))
def test_the_quick_answer_falls_on_the_same_side_of_the_threshold(answers, unseen):
    model = taught(*(labels(url, label, 2) for url, label in answers.items()), labels("/a/{}", "ad"), STORIES)
    site = model.for_site("news.example")
    for url in map(parse_url, [*answers, *unseen]):
        for threshold in (0.2, 0.5, 0.9):
            quick, full = site.probability(url, "link", threshold), site.explain(url, "link").probability
            assert (quick > threshold) == (full > threshold)
