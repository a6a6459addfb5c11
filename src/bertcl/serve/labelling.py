"""The labelling page's routes. Each answers with all that the page shows."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from bertcl.core.review import TRAITS
from bertcl.data.prose import is_within_word
from bertcl.pipelines.labelling import Labelling, Mark
from bertcl.pipelines.labelling.session import Offer, Status
from bertcl.serve.schemas import Text


class Skip(BaseModel):
    text: Text


class Decision(Skip):
    marks: list[Mark] = Field(fail_fast=True)


class View(BaseModel):
    domain: str
    folder: str
    labels: tuple[str, ...]
    traits: tuple[str, ...] = TRAITS
    offer: Offer | None
    word_edges: list[int]
    """Where in the offer's text a word may start or end, for the model and so for the labeller."""
    status: Status


def labelling_routes(labelling: Labelling) -> APIRouter:
    router = APIRouter()

    @router.get("/v1/labelling")
    def view(window: str = "") -> View:
        offer = labelling.offer(window)
        return View(
            domain=labelling.domain,
            folder=str(labelling.folder),
            labels=labelling.labels,
            offer=offer,
            word_edges=[at for at in range(len(offer.text)) if not is_within_word(offer.text, at)] if offer else [],
            status=labelling.status(),
        )

    @router.post("/v1/decide")
    def decide(body: Decision, window: str = "") -> View:
        labelling.decide(body.text, body.marks, window)
        return view(window)

    @router.post("/v1/skip")
    def skip(body: Skip, window: str = "") -> View:
        labelling.skip(body.text, window)
        return view(window)

    @router.post("/v1/undo")
    def undo(window: str = "") -> View:
        labelling.undo(window)
        return view(window)

    @router.post("/v1/learn")
    def learn(window: str = "") -> View:
        labelling.learn()
        return view(window)

    return router
