"""mitmproxy's connection handler and HTTP layers, extended by subclassing for an all-day proxy.

mitmproxy is built to inspect traffic. Left as it is, it buffers without limit for a slow HTTP/2 peer, opens a
new connection for each request that it passes from HTTP/2 to HTTP/1, and schedules a task for every hook.
These classes lean on its internals, which is why its version is pinned so closely.
"""
