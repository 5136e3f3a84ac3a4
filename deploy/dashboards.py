"""Grafana's JSON for a dashboard of deploy/source/dashboards.yml."""

from typing import Any

Json = dict[str, Any]

GRID_WIDTH = 24
HEIGHTS = {"stat": 4, "table": 9, "timeseries": 9}
DATASOURCE = {"type": "prometheus", "uid": "${datasource}"}


def dashboard(name: str, source: Json, job: str, datasource_uid: str) -> Json:
    panels: list[Json] = []
    x = y = 0
    for number, described in enumerate(source["panels"], 1):
        panel = _panel(described)
        if x + described["width"] > GRID_WIDTH:
            x, y = 0, y + panels[-1]["gridPos"]["h"]
        place = {"x": x, "y": y, "w": described["width"], "h": HEIGHTS[panel["type"]]}
        panels.append({"id": number, "gridPos": place, **panel})
        x += described["width"]
    variables = [
        {"name": "datasource", "type": "datasource", "query": "prometheus", "current": {"value": datasource_uid}},
        {
            "name": "job",
            "type": "query",
            "datasource": DATASOURCE,
            "query": "label_values(orbwatch_info, job)",
            "refresh": 1,
            "current": {"text": job, "value": job},
        },
    ]
    return {
        "uid": f"orbwatch-{name}",
        "title": source["title"],
        "tags": ["orbwatch"],
        "schemaVersion": 39,
        "timezone": "utc",
        "refresh": "1m",
        "time": {"from": f"now-{source['range']}", "to": "now"},
        "links": [{"type": "dashboards", "tags": ["orbwatch"], "title": "orbwatch", "includeVars": True}],
        "templating": {"list": variables},
        "panels": panels,
    }


def _panel(described: Json) -> Json:
    type = described.get("type", "timeseries")
    targets = [
        {
            "refId": chr(ord("A") + place),
            "datasource": DATASOURCE,
            "expr": " ".join(expression.split()),
            "legendFormat": legend,
            "instant": type != "timeseries",
            "range": type == "timeseries",
            "format": "table" if type == "table" else "time_series",
        }
        for place, (legend, expression) in enumerate(described["queries"].items())
    ]
    panel = {
        "type": type,
        "title": described["title"],
        "description": described.get("description", ""),
        "datasource": DATASOURCE,
        "targets": targets,
        "fieldConfig": {"defaults": {"unit": described.get("unit", "short")}, "overrides": []},
    }
    {"stat": _as_stat, "table": _as_table, "timeseries": _as_timeseries}[type](panel, described)
    return panel


def _as_stat(panel: Json, described: Json) -> None:
    steps = [{"color": "text", "value": None}]
    if "red_from" in described:
        steps.append({"color": "red", "value": described["red_from"]})
    panel["fieldConfig"]["defaults"]["thresholds"] = {"mode": "absolute", "steps": steps}
    panel["options"] = {"graphMode": "none", "reduceOptions": {"calcs": ["lastNotNull"]}}


def _as_table(panel: Json, described: Json) -> None:
    order = {column: place for place, column in enumerate(described["columns"])}
    options = {"excludeByName": {"Time": True, "Value": True}, "indexByName": order}
    panel["transformations"] = [{"id": "organize", "options": options}]
    panel["fieldConfig"]["defaults"] = {"noValue": "-"}
    link = {"title": "The evidence", "url": "${__data.fields.link:raw}", "targetBlank": True}
    panel["fieldConfig"]["overrides"] = [
        _override("byName", described["link_on"], "links", [link]),
        _override("byName", "link", "custom.hidden", True),
    ]


def _as_timeseries(panel: Json, _: Json) -> None:
    panel["fieldConfig"]["defaults"]["min"] = 0
    panel["fieldConfig"]["overrides"] = [
        _override("byRegexp", ".* baseline", "custom.lineStyle", {"fill": "dash", "dash": [6, 6]})
    ]
    panel["options"] = {"tooltip": {"mode": "multi", "sort": "desc"}}


def _override(matcher: str, field: str, setting: str, value: Any) -> Json:
    return {"matcher": {"id": matcher, "options": field}, "properties": [{"id": setting, "value": value}]}
