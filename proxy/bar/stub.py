"""The script that a page gets. It is the same for every user and every page, so one hash admits it."""

STUB_SCRIPT = "document.currentScript.remove()"
