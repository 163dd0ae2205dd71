"""The bar's addresses: `/tour`, and everything under `/bar/`."""

from flask import Blueprint

from proxy.bar.actions import Actions
from proxy.bar.frame import add_frame
from proxy.bar.top_level import add_top_level_pages
from proxy.state import ProxyState


def blueprint(state: ProxyState) -> Blueprint:
    bar, actions = Blueprint("bar", __name__, template_folder="templates"), Actions(state)
    add_frame(bar, state, actions)
    add_top_level_pages(bar, state, actions)
    return bar
