"""The fleet report as terminal text, CSV and HTML."""

import textwrap

from monitor.rates.counts import ANY, MANEUVER, SEEN_DAYS
from monitor.rates.wording import title
from schemas.errors import UserError
from schemas.settings.fleets import Fleet
from schemas.text import printable
from stream.archive.reader import Archive
from stream.reports.fleet import figures, findings
from stream.reports.fleet.findings import Cell, Table
from stream.reports.fleet.periods import Span, choose_periods
from stream.reports.fleet.roster import Roster
from stream.reports.fleet.totals import ALL_DAYS, ALL_SETS, Totals
from stream.reports.html import render
from stream.reports.tables import csv_bytes
from stream.reports.wording import number

TERMINAL_ROWS, PAGE_ROWS = 8, 15
TERMINAL_WIDTH = 120
SMALLEST_P = 1e-4


def _shown(cell: Cell, is_p_value: bool) -> str:
    if cell is None or isinstance(cell, str):
        return "-" if cell is None else cell
    return f"<{SMALLEST_P}" if is_p_value and cell < SMALLEST_P else number(cell)


def shown_rows(table: Table, most_ranked_rows: int) -> list[list[str]]:
    return [
        [_shown(cell, "p" in (heading, row[0])) for cell, heading in zip(row, table.header, strict=True)]
        for row in (table.rows[:most_ranked_rows] if table.is_ranked else table.rows)
    ]


def _as_text(table: Table) -> str:
    rows = [[printable(text) for text in row] for row in shown_rows(table, TERMINAL_ROWS)]
    widths = [max(len(text) for text in (*h.split(), *column)) for h, *column in zip(table.header, *rows, strict=True)]
    headings = [textwrap.wrap(heading, width) for heading, width in zip(table.header, widths, strict=True)]
    depth = max(map(len, headings))
    heading_rows = zip(*([""] * (depth - len(lines)) + lines for lines in headings), strict=True)
    alignments = ["<" if isinstance(cell, str) else ">" for cell in table.rows[0]]
    lines = [
        "  ".join(f"{text:{side}{width}}" for text, side, width in zip(row, alignments, widths, strict=True)).rstrip()
        for row in (*heading_rows, *rows)
    ]
    more = [f"and {len(table.rows) - len(rows):,} more in the CSV file"] if len(table.rows) > len(rows) else []
    return "\n  ".join([table.title, *lines, *more])


class FleetReport:
    def __init__(
        self,
        archive: Archive,
        group: str | None = None,
        baseline: str | None = None,
        recent: str | None = None,
        fleets: dict[str, Fleet] | None = None,
        since_day: int | None = None,
        until_day: int | None = None,
    ) -> None:
        """The group and periods are as a user typed them. With no group, the report covers the whole catalog.

        It uses no day before `since_day` or after `until_day`, which count from 1970.
        """
        held = archive.day_span()
        if held is None:
            raise UserError("The state has no daily counts yet. They are written as each UTC day of stream time ends.")
        roster = Roster(archive, fleets)
        self.group = roster.find(group) if group else None
        self.name = title(self.group) if self.group else "the whole catalog"
        self.periods = choose_periods(Span(*held).cut(since_day, until_day), baseline, recent)
        self.totals = totals = Totals(archive, roster, self.group, self.periods)
        for span, days in zip(self.periods, totals.whole[:, ALL_DAYS], strict=True):
            if not days:
                raise UserError(f"No object of {self.name} has a scored element set from {span}.")
        self._mode, self._versions = archive.mode, archive.versions()
        self._matrices = findings.correlation_matrices(totals)
        self.tables = {
            "tests": findings.tests(totals),
            "activities": findings.by_activity(totals),
            "months": findings.by_month(totals),
            "missions": findings.by_mission(totals),
            "mission_months": findings.by_month_and_mission(totals),
            "elements": findings.by_element(totals),
            "orbits": findings.orbit_changes(totals),
            "differences": findings.differences(totals),
            "correlations": findings.correlations(self._matrices),
            "contributors": findings.contributors(totals),
        }

    def headlines(self) -> list[str]:
        lines = [self._headline("Anomalies", ANY), self._headline("Maneuvers", MANEUVER)]
        before, after = self.totals.whole[:, ALL_SETS] / self.totals.whole[:, ALL_DAYS]
        lines.append(f"The feed gave {after:.1f} sets for each recent object-day, and {before:.1f} in the baseline.")
        if left_out := int((self.totals.whole[:, ALL_DAYS] - self.totals.whole[:, SEEN_DAYS]).sum()):
            lines.append(
                f"Left out: {left_out:,} object-days of objects new to the monitor, or in low orbit around a storm."
            )
        if self.totals.providers:
            lines.append(f"Element sets: {', '.join(self.totals.providers)}.")
        return lines

    def summary(self) -> str:
        baseline, recent = self.periods
        opening = [
            f"Fleet report for {printable(self.name)}" + (" (simulated data)" if self._mode == "simulated" else ""),
            f"{self.totals.object_count:,} objects; baseline {baseline}; recent {recent}",
            *(textwrap.fill(line, TERMINAL_WIDTH) for line in self.headlines()),
        ]
        tables = [_as_text(table) for key, table in self.tables.items() if table.rows and key != "mission_months"]
        return "\n\n".join(["\n".join(opening), *tables])

    def csv(self) -> bytes:
        """One value a row, so that tables of different shapes share a file."""
        about = {
            "Group": self.group.subject if self.group else "all",
            "Baseline": str(self.periods[0]),
            "Recent": str(self.periods[1]),
            "Objects": self.totals.object_count,
            "Mode": self._mode,
            "Providers": ", ".join(self.totals.providers),
        }
        values = [
            (table.title, row[0], heading, cell)
            for table in self.tables.values()
            for row in table.rows
            for heading, cell in zip(table.header[1:], row[1:], strict=True)
        ]
        return csv_bytes(
            ("table", "row", "column", "value"), [*(("Report", k, "", v) for k, v in about.items()), *values]
        )

    def html(self) -> str:
        totals, tables = self.totals, self.tables
        bars = [figures.rate_bars(tables[key]) for key in ("missions", "elements")]
        plots = {
            "rates": [figures.daily_rates(totals), figures.monthly_anomalies(totals), *bars],
            "differences": [figures.difference_ranges(totals), *figures.correlation_maps(self._matrices)],
        }
        return render(
            "fleet.html",
            report=self,
            mode=self._mode,
            versions=self._versions,
            plots=plots,
            shown_rows=shown_rows,
            most_rows=PAGE_ROWS,
        )

    def _headline(self, what: str, measure: int) -> str:
        own, peers = (findings.contrast_of(sums, measure) for sums in (self.totals.whole, self.totals.peers))
        before, after = own.percents
        if before is None or after is None:
            return f"{what}: one period has no object-days that count, so only the element sets can be compared."
        line = f"{what}: {number(after, 2)}% of recent object-days, against {number(before, 2)}% in the baseline"
        if own.ratio is not None:
            line += f" ({own.ratio:.2f} times" + (f"; peers {peers.ratio:.2f})" if peers.ratio is not None else ")")
        return f"{line}."
