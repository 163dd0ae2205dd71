"""`adprune demo`."""

from typing import Annotated

import typer

from adprune.app import app, note, say
from storage.errors import UserError


@app.command()
def demo(
    browser: Annotated[bool, typer.Option(help="Open a browser on it.")] = True,
    port: Annotated[int, typer.Option(min=0, max=65535, help="For its proxy. By default, any free one.")] = 0,
) -> None:
    """Show the whole loop on made-up sites. It needs no network and leaves your data alone."""
    import sys
    import tempfile
    import threading
    from contextlib import ExitStack
    from pathlib import Path

    from adprune.commands.training import load_verdicts, progress_bar, show_report
    from proxy.server import serve
    from proxy.setup.browsers import find_browser, open_browser
    from proxy.state import ProxyState
    from storage.home import Home
    from training_jobs.demo import GUIDE, Demo
    from training_jobs.mock_web import MockWeb

    with ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="adprune-demo-", ignore_cleanup_errors=True))
        home = Home.at(Path(folder))
        world = Demo(home, cleanup.enter_context(MockWeb(home.data)), port)
        note("Crawling six made-up sites and learning their ads.")
        with progress_bar() as progress:
            show_report(world.live_two_nights(lambda: load_verdicts(home, world.settings), progress), json=False)
        state = ProxyState(home, world.settings)

        def present() -> None:
            say()
            say("Ad URLs on a page that was never crawled:")
            for site, before, after in world.compare(state.port, str(state.authority.path)):
                say(f"  {site:22} {before:2} before, {after} after")
            say()
            try:
                if browser:
                    window = open_browser(home, find_browser(), f"127.0.0.1:{state.port}", GUIDE)
                    cleanup.callback(window.wait)
                    cleanup.callback(window.terminate)
            except UserError as error:
                note(str(error))
            say(f"The demo is at {GUIDE}, behind the proxy at 127.0.0.1:{state.port}. Ctrl-C ends it.")
            say(f"Its certificate is {state.authority.path}")
            say(f"Commands work on it too: ADPRUNE_HOME={home.data} adprune daily")
            sys.stdout.flush()

        serve(state, threading.Thread(target=present, daemon=True).start)
