import json
import pickle
from contextlib import suppress
from dataclasses import asdict, replace

import numpy as np
from opinions import analysed
from pydantic import TypeAdapter

from bertcl import Analysis
from bertcl.pipelines.journal import open_journal

PLAIN = analysed("The [lid] {-leaks}.")
EMBEDDED = replace(
    PLAIN, opinions=(replace(PLAIN.opinions[0], vector=np.array([0.0, 1.0])),), vector=np.array([1.0, 0])
)


def vectors(analysis):
    return analysis.vector.tolist(), analysis.opinions[0].vector.tolist()


def test_vectors_are_in_no_output():
    assert (EMBEDDED, repr(EMBEDDED), json.dumps(asdict(EMBEDDED))) == (PLAIN, repr(PLAIN), json.dumps(asdict(PLAIN)))
    assert b"vector" not in TypeAdapter(Analysis).dump_json(EMBEDDED)


def test_vectors_survive_a_copy_a_cluster_and_a_resumed_run(tmp_path):
    with suppress(KeyboardInterrupt), open_journal(tmp_path / "out.csv", lambda _: [EMBEDDED], None) as journal:
        journal.answer([PLAIN])
        raise KeyboardInterrupt
    with open_journal(tmp_path / "out.csv", None, None) as journal:
        (resumed,) = journal.answer([PLAIN])
    for each in (resumed, replace(EMBEDDED, domain="other"), pickle.loads(pickle.dumps(EMBEDDED))):
        assert vectors(each) == ([1, 0], [0, 1])
