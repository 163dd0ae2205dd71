"""The daytime half: mitmproxy addons, the verdict, the page rewriter and the dashboard.

Only `server` and `addons` import mitmproxy. The event loop never waits for disk, training or a crawl.
"""
