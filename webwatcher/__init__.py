"""The assistant: history, the link graph, related pages, tours, watches and The Daily You.

It does no network I/O: what needs a page is handed a fetch function. Only link advice imports NumPy.
"""
