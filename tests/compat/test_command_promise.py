"""Every command, flag and setting, and the keys and columns of what they write."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from tiny import quick_options, save_rows, toy_rows

from bertcl import Model

# A flag that ends in = takes a value.
READING = (
    " --text-column= --aspect-column= --label-column= --start-column= --end-column= --category-column="
    " --category-columns= --labels= --header --no-header --delimiter= --sheet= --encoding= --format="
)
FLAGS = {
    "demo": "--out= --encoder= --device=",
    "check": "--json" + READING,
    "learn": "--domain= --dev= --preset= --encoder= --epochs= --seed= --update --extract --no-extract --set= --device= "
    "--json" + READING,
    "predict": "--text= --aspect= --domain= --out= --json --min-confidence= --review= --review-rows= --int8 "
    "--revision= --device= --ray=" + READING,
    "eval": "--domain= --json --int8 --revision= --device=" + READING,
    "analyze": "--text= --domain= --aspects= --out= --json --findings= --by= --min-confidence= --int8 --revision= "
    "--device=" + READING,
    "info": "--revision= --json",
    "pin": "",
    "unpin": "",
    "remove": "",
    "rollback": "--to=",
    "export": "--domain= --out= --revision=",
    "serve": "--port= --host= --token= --workers= --max-body-bytes= --max-items= --max-queue= --int8 --revision= "
    "--device=",
    "bench": "--data= --method= --preset= --order= --out= --encoder= --epochs= --seed= --set= --task= --domains= "
    "--max-rows= --on-dev --matrix --no-matrix --device= --ray=" + READING,
    "report": "--out= --against= --revision=",
}
SETTINGS = """
    layout=pair max_tokens=64 adapted_layers=1 capsule_width=8 capsule_dim=4 knowledge_capsules=2 knowledge_dim=4
    routing_iterations=2 neighbours=none bypass=true units=4 free_units=4 lenders=2 s_max=300 anneal_from=10
    sparsity=0.001 warm_start=true candidates=5 coupled_rate=0.5 consolidation=0.5 epochs=1 small_epochs=1
    large_domain=500 min_steps=0 batch_size=8 learning_rate=0.01 unit_rate=0.5 mask_rate=0.01 warmup=0.2
    label_smoothing=0.1 prior_weight=0.5 weight_decay=0.1 contrasts=0.1 best_epoch=true update_epochs=1
    extract_epochs=1 mixed_precision=false ewc_strength=2
"""
METHODS = "bcl no-ksm no-tsm uniform separate unprotected warm averaged ewc joint"
OWN_METHOD = """
class Mine:
    def __init__(self, settings, seed, device):
        assert (settings.batch_size, seed, device) == (8, 7, "cpu")

    def learn(self, domain, train, dev):
        assert isinstance(train, list) and isinstance(dev, list) and train[0].aspect in train[0].text

    def predict(self, domain, examples):
        return ["positive" for _ in examples]

    def weight_count(self):
        return 42
"""
EVALUATION = "rows accuracy macro_f1 commonest domains unfamiliar"
METRICS = (
    "accuracy macro_f1 pooled_accuracy pooled_macro_f1 backward_transfer worst_forgetting forward_transfer minutes"
)
PREDICTION = "text aspect domain label scores revision flags blended_with"
TEXT = "the lens is great"


def has(found, keys):
    assert set(keys.split()) <= set(found)


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def table(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("name", FLAGS)
def test_a_command_takes_its_flags(command, name):
    flags = [f"{flag}1" if flag.endswith("=") else flag for flag in FLAGS[name].split()]
    assert f"bertcl {name}" in command(name, *flags, "--help").out
    command(name, "--no-such-flag", "--help", status=2)


def test_version_and_the_status_of_a_mistake(command, tmp_path):
    assert command("--version").out.startswith("bertcl ")
    assert command("info", tmp_path / "missing", status=2).out == ""


def test_check(command, tmp_path):
    (file := tmp_path / "rows").write_text(f"{TEXT}|lens|good|4|8|optics\n|lens|good|||\n", encoding="utf-8")
    roles = ("text", "aspect", "label", "start", "end", "category")
    columns = [f"--{role}-column={number}" for number, role in enumerate(roles, 1)]
    options = ["--no-header", "--delimiter=|", "--encoding=utf-8", "--format=csv", "--labels=good=positive"]
    found = json.loads(command("check", file, *columns, *options, "--json").out)
    has(found, "rows labels set_aside format encoding columns texts_without_aspects warnings")
    has(found["set_aside"][0], "line reason label")
    assert found["labels"] == {"positive": 1}


def test_learn_with_every_setting_and_then_manage(command, encoder_dir, labelled, tmp_path):
    model, changes = tmp_path / "model", [f"--set={change}" for change in SETTINGS.split()]
    options = ["--preset=fast", "--encoder", encoder_dir, "--seed=1", "--device=cpu", "--json"]
    learned = json.loads(command("learn", model, labelled, "--domain=cameras", *options, *changes).out)
    has(learned, "domain revision rows held_out like unlike changed seconds extraction_seconds")
    has(learned["held_out"], EVALUATION)

    info = json.loads(command("info", model, "--json", "--revision=1").out)
    has(info, "revision settings domains revisions")
    has(info["settings"], " ".join(["preset", "encoder", *(change.split("=")[0] for change in SETTINGS.split())]))
    has(info["domains"][0], "name labels rows held_out pinned extracts categories revision size draws_on units")
    has(info["revisions"][0], "number change time current")

    dev = save_rows(tmp_path / "dev.csv", toy_rows(count=8, seed=8))
    command("learn", model, labelled, "--domain=cameras", "--update", "--no-extract", "--epochs=1", "--dev", dev)
    command("pin", model, "cameras")
    command("remove", model, "cameras", status=2)
    command("unpin", model, "cameras")
    command("remove", model, "cameras")
    assert not Model.open(model).domains
    command("rollback", model)
    command("rollback", model, "--to=1")
    assert Model.open(model).revision == 1


def test_predict_and_eval(command, shop, labelled, tmp_path):
    (answer,) = lines(command("predict", shop, "--text", TEXT, "--aspect=lens", "--json", "--revision=1").out)
    has(answer, PREDICTION)
    out, doubts = tmp_path / "out.csv", tmp_path / "doubts.csv"
    options = ["--domain=cameras", "--min-confidence=0.6", "--review", doubts, "--review-rows=3", "--json"]
    answers = lines(command("predict", shop, labelled, "--out", out, *options).out)
    has(answers[0], f"{PREDICTION} month input_label")
    has(table(out)[0], "text aspect domain label confidence score_negative score_positive revision flags error month")
    has(table(doubts)[0], "text aspect label suggested confidence domain month")
    assert (len(answers), len(table(out)), len(table(doubts))) == (24, 24, 3)
    score = json.loads(command("eval", shop, labelled, "--domain=cameras", "--json", "--int8").out)
    has(score, f"{EVALUATION} set_aside")


def test_analyze(command, shop, labelled, tmp_path):
    (review,) = lines(command("analyze", shop, "--text", TEXT, "--aspects=optics,power", "--json").out)
    assert [each["aspect"] for each in review["aspects"]] == ["optics", "power"]
    out, findings, page = tmp_path / "out.csv", tmp_path / "findings.csv", tmp_path / "page.html"
    options = ["--domain=cameras", "--out", out, "--findings", findings, "--findings", page, "--by=month", "--json"]
    reviews = lines(command("analyze", shop, labelled, *options).out)
    has(reviews[0], "text domain aspects revision flags month input_label")
    has(next(each for review in reviews for each in review["aspects"]), "aspect start end label scores")
    has(
        table(out)[0], "review_number text domain aspect start end label confidence score_negative revision flags error"
    )
    has(table(findings)[0], "topic reviews negative positive terms")
    assert page.is_file()


def test_a_bad_row_has_an_error_in_place_of_an_answer(command, shop, tmp_path):
    (file := tmp_path / "rows.csv").write_text(f"text,aspect\n{TEXT},lens\n,lens\n", encoding="utf-8")
    has(lines(command("predict", shop, file, "--json").out)[1], f"{PREDICTION} error")
    has(lines(command("analyze", shop, file, "--json").out)[1], "text domain aspects revision flags error")


def test_the_report_of_a_model(command, shop, tmp_path):
    command("report", shop, "--out", tmp_path / "model.csv", "--revision=2")
    has(table(tmp_path / "model.csv")[0], "domain source coupling units")


@pytest.fixture
def bench(command, encoder_dir, tmp_path):
    for name in ("cameras", "hotels"):
        for seed, split in enumerate(("train", "dev", "test")):
            save_rows(tmp_path / "data" / name / f"{split}.csv", toy_rows(name, 16, seed=seed))

    def run(*options):
        fixed = ["--data", tmp_path / "data", "--out", tmp_path / "runs", "--order=0", "--epochs=1", "--seed=7"]
        command("bench", *fixed, "--device=cpu", "--set=batch_size=8", *quick_options(encoder_dir), *options)
        return {path.name: json.loads(path.read_bytes()) for path in (tmp_path / "runs").glob("*.json")}

    return run


def test_bench_runs_every_method_and_a_users_own(bench, command, tmp_path):
    (own := tmp_path / "mine.py").write_text(OWN_METHOD, encoding="utf-8")
    example = shutil.copy(Path(__file__).parents[2] / "examples" / "word_votes.py", tmp_path)
    methods = [*METHODS.split(), "ewc ewc_strength=0.5", f"{own}:Mine", f"{example}:WordVotes"]
    files = bench(*(f"--method={method}" for method in methods))
    runs = {run["method"]: run for name, run in files.items() if name.endswith(".run.json")}
    assert set(runs) == {*METHODS.split(), "ewc ewc_strength=0.5", "mine.py:Mine", "word_votes.py:WordVotes"}
    for run in runs.values():
        has(run, "suite data preset method source order seed commit machine settings domains accuracy macro_f1")
        has(run, "seconds parameters answers")
        has(run["answers"]["cameras"], "labels by_true_label")
    assert (runs["mine.py:Mine"]["accuracy"], runs["mine.py:Mine"]["parameters"]) == ([[0.5], [0.5, 0.5]], 42)

    command("report", tmp_path / "runs", "--out", tmp_path / "runs.csv", "--against=separate")
    row, *_ = table(tmp_path / "runs.csv")
    has(row, "suite preset method runs parameters against paired_runs")
    for name in METRICS.split():
        has(row, f"{name} {name}_sd")
    for name in ("accuracy", "macro_f1"):
        has(row, f"{name}_difference {name}_difference_low {name}_difference_high")
    command("report", tmp_path / "runs", "--out", tmp_path / "runs.tex")
    assert "tabular" in (tmp_path / "runs.tex").read_text(encoding="utf-8")


def test_bench_on_a_part_of_the_data(bench):
    (run,) = bench("--domains=hotels", "--max-rows=8", "--on-dev", "--no-matrix", "--preset=fast").values()
    assert (run["method"], run["domains"]) == ("bcl", ["hotels"])


def test_bench_of_extraction(bench):
    ((name, run),) = bench("--task=extraction", "--set=extract_epochs=1").items()
    assert name.endswith(".extraction.json") and list(run["span_f1"]) == ["cameras", "hotels"]
    has(run, "suite preset seed commit machine settings seconds span_f1")
