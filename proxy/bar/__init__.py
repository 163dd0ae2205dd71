"""The WebWatcher bar: the stub that pages get, and the frame that it opens."""
