"""The bodies of requests and responses, from which the OpenAPI description is made."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from bertcl.core.results import DomainInfo
from bertcl.core.review import Prediction, Review
from bertcl.report.dates import DateOrder
from bertcl.serve.limits import Limits

# A constraint also makes pydantic refuse half of a Unicode character, which JSON can spell but UTF-8 cannot.
Text = Annotated[str, Field(min_length=0)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Column = Annotated[str, Field(min_length=1)]  # A survey's heading is its whole question.
Kind = Literal["aspects", "reviews"]


class ReviewItem(BaseModel):
    model_config = ConfigDict(json_schema_extra={"not": {"required": ["domain"]}})

    text: Text = Field(examples=["The lens is sharp, but the battery is poor."])

    @model_validator(mode="before")
    @classmethod
    def _has_no_domain(cls, item: Any) -> Any:
        """Other keys, such as an id, are harmless. This one would be ignored, and another domain would answer."""
        if isinstance(item, dict) and "domain" in item:
            raise ValueError("`domain` belongs beside `items`, with one request for each domain")
        return item


class Item(ReviewItem):
    aspect: Text = Field(examples=["lens"])
    start: int | None = Field(None, description="The aspect's place in characters, if it occurs more than once.")
    end: int | None = None


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")  # A misspelt "domain" would silently let the model choose one.

    domain: Name | None = Field(None, description="Without it, the model chooses one for each text.")
    min_confidence: float = Field(0.0, ge=0, le=1, description="Below this probability the label is `unsure`.")


class PredictRequest(_Request):
    items: list[Item] = Field(fail_fast=True)


class AnalyzeRequest(_Request):
    items: list[ReviewItem] = Field(fail_fast=True)
    aspects: list[Name] | None = Field(None, max_length=64, description="Answer for these categories, not for terms.")
    vectors: bool = Field(False, description="Also give what /v1/report needs to find topics without reading again.")


class Predictions(BaseModel):
    predictions: list[Prediction]


class Analyses(BaseModel):
    analyses: list[Review]
    vectors: list[str] = Field(default=[], description="If asked for. Send each to /v1/report, as its `vectors`.")


class Domains(BaseModel):
    revision: int
    domains: list[DomainInfo]


class About(BaseModel):
    version: str
    preset: str
    limits: Limits


class Status(BaseModel):
    status: Literal["ok"] = "ok"


class Problem(BaseModel):
    detail: str = Field(description="The cause and the remedy.")
    columns: list[str] = Field([], description="For a table that cannot be read, the columns to choose from.")


class FileOptions(BaseModel):
    """Apart from the first two, these are the library's `ReadOptions`."""

    name: Name = Field("The file", description="Its name, for messages.")
    kind: Kind | None = Field(None, description="By default `aspects` if the file marks any, or else `reviews`.")
    text: list[Column] = Field([], description="Repeat it for a review that is in several columns.")
    aspect: Column | None = None
    every_row: bool = Field(False, description="Also read second copies of a review, and the company's own rows.")
    header: bool | None = None
    delimiter: Name | None = None
    sheet: Name | None = None
    encoding: Name | None = None
    format: Name | None = None


class ReportOptions(FileOptions):
    kind: Kind
    form: Literal["csv", "tsv", "xlsx", "json", "jsonl", "parquet", "findings", "summary", "topics"] = Field(
        "csv", description="A table of the answers, or for whole reviews the findings: a page, JSON or a topic sheet."
    )
    by: list[Column] = []
    date: Column | None = None
    date_order: DateOrder | None = None
    as_of: Column | None = Field(None, description="The day, or the column, that '2 days ago' counts back from.")
    stars: Column | None = None
    keep_personal: bool = Field(False, description="Do not mask e-mail addresses and phone, card or account numbers.")
    quotes: bool = Field(True, description="Without them, the findings have figures alone.")


class FileRow(BaseModel):
    text: str
    aspect: str
    cells: list[Any] = Field(description="The row's other cells, in the order of `columns`.")
    item: Item | None = Field(description="What to send for an answer. If there is nothing, `error` says why.")
    error: str | None


class FileRows(BaseModel):
    kind: Kind
    columns: list[str]
    rows: list[FileRow]
    notes: list[str]
    names: tuple[str, ...] = Field(description="All the columns, if it is a table.")
    text_columns: tuple[str, ...] = Field(description="Those that were read as the text.")
    aspect_column: str | None


class Sheet(BaseModel):
    format: Literal["csv", "tsv", "xlsx", "json", "jsonl", "parquet"] = "csv"
    columns: list[Text] = Field(max_length=16_384, fail_fast=True)
    rows: list[Annotated[list[Text | bool | int | float | None], Field(fail_fast=True)]] = Field(fail_fast=True)
