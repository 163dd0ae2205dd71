from concurrent.futures import ThreadPoolExecutor

from learner.model import Model
from learner.steps import MAX_SEGMENTS
from storage.labels import add_labels, remove_corrections
from storage.models import MAX_VERSIONS, list_versions, model_stamp, read_model, roll_back
from tests.learner.teaching import NEWS, is_ad, labels
from training_jobs.retrain import retrain

SITE = labels("/go/{}", "ad") + labels("/story/{}", "ok", 30)


def teach(install, new_labels, **options):
    add_labels(install.home, new_labels)
    return retrain(install.home, install.settings, **options)


def published(install):
    return Model(read_model(install.home, print), install.settings.starter)


def test_a_crawl_that_would_remove_most_links_is_held_back_for_that_site_alone(install):
    assert teach(install, SITE).ad_subtrees == {"news.example": ["news.example/go"]}
    other = "https://other.example/"
    report = teach(install, labels("/story/{}", "ad", 30) + labels("/out/{}", "ad", page=other))
    assert list(report.held_back) == ["news.example"] and "30 of 35 links" in report.held_back["news.example"]
    model = published(install)
    assert is_ad(model, "/go/new") and not is_ad(model, "/story/new") and is_ad(model, "/out/new", other)
    assert "held back on news.example" in install.run("model").stdout

    install.run("model", "retrain", "--force")
    assert not teach(install, []).held_back and is_ad(published(install), "/story/new")


def test_a_first_crawl_that_is_mostly_ads_is_held_back_but_an_import_of_ads_is_not(install):
    assert "100% of the site's 40 links" in teach(install, labels("/a/{}", "ad", 40)).held_back["news.example"]
    assert not is_ad(published(install), "/a/1")
    report = teach(install, labels("/a/{}", "ad", 40, page="https://other.example/", source="import"))
    assert "other.example" not in report.held_back


def test_ads_that_differ_on_every_page_are_not_mistaken_for_most_links(install):
    pages = [labels(f"/go/{page}-{{}}", "ad", page=f"{NEWS}?p={page}") for page in range(12)]
    ads = [label._replace(url=NEWS + "go/" + label.url.rpartition("/")[2]) for page in pages for label in page]
    assert not teach(install, ads + labels("/story/{}", "ok", 25)).held_back


def test_a_tree_that_goes_against_a_correction_is_held_back(install):
    # Past the depth limit the tree cannot tell these two apart.
    deep = "/d" * MAX_SEGMENTS
    teach(install, SITE + labels(f"{deep}/story", "ok", 1, source="user"))
    other = labels(f"{NEWS[:-1]}{deep}/ad", "ad", 1, page="https://other.example/", source="user")
    assert "your correction" in teach(install, other).held_back["news.example"]
    assert not is_ad(published(install), f"{deep}/story")


def test_removing_the_last_correction_publishes_an_empty_model(install):
    teach(install, labels("/paid", "ad", 1, source="user"))
    assert is_ad(published(install), "/paid")
    remove_corrections(install.home, f"{NEWS}paid")
    teach(install, [])
    assert not is_ad(published(install), "/paid")


def test_a_list_that_misses_a_known_network_does_not_unblock_it(install):
    install.configure(starter=True)
    teach(install, labels("https://ad.doubleclick.net/x/{}", "ok", type="script", source="list"))
    assert is_ad(published(install), "https://ad.doubleclick.net/x/1", type="script")


def test_versions_changes_trees_rollback_and_forgetting(install):
    teach(install, SITE)
    stamp = model_stamp(install.home)
    assert teach(install, []).version == 1 and model_stamp(install.home) == stamp
    teach(install, labels("/buy/{}", "ad"))
    assert install.json("model", "changes") == [{"site": "news.example", "subtree": "news.example/buy", "is_ad": True}]
    drawing = install.run("model", "tree", "www.news.example").stdout.splitlines()
    assert [line.split()[1] for line in drawing if line.endswith("  ad")] == ["/go", "/buy"]

    stamp = model_stamp(install.home)
    install.run("model", "rollback")
    assert model_stamp(install.home) != stamp and not is_ad(published(install), "/buy/1")
    assert [(each["number"], each["in_use"]) for each in install.json("model")] == [
        (3, True),
        (2, False),
        (1, False),
    ]
    assert "no earlier" in install.run("model", "rollback", check=False).stderr
    roll_back(install.home, 2)
    assert is_ad(published(install), "/buy/1")

    install.run("model", "forget", "news.example")
    assert published(install).sites() == []


def test_runs_at_once_take_turns_and_old_versions_go(install):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: teach(install, labels("/go/{}", "ad", page=f"https://s{n}.example/")), range(8)))
    assert len(published(install).sites()) == 8
    for _ in range(MAX_VERSIONS):
        roll_back(install.home, list_versions(install.home)[0].number)
    assert len(list((install.home.data / "models").glob("0*.model"))) == MAX_VERSIONS


def test_evaluate_scores_held_out_pages_and_sites(install):
    for site in range(8):
        for page in range(2):
            here = {"page": f"https://site{site}.example/", "source": "import"}
            found = labels(f"https://net.example/c/{page}-{{}}", "ad", **here)
            found += labels(f"/own/{page}-{{}}", "ad", **here) + labels(f"/story/{page}-{{}}", "ok", 10, **here)
            add_labels(install.home, [label._replace(page=f"{label.page}{page}") for label in found])
    for hold_out, recall in (("pages", 1), ("sites", 0.5)):
        ours = install.json("evaluate", "--hold-out", hold_out)[0]
        assert (ours["method"], ours["recall"], ours["false_positive_rate"]) == ("adprune", recall, 0)


def test_the_papers_experiments_run_on_mock_sites(install):
    rows = {row["method"]: row for row in install.json("evaluate", "--paper")}
    assert all(row["experiment"].startswith("Mock sites") for row in rows.values())
    assert rows["Learn-RD"]["recall"] >= 0.95 and rows["Learn-RD"]["false_positives"] == 0
    assert rows["Learn-WW"]["recall"] >= 0.95 * rows["The list"]["recall"] > 0
    assert rows["adprune"]["accuracy"] >= rows["Naive Bayes"]["accuracy"]
