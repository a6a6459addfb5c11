import hashlib
import threading
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from shared_data import DATA, needs_data

from bertcl import DataError
from bertcl.bench import download
from bertcl.bench.result import load_results


@contextmanager
def serving(folder):
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_sums_are_checked_and_good_files_are_not_fetched_again(tmp_path):
    (tmp_path / "a.json").write_bytes(b"right")
    cache, places = tmp_path / "cache", {"a.json": "a.json"}
    expected = hashlib.sha256(hashlib.sha256(b"right").hexdigest().encode()).hexdigest()
    with serving(tmp_path) as source:
        with pytest.raises(DataError, match="SHA-256"):
            download.download(cache, source, places, "0" * 64)
        with pytest.raises(DataError, match=r"404.*--data"):
            download.download(cache, source, {"b.json": "b.json"}, expected)
        (cache / "a.json").write_bytes(b"damaged")
        download.download(cache, source, places, expected)
    assert (download.download(cache, source, places, expected) / "a.json").read_bytes() == b"right"


@needs_data
def test_bench_without_data_fetches_the_19_tasks(command, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(
        "from statistics import mode\n"
        "class Commonest(dict):\n"
        "    def learn(self, domain, train, dev): self[domain] = mode(row.label for row in train)\n"
        "    def predict(self, domain, examples): return [self[domain]] * len(examples)\n"
    )
    assert download.SOURCE.rpartition("/")[2] in (DATA / "sources.tsv").read_text()
    monkeypatch.setenv("BERTCL_CACHE", str(tmp_path / "cache"))
    with serving(DATA / "asc19") as source:
        monkeypatch.setattr(download, "SOURCE", source)
        said = command(
            "bench", "--method", f"{tmp_path / 'mine.py'}:Commonest", "--order", 2, "--out", tmp_path / "runs"
        )
    assert "72.06" in said.out
    assert load_results(tmp_path / "runs")[0].domains[0] == "Bing5domains_CanonG3"
