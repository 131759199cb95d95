"""`stagecut inspect`: its tables, and the data that its page is drawn from."""

import json
import os
import re
from html.parser import HTMLParser
from pathlib import Path

import onnx
import pytest

from conftest import layered_model, parse_model

THERE_AND_BACK = ["--devices=2", "--shard=layers.*=0", "--shard=layers.{1..2}=1"]


class Page(HTMLParser):
    def __init__(self, path="page.html"):
        super().__init__()
        self.tags, self.data = [], None
        self.source = Path(path).read_bytes().decode("utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        if self.data is None and self.tags and self.tags[-1][1].get("id") == "data":
            self.data = json.loads(text)

    def rows(self, title):
        (listing,) = (listing for listing in self.data["listings"] if listing["title"] == title)
        return listing["rows"]


@pytest.fixture
def inspect(cli):
    """Gives a model's page, and what the command printed."""

    def run(model, *options):
        onnx.save(model, "model.onnx")
        text = cli("inspect", "model.onnx", "--html", "page.html", *options)
        return Page(), text

    return run


def test_the_page_holds_the_plan_and_the_printed_tables(cli, inspect):
    page, text = inspect(layered_model(), *THERE_AND_BACK)
    plan = json.loads(cli("inspect", "model.onnx", "--json", *THERE_AND_BACK))
    assert page.data["plan"] == plan
    assert [row[:2] for row in page.rows("Stages")] == [["0", "0"], ["1", "1"], ["2", "0"]]
    assert [row[0] for row in page.rows("Devices")] == ["0", "1"]
    assert list(dict(page.data["facts"])) == ["Busiest device", "Lower bound", "Microbatch"]
    printed = [re.split(" {2,}", line.strip()) for line in text.splitlines()]
    for listing in page.data["listings"]:
        assert all(row in printed for row in listing["rows"])
    assert all(f"{name}: {value}\n" in text for name, value in page.data["facts"])


def test_the_page_loads_nothing(inspect):
    page, _ = inspect(layered_model(), "--devices=2")
    assert not any({"src", "href"} & attributes.keys() for _, attributes in page.tags)
    assert any("default-src 'none'" in a.get("content", "") for _, a in page.tags)
    assert set(re.findall(r"https?://[^\s\"]+", page.source)) == {"http://www.w3.org/2000/svg"}


def test_an_artifact_has_a_page(cli):
    onnx.save(layered_model(), "model.onnx")
    cli("compile", "model.onnx", "--devices=2")
    plan = json.loads(cli("inspect", "model.cut/", "--json", "--html", "page.html"))
    assert (Page().data["title"], Page().data["plan"]) == ("model.cut", plan)


def test_a_model_before_placement_has_no_timeline(inspect):
    page, _ = inspect(layered_model(), "--shard=layers.1=1")
    assert [row[:3] for row in page.rows("Stages")] == [["-", "-", "9"], ["-", "1", "3"]]
    assert page.data["timeline"] == []


def test_transfers_are_summed_by_pair_of_stages(inspect):
    graph = """g (float[5,5] x) => (float[5,5] y) {
        ["a"] a = Tanh(x)  ["b"] b = MatMul(a, x)  ["c"] c = MatMul(a, b)  ["d"] y = MatMul(c, a)
    }"""
    rules = [f"--shard={rule}" for rule in ("a=0:0", "b=0:0", "c=1:4", "d=2:7")]
    page, _ = inspect(parse_model(graph), "--devices=3", *rules)
    assert page.rows("Transfers") == [
        ["0", "4", "2", "200 B"],
        ["0", "7", "1", "100 B"],
        ["4", "7", "1", "100 B"],
    ]


@pytest.mark.parametrize(("rows", "width"), [(1, 32), (512, 512)], ids=["whole", "microbatches"])
def test_the_timeline_is_a_schedule_with_no_needless_wait(inspect, rows, width):
    page, _ = inspect(layered_model(rows=rows, width=width), *THERE_AND_BACK)
    plan, runs = page.data["plan"], page.data["timeline"]
    pieces = plan["microbatch"]["pieces"]
    assert (pieces > 1) == (rows > 1)
    jobs = [divmod(job, pieces) for job in range(len(runs) // 3)]
    ends = {(run["request"], run["piece"], run["stage"]): run["end"] for run in runs}
    assert len(runs) == len(ends)
    assert sorted(ends) == [(*job, stage) for job in jobs for stage in range(3)]
    free = [0, 0]
    for run in sorted(runs, key=lambda run: run["start"]):
        stage = plan["stages"][run["stage"]]
        assert run["index"] == stage["index"]
        assert (run["end"] - run["start"]) * pieces == pytest.approx(stage["predicted_seconds"])
        ready = ends.get((run["request"], run["piece"], run["stage"] - 1), 0)
        assert run["start"] == max(ready, free[run["index"]])
        free[run["index"]] = run["end"]
    # Device 0 starts the second job while device 1 is at the first.
    assert ends[*jobs[1], 0] < ends[*jobs[0], 2]


@pytest.mark.parametrize(
    "name",
    ["</script><script>alert(1)</script>", "<!--<script>", "\"'&amp;\\", "层 שלום\u2028\x1b[2J"],
)
def test_names_stay_text(inspect, name):
    plain, _ = inspect(layered_model(), "--devices=2")
    model = layered_model()
    model.graph.node[0].name = model.graph.node[0].input[0] = model.graph.input[0].name = name
    page, text = inspect(model, "--devices=2")
    assert page.tags == plain.tags
    assert page.source.count("<") == plain.source.count("<")
    assert page.rows("Inputs")[0][0] == page.data["plan"]["nodes"][0]["name"] == name
    assert "\x1b" not in text


def test_bytes_that_are_not_utf8_are_replaced(cli):
    path = os.fsdecode(b"<b>\xff.onnx")
    Path(path).write_bytes(layered_model().SerializeToString().replace(b"layers.0", b"layers.\xfe"))
    cli("inspect", path, "--devices=2", "--html", "page.html")
    assert Page().data["title"] == "<b>\ufffd.onnx"
    assert Page().data["plan"]["nodes"][0]["module"] == "layers.\ufffd"


def test_a_page_that_cannot_be_written(cli):
    onnx.save(layered_model(), "model.onnx")
    assert "no/page.html" in cli("inspect", "model.onnx", "--html", "no/page.html", fails=True)
    assert "overwrite" in cli("inspect", "model.onnx", "--html", "./model.onnx", fails=True)
    assert onnx.load("model.onnx") == layered_model()
