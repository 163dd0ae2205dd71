"""The proxy with a resolver for which every name is loopback, so that no other connection can be attempted."""

from proxy.server import serve
from proxy.state import ProxyState
from storage.home import Home
from storage.settings import load_settings

if __name__ == "__main__":
    state = ProxyState(Home.find(), load_settings(Home.find()))
    serve(state, lambda: print(f"Listening on 127.0.0.1:{state.port}.", flush=True), lambda host: ["127.0.0.1"])
