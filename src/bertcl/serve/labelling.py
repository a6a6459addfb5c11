"""The labelling page's routes. Each answers with all that the page shows."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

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
    offer: Offer | None
    status: Status


def labelling_routes(labelling: Labelling) -> APIRouter:
    router = APIRouter()

    @router.get("/v1/labelling")
    def view() -> View:
        return View(
            domain=labelling.domain,
            folder=str(labelling.folder),
            labels=labelling.labels,
            offer=labelling.offer(),
            status=labelling.status(),
        )

    @router.post("/v1/decide")
    def decide(body: Decision) -> View:
        labelling.decide(body.text, body.marks)
        return view()

    @router.post("/v1/skip")
    def skip(body: Skip) -> View:
        labelling.skip(body.text)
        return view()

    @router.post("/v1/undo")
    def undo() -> View:
        labelling.undo()
        return view()

    @router.post("/v1/learn")
    def learn() -> View:
        labelling.learn()
        return view()

    return router
