"""A model from a few labels, without a home folder."""

import time

import pytest

from learner.examples import examples_by_site
from learner.model import Model
from learner.sections import join_sections
from learner.training import train
from learner.urls import parse_url, site_of
from storage.labels import Label

NEWS = "https://news.example/"


def labels(pattern, label, count=5, page=NEWS, type="link", source="redirect", **more):
    """`{}` in the pattern is a number. A pattern that starts with `/` is on the page's site."""
    urls = (pattern.format(number) for number in range(count))
    return [Label(page + url[1:] if url[0] == "/" else url, page, type, label, source, **more) for url in urls]


def taught(*groups, starter=False):
    examples = examples_by_site((label for group in groups for label in group), time.time())
    return Model(join_sections(train(examples)), starter)


def explained(model, url, page=NEWS, type="link"):
    parsed = parse_url(page + url[1:] if url[0] == "/" else url)
    site = model.for_site(site_of(parse_url(page).hostname) if page else "")
    explanation = site.explain(parsed, type)
    assert explanation.probability == pytest.approx(site.probability(parsed, type), abs=0.02)
    return explanation


def is_ad(model, url, page=NEWS, type="link"):
    return explained(model, url, page, type).probability > 0.5
