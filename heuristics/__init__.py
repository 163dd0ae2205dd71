"""Labellers: Redirect and its guards, markup hints and filter lists.

Nothing here uses the network. Code that needs a response is handed a fetch function.
"""
