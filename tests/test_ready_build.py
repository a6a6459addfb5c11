"""How the ready model is learned, on the tiny encoder."""

import random
import shutil

import pytest
import torch
from shared_data import DATA, needs_data

from bertcl import Model
from bertcl.core.presets import preset
from bertcl.encoders.backbone import load_backbone
from bertcl.runtime.opinions import OPINION
from corpus.marks import HELD_OUT, TRADES
from ready import augment, public, written
from ready.build import save
from ready.clauses import clause
from ready.distil import taught
from ready.fit import fit, untrained
from ready.losses import by_head
from ready.meanings import DIMENSIONS, Meanings
from ready.reviews import Mark, Review, edited, joined, surely, whole
from ready.vectors import solved


def opinions(review):
    marks = (each for each in review.marks if each.role == OPINION)
    return [[span and review.text[slice(*span)] for span in (each.span, each.about)] for each in marks]


def marked(thing, word, label, trait="plain"):
    text = f"the {thing} is {word}"
    span, aspect = (len(text) - len(word), len(text)), (4, 4 + len(thing))
    opinion = Mark(span, OPINION, 1, aspect, True, surely(label), [trait])
    return whole(text, opinion, *public.aspect_marks([(aspect, surely(label))]), marked="fully")


def test_marks_follow_their_words_through_edits_and_joins():
    review = edited(marked("bed", "awful", "negative"), [(0, 4, ""), (4, 7, "sofa"), (11, 11, "so "), (16, 16, "!")])
    both = joined(marked("zoom", "great", "positive"), Review(", "), review)
    assert (both.text, opinions(both)) == (
        "the zoom is great, sofa is so awful!",
        [["great", "zoom"], ["awful", "sofa"]],
    )


def test_a_clause_stops_short_of_other_opinions_and_keeps_its_aspect():
    text = "@shop The bed was soft, but it creaked all night. Never again."
    spans = [(18, 22), (31, 48)]
    assert [clause(text, span, (10, 13), spans) for span in spans] == ["The bed was soft", "bed it creaked all night"]


def test_composing_keeps_the_corpus_s_opinions_and_none_of_the_trades_held_out(tmp_path):
    def words(reviews):
        return {"".join(said.lower().split()).strip(".。!") for each in reviews for said, _ in opinions(each)}

    for name in ("pet-supplies", HELD_OUT[0]):
        shutil.copy(TRADES / f"{name}.tsv", tmp_path)
    rows = [row for row in written.written(tmp_path) if not row.heading]
    assert {row.trade for row in rows} == {"pet-supplies"}
    assert words(augment.composed(rows, [Review("Hello.")], random.Random(0))) == words(row.review for row in rows)


@needs_data
def test_it_learns_from_no_product_that_it_is_measured_on():
    unseen = {
        line.partition("####")[0] for path in DATA.glob("dmaste/[bg][or]*/*") for line in path.open(encoding="utf-8")
    }
    learned = {review.text for review in public.dmaste(DATA)}
    assert len(learned) > 3000 and len(unseen) > 900 and not learned & unseen


def test_the_solved_head_gives_the_vectors_that_are_wanted(encoder_dir):
    backbone = load_backbone(preset("fast", encoder_dir, start="nothing", layout="span"), device="cpu")
    wanted = dict(zip(("lens", "room", "pool"), torch.eye(DIMENSIONS), strict=False))
    reviews = [Review(word, [Mark((0, len(word)), meaning=[word])]) for word in wanted]
    weights = solved(backbone, untrained(backbone, 2, 4), reviews, lambda texts: wanted[texts[0]])
    rows = [backbone.tokenizer.plain(each.ids) for each in backbone.tokenizer.split([*wanted])]
    states = backbone.encoder(batch := backbone.encoder.batch(rows))[batch.tokens][1::3]
    given = by_head(states @ weights["head_weight"].T + weights["head_bias"], 1)["vectors"]
    assert (torch.cosine_similarity(given, torch.stack([*wanted.values()])) > 0.9).all()


def test_a_stage_learns_its_marks_and_can_teach_them(encoder_dir, tmp_path):
    settings = preset("fast", encoder_dir, start="nothing", layout="span")
    backbone, kinds = load_backbone(settings, device="cpu"), [("great", "positive"), ("broken", "negative", "safety")]
    reviews = [marked(thing, *kind) for thing in ("lens", "room", "pool") for kind in kinds] * 700
    torch.manual_seed(0)
    weights = fit(backbone, untrained(backbone, 2, 4), reviews, 0.02, Meanings(tmp_path), tmp_path / "checkpoint")
    save(backbone, settings, weights, reviews[:6], tmp_path / "model")
    (found,) = Model.open(tmp_path / "model").analyze("the lens is broken")[0].opinions
    assert (found.aspect, found.opinion, found.label, found.harm) == ("lens", "broken", "negative", "safety")

    (labelled,) = taught(backbone, weights, [Review("the room is great")])
    (mark,) = (each for each in labelled.marks if each.linked)
    assert (mark.span, mark.about, mark.polarity) == ((12, 17), (4, 8), pytest.approx([0, 0, 1], abs=0.2))
