"""The bar's addresses, all under `/bar/`."""

from flask import Blueprint

from proxy.state import ProxyState


def blueprint(state: ProxyState) -> Blueprint:
    return Blueprint("bar", __name__, url_prefix="/bar")
