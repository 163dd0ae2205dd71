import json
import subprocess

from tests.install import COMMAND
from training_jobs.mock_web import Reply

ZOO = "https://zoo.example"


def links(*names):
    return "".join(f'<li><a href="/{name.lower().replace(" ", "-")}">{name}</a>' for name in names)


PAGES = {
    "/": links("Tickets", "Parking", "Jobs", "Gift shop", "Press", "Birds"),
    "/birds": links("Feeding times", "Parrots", "Birds of prey")
    + '<li><a href="/private/owls">Snowy owl</a><li><a href="/cart/add?id=1">Snowy owl</a>'
    + '<li><a rel="sponsored" href="/go/1">Snowy owl</a><li><a href="/blocked">Snowy owl</a>'
    + '<li><a href="/gone">Snowy owl</a>',
    "/birds-of-prey": links("Falcons", "Snowy owl"),
    "/snowy-owl": "<title>Snowy owl</title><p>The snowy owl hunts lemmings.",
}


def zoo(request):
    if request.path == "/robots.txt":
        return Reply("User-agent: *\nDisallow: /private/", content_type="text/plain")
    return Reply(PAGES.get(request.path, "<p>Nothing here."), 404 if request.path == "/gone" else 200)


def test_it_walks_to_the_goal_within_its_budget_and_the_crawlers_rules(install, web):
    web.hosts["zoo.example"] = zoo
    install.run("block", f"{ZOO}/blocked")
    lines = install.json("seek", ZOO, "--goal", "snowy owl", "--pages", 6)
    best = next(line for line in lines if line["event"] == "result")
    assert best["path"] == [ZOO + path for path in PAGES] and best["title"] == "Snowy owl"
    asked = [request.path for request in web.requests if request.path != "/robots.txt"]
    assert len(asked) == len(set(asked)) == 6 and "/gone" in asked
    assert not {"/private/owls", "/cart/add?id=1", "/go/1", "/blocked"} & set(asked)


def test_stopping_it_gives_the_results_so_far(install, web):
    web.hosts["zoo.example"] = lambda request: Reply(links(request.path[1:] + "a"))
    install.configure(crawl={"delay": 0.2})
    command = [COMMAND, "seek", ZOO, "--goal", "owl", "--json"]
    with subprocess.Popen(command, env=install.environment, stdout=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["event"] == "progress"
        process.terminate()
        assert json.loads(process.stdout.readlines()[-1])["event"] == "result"
    assert process.returncode == 0 and len(web.requests) < 10


def test_a_start_that_cannot_be_read_or_too_large_a_budget_is_explained(install, web):
    web.hosts["zoo.example"] = zoo
    assert "robots.txt" in install.run("seek", f"{ZOO}/private/", "--goal", "owl", check=False).stderr
    assert "1000" in install.run("seek", ZOO, "--goal", "owl", "--pages", 1001, check=False).stderr
