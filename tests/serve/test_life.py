"""Starting, taking up revisions, and stopping."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from tiny import tiny_model, toy_rows

from bertcl import BertclError, Model, ModelError
from bertcl.serve import serve

ITEM = {"text": "the lens is great", "aspect": "lens"}


def ask(client, domain="cameras", item=ITEM):
    response = client.post("/v1/predict", json={"domain": domain, "items": [item]})
    return response.raise_for_status().json()["predictions"][0]


def contents(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def test_it_is_alive_but_not_ready_until_the_encoder_is_warm(start, model_dir, until):
    model, loaded = Model.open(model_dir), threading.Event()
    predict = model.predict
    model.predict = lambda *arguments, **options: loaded.wait(60) and predict(*arguments, **options)
    client = start(model, ready=False)
    assert client.get("/health").status_code == 200
    assert client.get("/ready").status_code == 503
    assert client.post("/v1/predict", json={"items": [ITEM]}).status_code == 503
    loaded.set()
    until(lambda: client.get("/ready").status_code == 200)


def test_an_empty_model_is_ready_once_it_has_a_domain(start, tmp_path, encoder_dir, until):
    writer = tiny_model(tmp_path, encoder_dir)
    client = start(Model.open(tmp_path))
    assert "no domain yet" in client.get("/ready").json()["detail"]
    writer.learn("cameras", toy_rows(count=16), epochs=1, extract=False)
    until(lambda: client.get("/ready").status_code == 200)
    assert ask(client)["revision"] == 1


def test_new_revisions_are_taken_up_and_no_request_is_dropped(start, model_copy, until):
    client, writer, done = start(Model.open(model_copy)), Model.open(model_copy), threading.Event()
    old, answers, item = writer.revision, [], {"text": "the pool is great", "aspect": "pool"}

    def keep_asking():
        while not done.is_set():
            answers.append(ask(client, None, item))

    with ThreadPoolExecutor(3) as pool:
        clients = [pool.submit(keep_asking) for _ in range(3)]
        try:
            until(lambda: answers)
            writer.remove("hotels")
            until(lambda: answers[-1]["revision"] == old + 1)
            writer.rollback()
            until(lambda: answers[-1]["revision"] == old)
        finally:
            done.set()
    assert [each.exception() for each in clients] == [None] * 3
    expected = {n: Model.open(model_copy, revision=n).predict([item])[0].scores for n in (old, old + 1)}
    assert expected[old] != expected[old + 1]
    for answer in answers:
        assert answer["scores"] == pytest.approx(expected[answer["revision"]], abs=1e-5)


def test_a_damaged_revision_leaves_the_old_one_serving(start, model_copy, tmp_path, until, caplog):
    client = start(Model.open(model_copy))
    before, newer = ask(client), Model.open(shutil.copytree(model_copy, tmp_path / "newer"))
    newer.pin("cameras")
    manifest = f"revisions/{newer.revision}.json"
    shutil.copytree(tmp_path / "newer/parts", model_copy / "parts", dirs_exist_ok=True)
    (model_copy / manifest).write_text("damaged")
    (tmp_path / "newer/bertcl.json").replace(model_copy / "bertcl.json")

    until(lambda: "bertcl_stale 1.0" in client.get("/metrics").text)
    assert ask(client) == before
    assert client.get("/ready").status_code == 200

    (tmp_path / "newer" / manifest).replace(model_copy / manifest)
    until(lambda: "bertcl_stale 0.0" in client.get("/metrics").text)
    assert ask(client)["revision"] == newer.revision
    assert caplog.text.count("does not match its checksum") == 1


def test_a_port_in_use_is_explained(model):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(BertclError, match="another --port"):
        serve(model, port=taken.getsockname()[1])


def test_an_encoder_that_cannot_be_loaded_stops_the_server(model_dir, tmp_path):
    with pytest.raises(ModelError, match="could not be loaded"):
        serve(Model.open(model_dir, encoder=tmp_path), port=0)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_the_command_serves_writes_nothing_logs_no_text_and_stops_cleanly(model_copy):
    before = contents(model_copy)
    command = [sys.executable, "-m", "bertcl", "serve", model_copy, "--port", "0", "--max-items", "1"]
    environment = {name: value for name, value in os.environ.items() if name != "BERTCL_TOKEN"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as process:
        try:
            url = next(match[0] for line in process.stdout if (match := re.search(r"http://127\.0\.0\.1:\d+", line)))
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                assert ask(client)["label"] == "positive"
                assert client.post("/v1/predict", json={"items": [ITEM] * 2}).status_code == 422
            process.send_signal(signal.SIGINT)
            log, _ = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode in (0, 130)
    assert log == ""
    assert contents(model_copy) == before
