"""Lists of the events that fit a selection and were reported in a period."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import orjson

from schemas.messages.common import SEVERITIES
from schemas.messages.tags import SEVERITY_RANK, tag
from stream.archive.period import Period
from stream.archive.reader import Archive
from stream.archive.selection import Selection

if TYPE_CHECKING:
    from monitor.output import Json


@dataclass(frozen=True, slots=True)
class Listing:
    """An event is reported by the first message with its highest severity."""

    archive: Archive
    selection: Selection
    period: Period = field(default_factory=Period)

    def open_counts(self) -> dict[str, int]:
        """By their severity now, whichever the selection asks for."""
        counts = dict(self._rows("SELECT severity, count(*) FROM archive_events WHERE is_open AND {} GROUP BY 1"))
        return {severity: counts.get(rank, 0) for rank, severity in enumerate(SEVERITIES)}

    def open_now(self) -> list[Json]:
        """The newest message of each."""
        rows = self._rows(f"SELECT event_id FROM archive_events WHERE is_open AND severity >= {self._lowest} AND {{}}")
        return self.archive.newest_messages(event_id for (event_id,) in rows)

    def calmed(self, limit: int) -> list[str]:
        """The ids of those that have ended, or sunk below the severity asked for; the latest first."""
        rows = self._rows(
            f"""SELECT event_id FROM archive_events WHERE {"+" * (not self._lowest)}peak >= {self._lowest}
            AND (NOT is_open OR severity < {self._lowest}) AND {{}} ORDER BY time_us DESC LIMIT {limit:d}"""
        )
        return [event_id for (event_id,) in rows]

    def history(self, limit: int, offset: int = 0) -> list[str]:
        """Their ids, the last reported first."""
        # One part for each peak, so that each is read in order from the index.
        parts = " UNION ALL ".join(
            f"SELECT event_id, peak_us, rowid FROM archive_events WHERE peak = {peak} AND {{0}}"
            for peak in range(self._lowest, len(SEVERITIES))
        )
        return [row[0] for row in self._rows(f"{parts} ORDER BY 2 DESC, 3 DESC LIMIT {limit:d} OFFSET {offset:d}")]

    def count(self) -> int:
        peaks = ", ".join(map(str, range(self._lowest, len(SEVERITIES))))
        return self._rows(f"SELECT count(*) FROM archive_events WHERE peak IN ({peaks}) AND {{}}")[0][0]

    @property
    def _lowest(self) -> int:
        return SEVERITY_RANK[self.selection.wanted.severity]

    def _rows(self, query: str) -> list[Any]:
        """The query has braces where the conditions go."""
        values: list[object] = []

        def bound(value: object) -> str:
            values.append(value)
            return f"?{len(values)}"

        clauses = [f"peak_us BETWEEN {bound(self.period.first_us)} AND {bound(self.period.last_us)}"]
        if types := self.selection.wanted.types:
            clauses.append(f"type IN ({', '.join(map(bound, types))})")
        for criterion in self.selection.criteria:
            members = f"(SELECT value FROM json_each({bound(orjson.dumps(list(criterion.norad_ids)).decode())}))"
            either = [f"norad_id IN {members}", f"other_norad_id IN {members}"]
            if criterion.field != "object":  # a rate event names no object, and a fleet's members change
                tags = (f"\n{tag(criterion.field, value)}\n" for value in criterion.values)
                either += [f"instr(tags, {bound(each)})" for each in tags]
            clauses.append(f"({' OR '.join(either)})")
        return self.archive.query(query.format(" AND ".join(clauses)), values)
