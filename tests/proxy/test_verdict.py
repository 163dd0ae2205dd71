"""The verdict, through `adprune check`."""

import gzip
import json

import pytest

from learner.urls import parse_url
from proxy.user_rules import UserRules, parse_rule
from storage.labels import Label, add_labels
from training_jobs.retrain import retrain

PAGE = "https://news.example/"


def test_precedence_and_reasons(install, tmp_path):
    labels = [Label(f"{PAGE}adx/{n}", PAGE, "link", "ad", "redirect") for n in range(8)]
    labels += [Label(f"{PAGE}world/{n}", PAGE, "link", "ok", "redirect") for n in range(40)]
    add_labels(install.home, labels)
    retrain(install.home, install.settings)
    (tmp_path / "list.txt").write_text("/world/listed\n@@/adx/excused\n@@/ruled-out\n@@||free.example^$document")
    install.configure(lists=[str(tmp_path / "list.txt")], starter=True)
    install.run("allow", f"{PAGE}world/listed-but-allowed")
    install.run("block", f"{PAGE}ruled-out")
    cases = [
        (f"{PAGE}adx/99", PAGE, True, "learned", "news.example/adx"),
        (f"{PAGE}world/99", PAGE, False, "learned", ""),
        (f"{PAGE}adx/excused", PAGE, False, "list", "@@/adx/excused"),
        (f"{PAGE}world/listed", PAGE, True, "list", "/world/listed"),
        (f"{PAGE}world/listed", "https://free.example/", False, "list", "$document"),
        (f"{PAGE}world/listed-but-allowed", PAGE, False, "rule", "allow"),
        (f"{PAGE}ruled-out", PAGE, True, "rule", "block"),
        ("https://securepubads.g.doubleclick.net/tag/js/gpt.js", PAGE, True, "starter", "model-labelled"),
    ]
    questions = tmp_path / "questions.jsonl.gz"
    lines = [json.dumps({"URL": url, "page": page, "extra": 1}) for url, page, *_ in cases]
    questions.write_bytes(gzip.compress(("\ufeff" + "\r\n\r\n".join(lines)).encode()))
    for answer, (url, _, is_ad, source, reason) in zip(install.json("check", "--file", questions), cases, strict=True):
        assert (answer["url"], answer["ad"], answer["source"]) == (url, is_ad, source)
        assert reason in answer["reason"]
        assert (answer["probability"] > 0.5) is is_ad
    assert install.run("check", "news.example/adx/99", "--page", "news.example").stdout.startswith("ad: ")


@pytest.mark.parametrize(
    ("arguments", "input", "cause"),
    [
        (["check"], "", "one URL"),
        (["check", "ftp://a.example/"], "", "not an http or https URL"),
        (["check", "a.example", "--type", "picture"], "", "'picture' is not a type"),
        (["check", "--file", "-"], '{"url": "a.example"}\n{"url": 1}', "line 2"),
        (["check", "--file", "missing.jsonl"], "", "Cannot read missing.jsonl"),
        (["block", "not a site"], "", "not a site or a URL"),
        (["rules", "remove", "a.example"], "", "no rule"),
    ],
)
def test_a_bad_question_gets_one_line_that_names_the_cause(install, arguments, input, cause):
    done = install.run(*arguments, input=input, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("url", "action"),
    [
        ("https://ads.example/x", "block"),
        ("http://a.b.ADS.example./x", "block"),
        ("https://notads.example/", None),
        ("https://ads.example/ok/1", "allow"),
        ("http://www.ads.example/ok/1", "allow"),
        ("https://ads.example/ok/bad?a=1", "block"),
        ("https://ads.example/ok/bad?a=12", "allow"),
    ],
)
def test_the_most_specific_rule_wins(url, action):
    rules = UserRules(
        [
            parse_rule("*.Ads.example", "block"),
            parse_rule("https://ads.example/ok/*", "allow"),
            parse_rule("https://ads.example/ok/bad?a=1", "block", exact=True),
        ]
    )
    rule = rules.for_url(parse_url(url))
    assert (rule.action if rule else None) == action
