"""A model whose only domains are private."""

import pytest

from bertcl import BertclError, Example, Model, read, samples
from bertcl.pipelines.labelling import Labelling, Mark

TEXT = "The lid rattles."


@pytest.mark.usefixtures("shared_encoder")
def test_the_ready_model_does_not_answer_unasked_for_a_private_domain(tmp_path):
    model = Model.create(tmp_path / "model")
    rows = [Example(TEXT, "lid", "negative"), Example("The spout is neat.", "spout", "positive")]
    model.learn("client", rows, private=True, extract=False, epochs=1, min_steps=1)
    for ask in lambda: model.analyze(TEXT), lambda: model.predict(rows), lambda: model.evaluate(rows):
        with pytest.raises(BertclError, match="--domain with one of: 'client', 'general'"):
            ask()
    # The same weights give the same answers in a comparison, though by themselves they would run in int8.
    comparison = model.evaluate(read(samples.DOMAINS["hotels"])[:60], "general", against=0).comparison
    assert comparison.changed == () and comparison.found == comparison.found_after != {}

    with Labelling(model, [TEXT], "second", tmp_path / "labels", private=True) as labelling:
        assert labelling.offer().marks == (Mark(8, 15, "negative", 4, 7, "plain"),)
