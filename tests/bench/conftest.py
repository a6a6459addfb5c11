import pytest
from tiny import OPINIONS, quick_options, save_rows, toy_rows


@pytest.fixture
def bench(command, tmp_path, encoder_dir):
    for name, labels in (
        ("cameras", ["negative", "positive"]),
        ("hotels", list(OPINIONS)),
        ("phones", list(OPINIONS)[:2]),
    ):
        for seed, split in enumerate(("train", "test")):
            save_rows(tmp_path / "data" / name / f"{split}.csv", toy_rows(name, 64, labels, seed))

    def run(*options, out="runs", status=0):
        fixed = ["--data", tmp_path / "data", "--out", tmp_path / out, "--order", 0, *quick_options(encoder_dir)]
        return command("bench", *fixed, *options, status=status)

    return run
