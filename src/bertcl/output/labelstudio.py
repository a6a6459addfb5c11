"""Answers as Label Studio's pre-annotations, for a project whose `Labels` is named label and whose `Text` text."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bertcl.core.errors import DataError
from bertcl.core.review import Aspect, InputRow, Opinion, Prediction, Review
from bertcl.output.files import FilePath, Writer, open_output


class Tasks:
    """A task for each text. Rows that follow each other with one text share it."""

    def __init__(self, writer: Writer) -> None:
        self._writer, self._text = writer, ""
        self._results: dict[str, dict[str, Any]] = {}

    def add_row(self, row: InputRow, place: tuple[int, int] | None) -> None:
        """`place` is that of its aspect, if that is in the text."""
        self._turn_to(row)
        if row.prediction and place:
            self._span(*place, _suggestion(row.prediction), row.prediction)

    def add_review(self, review: Review) -> None:
        self._turn_to(review)
        for opinion in review.opinions:
            words = self._span(opinion.start, opinion.end, f"opinion {_suggestion(opinion)}", opinion)
            if opinion.aspect_start is not None and opinion.aspect_end is not None:
                aspect = self._span(opinion.aspect_start, opinion.aspect_end, "aspect", opinion)
                link = {"type": "relation", "from_id": words, "to_id": aspect, "direction": "right"}
                self._results[words + aspect] = link
        judged = {opinion.aspect_start for opinion in review.opinions}
        for each in review.aspects:
            if each.start is not None and each.end is not None and each.start not in judged:
                self._span(each.start, each.end, _suggestion(each), each)

    def flush(self) -> None:
        if self._text:
            results = list(self._results.values())
            score = min((result["score"] for result in results if "score" in result), default=1.0)
            prediction = {"model_version": "bertcl", "score": score, "result": results}
            self._writer.write({"data": {"text": self._text}, "predictions": [prediction]})
        self._text, self._results = "", {}

    def _turn_to(self, row: InputRow | Review) -> None:
        if row.text != self._text and not row.error:
            self.flush()
            self._text = row.text

    def _span(self, start: int, end: int, tag: str, answer: Prediction | Aspect | Opinion) -> str:
        name = f"{tag.replace(' ', '-')}-{start}-{end}"
        value = {"start": start, "end": end, "text": self._text[start:end], "labels": [tag]}
        fixed = {"id": name, "from_name": "label", "to_name": "text", "type": "labels"}
        self._results[name] = fixed | {"value": value, "score": answer.confidence}
        return name


@contextmanager
def open_tasks(path: FilePath) -> Iterator[Tasks]:
    if Path(path).suffix.lower() != ".json":
        raise DataError(f"Label Studio imports its tasks as JSON. End the name {path} with .json.")
    with open_output(path) as writer:
        yield (tasks := Tasks(writer))
        tasks.flush()


def _suggestion(answer: Prediction | Aspect | Opinion) -> str:
    """The likeliest label, even of an answer that is `unsure`."""
    return max(answer.scores, key=answer.scores.__getitem__)
