"""Writes the Prometheus rules, the Grafana rules and the dashboards from deploy/source, and the runbook's page."""

import json
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import yaml

from deploy.dashboards import dashboard
from deploy.runbook import runbook_entries, runbook_page
from monitor.shards import SHARD_COUNT
from stream.alerts.links import RUNBOOK_PATH

HERE = Path(__file__).parent
RUNBOOK_PAGE = HERE.parent / "stream" / "metrics" / "runbook.html"  # every process serves it
PUBLIC_URL = tomllib.loads((HERE / "orbwatch.toml").read_text())["public_url"]
NOTICE = "# Generated from deploy/source by `python -m deploy.generate`. Do not edit.\n"

Json = dict[str, Any]


@dataclass(frozen=True)
class Site:
    """What differs from one installation to the next."""

    job: str = "orbwatch"
    datasource: str = "orbwatch-prometheus"
    folder: str = "orbwatch"
    runbook_url: str = PUBLIC_URL.rstrip("/") + RUNBOOK_PATH


def generated_files(site: Site) -> dict[str, str]:
    """Each file's text, by its path."""
    groups = _source("alerts.yml")
    terms, entries = groups.pop("terms"), runbook_entries()
    prometheus: list[Json] = [
        {"name": f"orbwatch-{name}", "rules": [_prometheus_rule(rule, terms, entries, site) for rule in rules]}
        for name, rules in groups.items()
    ]
    grafana = [
        {
            "orgId": 1,
            "name": group["name"],
            "folder": site.folder,
            "interval": "1m",
            "rules": [_grafana_rule(rule, site) for rule in group["rules"]],
        }
        for group in prometheus
    ]
    provider = {"name": "orbwatch", "folder": site.folder, "options": {"path": "/etc/grafana/dashboards/orbwatch"}}
    return {
        "prometheus/rules.yml": _yaml({"groups": prometheus}),
        "grafana/provisioning/alerting/orbwatch.yml": _yaml({"apiVersion": 1, "groups": grafana}),
        "grafana/provisioning/dashboards/orbwatch.yml": _yaml({"apiVersion": 1, "providers": [provider]}),
        **{
            f"grafana/dashboards/{name}.json": json.dumps(dashboard(name, source, site.job, site.datasource), indent=1)
            + "\n"
            for name, source in _source("dashboards.yml").items()
        },
    }


def _source(name: str) -> Json:
    return yaml.safe_load((HERE / "source" / name).read_text().replace("SHARD_COUNT", str(SHARD_COUNT)))


def _yaml(content: Json) -> str:
    return NOTICE + yaml.safe_dump(json.loads(json.dumps(content)), sort_keys=False, width=120)  # JSON undoes aliases


def _expression(rule: Json, terms: dict[str, str]) -> str:
    expression = rule["expr"]
    if condition := rule.get("held_while"):
        firing = f'ALERTS{{alertname="{rule["alert"]}", alertstate="firing", job="JOB"}}'
        held = f"max without (alertname, alertstate, severity, service, job) ({firing})"
        expression = f"({expression.strip()}) or ({held} and on () ({condition}))"
    for name, meaning in reversed(terms.items()):  # a term may use those above it
        expression = expression.replace(name, meaning.strip())
    return " ".join(expression.split())


def _prometheus_rule(rule: Json, terms: dict[str, str], entries: dict[str, str], site: Site) -> Json:
    annotations = {
        "summary": rule["summary"],
        "runbook_url": f"{site.runbook_url}#{rule['alert'].lower()}",
        "runbook": entries[rule["alert"]],  # for when no process is left to serve the page
    }
    if rule.get("links_to_page"):
        annotations["description"] = "Data: {{ .Labels.providers }}. The evidence: {{ .Labels.link }}"
    return {
        "alert": rule["alert"],
        "expr": _expression(rule, terms).replace('"JOB"', json.dumps(site.job)),
        "for": rule["for"],
        "labels": {"severity": rule["severity"], "service": "orbwatch", "job": site.job},
        "annotations": annotations,
    }


def _grafana_rule(rule: Json, site: Site) -> Json:
    """The same rule, evaluated by Grafana: an alert for each series that the query returns."""
    query = {"refId": "A", "expr": rule["expr"], "instant": True, "range": False}
    is_positive = {
        "refId": "B",
        "type": "threshold",
        "expression": "A",
        "conditions": [{"evaluator": {"type": "gt", "params": [0]}}],
    }
    return {
        "uid": rule["alert"],
        "title": rule["alert"],
        "condition": "B",
        "data": [
            {
                "refId": "A",
                "datasourceUid": site.datasource,
                "relativeTimeRange": {"from": 600, "to": 0},
                "model": query,
            },
            {"refId": "B", "datasourceUid": "__expr__", "model": is_positive},
        ],
        "noDataState": "OK",
        "execErrState": "Error" if rule["alert"] == "OrbwatchAbsent" else "KeepLast",  # one alarm, and no all-clear
        **{key: rule[key] for key in ("for", "labels", "annotations")},
    }


@click.command()
@click.option("--job", default=Site.job, show_default=True, help="The Prometheus job that scrapes orbwatch.")
@click.option("--datasource", default=Site.datasource, show_default=True, help="The UID of Grafana's data source.")
@click.option("--folder", default=Site.folder, show_default=True, help="The Grafana folder of rules and dashboards.")
@click.option("--runbook-url", default=Site.runbook_url, show_default=True, help="Where people read the runbook.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=HERE, help="Default: deploy/.")
def main(out: Path, **site: str) -> None:
    for name, text in generated_files(Site(**site)).items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_text(text)
        click.echo(out / name)
    page = RUNBOOK_PAGE if out == HERE else out / RUNBOOK_PAGE.name
    page.write_text(runbook_page())
    click.echo(page)


if __name__ == "__main__":
    main()
