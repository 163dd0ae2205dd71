"""Rewriting a page as it streams. Plain functions and classes that know nothing of mitmproxy."""
