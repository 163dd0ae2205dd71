import gzip
import json

import pytest

from storage.errors import UserError
from storage.labels import Label, add_labels, read_labels
from tests.learner.teaching import NEWS, labels
from training_jobs.label_files import MAX_URL_CHARACTERS, read_label_file, write_label_file

AD = Label(f"{NEWS}go/1", NEWS, "link", "ad", "import")
ROW = json.dumps({"url": AD.url, "page": NEWS, "type": "link", "label": "ad"})


def read(install, content):
    path = install.home.data / "given"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_label_file(path, install.home, install.settings))


@pytest.mark.parametrize(
    "content",
    [
        ROW,
        gzip.compress(ROW.encode()),
        f'\ufeff\r\n{ROW[:-1]}, "source": "crawl", "time": "noon"}}\r\n\r\n',
        f"url,page,type,label\n{AD.url},{NEWS},link,ad\n",
        f'My labels\r\n\r\n"Label";"URL"; Page ;note\r\nAD;{AD.url};news.example;"a\r\nb"\r\n;;;\r\n',
        f"url\tlabel\tpage\n{AD.url}\tad\t{NEWS}",
    ],
)
def test_files_as_people_save_them(install, content):
    assert read(install, content) == [AD]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{ROW}\n\n{ROW[:-1]}", "line 3: not a JSON object"),
        (ROW.replace('"ad"', '"maybe"'), 'line 1: "label" must be ad or ok'),
        (ROW.replace('"link"', '"picture"'), "line 1: 'picture' is not a type"),
        (ROW.replace(AD.url, "/go/1"), "line 1: the URL '/go/1' is not"),
        (ROW.replace(AD.url, "mailto:a@news.example"), "line 1: the URL"),
        (ROW.replace(AD.url, "nonsense"), "line 1: the URL"),
        (ROW.replace("go/1", "\\ud800"), "line 1"),
        (ROW.replace("go/1", "x" * MAX_URL_CHARACTERS), "line 1: the URL is longer"),
        ('{"url": 7, "label": "ad"}', 'line 1: "url" must be text'),
        (f"title\nurl,label,strength\n{AD.url},ad,1\n{AD.url},ad,nan\n", 'line 4: "strength"'),
        (f"label,url\nad,{AD.url}?size=1,2\n", "line 2: more cells"),
        (f'label,url\nad,"{AD.url}\nad,{AD.url}\n', "line 3: not CSV"),
        ("address,verdict\n", "names the columns url and label"),
        ('{"log": {"entries": []}}', "there are none yet"),
    ],
)
def test_a_bad_row_is_named_by_its_line(install, content, message):
    with pytest.raises(UserError, match=message):
        read(install, content)


def test_an_import_is_learned_at_once_and_a_failed_one_changes_nothing(install):
    rows = [ROW.replace("go/1", f"go/{number}") for number in range(3)]
    assert install.json("import", "labels", "-", input="\n".join(rows))[0]["imported"] == 3
    assert install.json("check", f"{NEWS}go/77", "--page", NEWS)[0]["ad"]
    before = list(read_labels(install.home))
    failed = install.run("import", "labels", "-", input=ROW.replace('"ad"', '"ok"') + "\n{}", check=False)
    assert failed.returncode == 1 and "line 2" in failed.stderr
    assert list(read_labels(install.home)) == before and len(install.json("model")) == 1


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.csv.gz"])
def test_export_round_trips_and_page_text_is_no_formula(install, name):
    reasons = ['=HYPERLINK("x")', "'=1", "-1", 'é, "<b>"\nnext']
    given = [label for reason in reasons for label in labels(f"/{len(reason)}?a=1,2", "ad", 1, reason=reason)]
    add_labels(install.home, [*given, *labels("/a", "ok", 1, source="user", strength=0.25), AD._replace(page="")])
    path = install.home.data / name
    assert write_label_file(path, install.home) == 6
    assert list(read_label_file(path, install.home, install.settings)) == list(read_labels(install.home))
    if name == "out.csv":
        assert "\"'=HYPERLINK" in path.read_text() and ",'-1," in path.read_text()


def test_a_har_file_is_labelled_by_the_lists_and_keeps_no_secrets(install):
    (install.home.data / "list.txt").write_text("||net.example^$script\n")
    install.configure(lists=["list.txt"])

    def entry(url, media_type, status=200):
        request = {"url": url, "headers": [{"name": "Cookie", "value": "SECRET"}], "cookies": ["SECRET"]}
        return {
            "pageref": "1",
            "request": request,
            "response": {"status": status, "content": {"mimeType": media_type}},
        }

    entries = [
        entry("http://old.example/", "text/html", 301),
        entry(f"{NEWS}account?session=SECRET", "text/html"),
        entry("https://user:SECRET@net.example/tag.js?slot=1", "application/javascript; charset=utf-8"),
        entry(f"{NEWS}photo.png?key=SECRET", "image/png"),
        entry("https://video.example/embed", "text/html"),
        entry("data:image/png;base64,AAAA", "image/png"),
    ]
    for indent in (None, 2):
        found = read(install, json.dumps({"log": {"version": "1.2", "entries": entries}}, indent=indent))
        assert [label[:4] for label in found] == [
            ("https://net.example/tag.js?slot=1", NEWS, "script", "ad"),
            (f"{NEWS}photo.png", NEWS, "image", "ok"),
            ("https://video.example/embed", NEWS, "subdocument", "ok"),
        ]
        assert "SECRET" not in repr(found)
    with pytest.raises(UserError, match="not a HAR file"):
        read(install, '{"log": {"entries": [{"request": 1}]}}')
