"""Finding the bar in a real browser. It sits in a closed shadow tree, where no selector reaches."""

import time

from playwright.sync_api import Error


def frames_of(page):
    return [frame for frame in page.frames if frame.url.startswith("https://adprune.internal/bar/frame")]


def until(page, condition, seconds=20):
    """Like `eventually`, but Playwright goes on hearing from the browser meanwhile."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if result := condition():
                return result
        except Error:  # a frame went away under the question
            pass
        assert time.monotonic() < deadline, "the condition never came true"
        page.wait_for_timeout(30)


def bar_of(page):
    """The frame, once it is drawn and on show."""

    def drawn():
        for frame in frames_of(page):
            if frame.query_selector("#mark") and frame.frame_element().is_visible():
                return frame
        return None

    return until(page, drawn)


def box_of(page):
    return bar_of(page).frame_element().bounding_box()
