"""One study's spans."""

import json

from coscientist.domain.spans import SpanRecord
from coscientist.memory.database import StudyFile


class Spans:
    def __init__(self, file: StudyFile, study: str) -> None:
        self._file = file
        self._study = study

    def save_span(self, span: SpanRecord) -> None:
        encoded = {"attributes": json.dumps(span.attributes), "link": span.link and "/".join(span.link)}
        self._file.insert("spans", {"study": self._study, **vars(span), **encoded}, replace=True)

    def all(self) -> list[SpanRecord]:
        spans = []
        for row in self._file.rows("SELECT * FROM spans WHERE study = ? ORDER BY start_ns", self._study):
            fields = {**row, "attributes": json.loads(row["attributes"])}
            fields["link"] = row["link"] and tuple(row["link"].split("/"))
            del fields["study"]
            spans.append(SpanRecord(**fields))
        return spans

    def trace_ids(self) -> list[str]:
        sql = "SELECT trace_id FROM spans WHERE study = ? GROUP BY trace_id ORDER BY min(start_ns)"
        return [row["trace_id"] for row in self._file.rows(sql, self._study)]
