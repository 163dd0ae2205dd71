"""`adprune run`."""

from typing import Annotated

import typer

from adprune.app import app, configured, note, say


@app.command()
def run(
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Listen here, whatever the settings say.")] = None,
) -> None:
    """Serve the proxy."""
    import logging
    import sys
    from dataclasses import replace

    from proxy.server import serve
    from proxy.state import ProxyState
    from webwatcher.site_list import NO_SITES_ADVICE

    logging.basicConfig(format="adprune: %(message)s")
    home, settings = configured()
    state = ProxyState(home, settings if port is None else replace(settings, port=port))

    def greet() -> None:
        say(f"adprune is listening on {settings.listen}:{state.port}. Ctrl-C stops it.")
        say("  The quick way: `adprune browser` opens a browser that is set up for it.")
        say(f"  Your own browser: set its HTTP and HTTPS proxy to 127.0.0.1:{state.port},")
        say(f"  and trust the certificate in {state.authority.path}")
        say("  http://adprune.internal/ then gives the steps for each platform, and checks them.")
        sys.stdout.flush()
        if not settings.sites:
            note(NO_SITES_ADVICE)

    serve(state, greet)
