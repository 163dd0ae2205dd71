"""The assistant: related pages, link advice, tours, watches and The Daily You.

Nothing here uses the network. Code that needs a page is handed a fetch function.
"""
