"""The Flask application behind `adprune.internal`."""

from flask import Blueprint, Flask, Response, render_template, request
from werkzeug.exceptions import HTTPException

from proxy.bar import routes as bar
from proxy.setup.sign_in import load_keys
from proxy.state import ProxyState
from proxy.web import (
    filters,
    guards,
    overview,
    presentation,
    reading,
    repair,
    setup,
    signing_in,
    sites,
    trees,
    watches,
)
from proxy.web.context import Shared, done
from proxy.web.learning_queue import LearningQueue
from storage.errors import UserError


def _explain(error: Exception) -> tuple[str, int]:
    if isinstance(error, HTTPException):
        return render_template("error.html", title=error.name, detail=error.description), error.code or 500
    return render_template("error.html", title="That did not work", detail=str(error)), 400


def _dashboard() -> Blueprint:
    """Everything in here is the owner's alone."""
    dashboard = Blueprint("owner", __name__)
    dashboard.before_request(guards.require_owner)
    dashboard.after_request(guards.renew_cookie)

    @dashboard.errorhandler(UserError)
    def explain_on_the_same_page(error: UserError) -> Response | tuple[str, int]:
        return done(str(error), is_error=True) if request.method == "POST" else _explain(error)

    for module in (overview, repair, sites, trees, filters, reading, watches):
        dashboard.register_blueprint(module.pages)
    return dashboard


def create_app(state: ProxyState) -> Flask:
    app = Flask(__name__)
    keys = load_keys(state.home)
    app.extensions["adprune"] = Shared(state, keys, LearningQueue(state))
    app.wsgi_app = guards.mounted_at(keys.loopback_root, app.wsgi_app)  # type: ignore[method-assign, assignment]
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(presentation.FILTERS)
    app.jinja_env.globals.update(presentation.GLOBALS)
    app.before_request(guards.check_request)
    app.after_request(guards.add_default_headers)
    app.register_error_handler(HTTPException, _explain)
    app.register_error_handler(UserError, _explain)
    for blueprint in (setup.pages, signing_in.pages, _dashboard(), bar.blueprint(state)):
        app.register_blueprint(blueprint)
    return app
