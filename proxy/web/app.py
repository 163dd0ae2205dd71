"""The Flask application behind `adprune.internal`."""

from flask import Flask, render_template
from werkzeug.exceptions import HTTPException

from proxy.bar import routes as bar
from proxy.setup.sign_in import load_keys
from proxy.state import ProxyState
from proxy.web import guards, signing_in
from proxy.web.context import Shared
from storage.errors import UserError


def _explain(error: Exception) -> tuple[str, int]:
    if isinstance(error, HTTPException):
        return render_template("error.html", title=error.name, detail=error.description), error.code or 500
    return render_template("error.html", title="That did not work", detail=str(error)), 400


def create_app(state: ProxyState) -> Flask:
    app = Flask(__name__)
    keys = load_keys(state.home)
    app.extensions["adprune"] = Shared(state, keys)
    app.wsgi_app = guards.mounted_at(keys.loopback_root, app.wsgi_app)  # type: ignore[method-assign, assignment]
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.before_request(guards.check_request)
    app.after_request(guards.add_default_headers)
    app.register_error_handler(HTTPException, _explain)
    app.register_error_handler(UserError, _explain)
    app.register_blueprint(signing_in.pages)
    app.register_blueprint(bar.blueprint(state))
    return app
