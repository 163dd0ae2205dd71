"""mitmproxy addons, one class a file. They translate between mitmproxy and plain functions, and decide little.

For each request they run in the order that `proxy.server` lists them, until one has answered it.
"""
