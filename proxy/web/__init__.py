"""The pages that the proxy serves itself, at `adprune.internal`."""
