import csv
import json
import os
import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from ipaddress import ip_address

import psutil
import pytest
from tiny import QUICK, toy_rows
from typer.testing import CliRunner

from bertcl import BertclError, Model
from bertcl.cli import app
from bertcl.cluster import connected, find_tables, predict_files, spread
from bertcl.cluster.files import answer_batches
from bertcl.output.files import open_output


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    return result


def write(path, examples):
    path.parent.mkdir(parents=True, exist_ok=True)
    with open_output(path, columns=("id", "text", "aspect", "label")) as file:
        for number, each in enumerate(examples):
            file.write({"id": number, "text": each.text, "aspect": each.aspect, "label": each.label})


def processes(node):
    started = [psutil.Process(info.process.pid) for infos in node.all_processes.values() for info in infos]
    return started + [child for process in started for child in process.children(recursive=True)]


def busy_scorer(node):
    for _ in range(6000):
        for process in processes(node):
            with suppress(psutil.Error):
                if process.cmdline()[:1] and "_answer" in process.cmdline()[0]:
                    return process
        time.sleep(0.01)
    pytest.fail("a node was given no rows")


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def test_jobs_run_on_both_nodes_survive_a_death_and_outlast_an_error(cluster, tmp_path):
    def work(job):
        import ray

        if job == "bad":
            raise BertclError("This job is wrong.")
        if job == "dies" and not (tmp_path / job).exists():
            (tmp_path / job).touch()
            os._exit(1)
        (tmp_path / job).touch()
        while job in "ab" and not all((tmp_path / each).exists() for each in "ab"):  # These two must run side by side.
            time.sleep(0.05)
        return job, ray.get_runtime_context().get_node_id()

    nodes = {}
    with pytest.raises(BertclError, match=r"^This job is wrong\.$"):
        nodes.update(spread(cluster.address, work, ["bad", "a", "b", "dies"]))
    assert nodes.keys() == {"a", "b", "dies"}
    assert nodes["a"] != nodes["b"]


def test_the_cluster_uses_loopback_only(cluster):
    ends = [
        end.ip
        for node in cluster.list_all_nodes()
        for process in processes(node)
        for connection in process.net_connections()
        for end in (connection.laddr, connection.raddr)
        if end
    ]
    assert ends
    assert all(ip_address(ip.removeprefix("::ffff:")).is_loopback for ip in ends)


def test_bench_gives_the_same_results_as_on_one_machine(cluster, encoder_dir, tmp_path):
    for domain in ("cameras", "hotels"):
        write(tmp_path / "data" / domain / "train.csv", toy_rows(domain, 32))
        write(tmp_path / "data" / domain / "test.csv", toy_rows(domain, 16, seed=1))
    settings = [word for name, value in QUICK.items() for word in ("--set", f"{name}={json.dumps(value)}")]
    arguments = "bench", "--data", tmp_path / "data", "--encoder", encoder_dir, "--epochs", 1, "--order", "1,2"
    run(*arguments, *settings, "--out", tmp_path / "here")
    run(*arguments, *settings, "--out", tmp_path / "there", "--ray", cluster.address)
    here, there = (
        {file.name: json.loads(file.read_text())["accuracy"] for file in (tmp_path / out).glob("*.run.json")}
        for out in ("here", "there")
    )
    assert len(here) == 2
    assert there == here
    assert not (tmp_path / "there" / "models").exists()


def test_each_row_comes_out_once_though_a_worker_and_a_node_die(cluster, model_dir, model_copy, tmp_path, monkeypatch):
    source, names = tmp_path / "in", ["a.csv", "b.csv", "c.csv", "year=2026/d.parquet"]
    for name, count in zip(names, [8000, 0, 3, 700], strict=True):
        write(source / name, toy_rows("hotels", count, seed=count))
    with (source / "c.csv").open("a", newline="") as file:
        csv.writer(file).writerow([3, "", "a row with no text", ""])
    (source / "_SUCCESS").touch()
    choice = "--domain", "hotels", "--int8", "--min-confidence", 0.8
    for name in names:
        (tmp_path / "alone" / name).parent.mkdir(parents=True, exist_ok=True)
        run("predict", model_dir, source / name, "--out", tmp_path / "alone" / name, *choice)

    (second,), killed, hold = cluster.worker_nodes, [], tmp_path / "hold"

    def held_answer(*arguments):
        """So that both nodes are sure to be at work when they are killed."""
        from bertcl.cluster.files import _answer

        while hold.exists():
            time.sleep(0.05)
        return _answer(*arguments)

    def kill():
        try:
            for node in (second, cluster.head_node):
                killed.append(busy_scorer(node))
                killed[-1].kill()
            cluster.remove_node(second, allow_graceful=False)
        finally:
            hold.unlink()

    def interrupted(*arguments, **options):
        answers = answer_batches(*arguments, **options)
        yield next(answers)
        Model.open(model_copy).remove("hotels")
        shutil.rmtree(model_copy)
        hold.touch()
        with ThreadPoolExecutor(1) as pool:
            killing = pool.submit(kill)
            yield from answers
        killing.result()

    monkeypatch.setattr("bertcl.cluster.files._answer", held_answer)
    monkeypatch.setattr("bertcl.cluster.files.answer_batches", interrupted)
    result = run("predict", model_copy, source, "--ray", cluster.address, "--out", tmp_path / "out", *choice)
    assert len(killed) == 2
    assert "1 of 8,704 rows have no answer" in result.stderr
    assert find_tables(tmp_path / "out") == ([tmp_path / "out" / name for name in names], [])
    for name in names:
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / "alone" / name).read_bytes()


def test_analyze_merges_many_files_into_the_findings_that_one_machine_gives(cluster, model_dir, tmp_path):
    for name, count in (("a.csv", 600), ("more/b.parquet", 40)):
        write(tmp_path / "in" / name, toy_rows("hotels", count, seed=count))
    made = []
    for place, where in (("here", ()), ("there", ("--ray", cluster.address))):
        outputs = [tmp_path / f"{place}{suffix}" for suffix in (".csv", ".html", ".json")]
        flags = [word for pair in zip(("--out", "--findings", "--summary"), outputs, strict=True) for word in pair]
        run("analyze", model_dir, tmp_path / "in", "--domain", "hotels", "--by", "file", *flags, *where)
        made.append([path.read_bytes() for path in outputs])
    assert made[0] == made[1]
    groups = json.loads(made[1][2])["groups"]["file"]
    assert {each["group"]: each["reviews"] for each in groups} == {"a.csv": 600, "more/b.parquet": 40}


def test_mistakes_are_named_and_leave_nothing(head, model_dir, tmp_path):
    write(tmp_path / "in" / "a.csv", toy_rows(count=4))
    arguments = "predict", model_dir, tmp_path / "in", "--ray", head.address, "--out", tmp_path / "out"
    with connected(head.address):
        with pytest.raises(BertclError, match="no domain 'boats'"):
            run(*arguments, "--domain", "boats")
        (broken := tmp_path / "in" / "b.parquet").write_bytes(b"PAR1 and no more")
        with pytest.raises(BertclError, match=r"b\.parquet: this Parquet file is damaged"):
            run(*arguments)
        with pytest.raises(BertclError, match=r"b\.parquet: this Parquet file is damaged"):
            list(predict_files(model_dir, [broken]))
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_an_unreachable_cluster_gives_a_clear_error(closed_port, tmp_path):
    write(tmp_path / "in" / "a.csv", toy_rows(count=4))
    with pytest.raises(BertclError, match=f"No Ray cluster answers at {closed_port}"):
        run("predict", "model", tmp_path / "in", "--ray", closed_port, "--out", tmp_path / "out")
    with pytest.raises(BertclError, match="No Ray cluster answers"):
        list(spread(closed_port, abs, [1]))
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("address", ["", "local", "127.0.0.1", "127.0.0.1:port", "127.0.0.1:99999", "ray://[::1]:1"])
def test_what_is_not_an_address_is_refused(address):
    with pytest.raises(BertclError, match="HOST:PORT"):
        list(spread(address, abs, [1]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["in"], "takes a FOLDER and --out"),
        (["in", "--out", "out", "--json"], "Leave out"),
        (["in/a.csv", "--out", "out"], "not a folder"),
        (["empty", "--out", "out"], "holds no file"),
        (["in", "--out", "in/out"], "is inside"),
    ],
)
def test_wrong_arguments_are_refused(closed_port, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "in" / "a.csv", toy_rows(count=4))
    (tmp_path / "empty").mkdir()
    with pytest.raises(BertclError, match=message):
        run("predict", "model", *arguments, "--ray", closed_port)
