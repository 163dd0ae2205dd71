"""adprune, Privoxy and `mitmdump -q` in turn against nginx on loopback. See docs/speed.md."""
