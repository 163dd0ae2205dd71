"""The Flask application behind `adprune.internal`."""

from flask import Flask

from proxy.state import ProxyState


def create_app(state: ProxyState) -> Flask:
    return Flask(__name__)
