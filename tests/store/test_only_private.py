"""A model whose only domains are private."""

import pytest

from bertcl import BertclError, Example, Model
from bertcl.pipelines.labelling import Labelling, Mark

TEXT = "The lid rattles."


def test_the_ready_model_does_not_answer_unasked_for_a_private_domain(tmp_path):
    model = Model.create(tmp_path / "model")
    rows = [Example(TEXT, "lid", "negative"), Example("The spout is neat.", "spout", "positive")]
    model.learn("client", rows, private=True, extract=False, epochs=1, min_steps=1)
    for ask in lambda: model.analyze(TEXT), lambda: model.predict(rows), lambda: model.evaluate(rows):
        with pytest.raises(BertclError, match="--domain with one of: 'client', 'general'"):
            ask()
    assert model.analyze(TEXT, "general")[0].opinions == Model.open(model.path, revision=0).analyze(TEXT)[0].opinions

    with Labelling(model, [TEXT], "second", tmp_path / "labels", private=True) as labelling:
        assert labelling.offer().marks == (Mark(8, 15, "negative", 4, 7),)
