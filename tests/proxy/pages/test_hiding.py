import pytest

from proxy.pages.hiding import Names


@pytest.mark.parametrize(
    "tag",
    [
        b'<div id="top" class="ad wide">',
        b'<div id=top class="ad wide">',
        b"<div class=ad id=top>",
        b"<div id=top class=ad hidden>",
    ],
)
def test_a_tags_class_and_id_are_both_found_however_they_are_quoted_or_chunked(tag):
    for cut in range(len(tag)):
        names = Names()
        names.feed(tag[:cut])
        names.feed(tag[cut:])
        assert names.found() >= {"top", "ad"}
