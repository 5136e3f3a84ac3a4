import json
import re
import subprocess

import click
import pytest
import yaml

from deploy.generate import HERE
from stream.cli.main import orbwatch
from stream.process.settings import load_settings
from tests.support import ROOT, require

DOCKERFILE = (HERE / "Dockerfile").read_text()
IMAGE_VARIABLES = dict(re.findall(r"(ORBWATCH_\w+)=(\S+)", DOCKERFILE))


@pytest.fixture(scope="module")
def services():
    """As Compose itself reads them."""
    command = [require("docker-compose", "Docker Compose 2 or later"), "-f", HERE / "compose.yml", "config"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return yaml.safe_load(result.stdout)["services"]


def own(services):
    return {name: service for name, service in services.items() if "build" in service}


def settings_of(service):
    variables = {**IMAGE_VARIABLES, **{name: value or "" for name, value in service["environment"].items()}}
    (file,) = [volume["source"] for volume in service["volumes"] if volume["target"] == variables["ORBWATCH_CONFIG"]]
    return load_settings(ROOT / file, variables)


def test_every_command_line_parses(services):
    lines = [service["command"] for service in own(services).values()]
    lines += [json.loads(re.search(r"^CMD (.*)", DOCKERFILE, re.MULTILINE)[1])]
    lines += [re.search(r"^RUN orbwatch (.*)", DOCKERFILE, re.MULTILINE)[1].split()]
    assert {line[0] for line in lines} == {"publish", "worker", "view", "run", "demo"}
    for name, *arguments in lines:
        orbwatch.get_command(click.Context(orbwatch), name).make_context(name, arguments)


def test_settings_and_ports_agree(services):
    (job,) = yaml.safe_load((HERE / "prometheus" / "prometheus.yml").read_text())["scrape_configs"]
    scraped = {
        *job["static_configs"][0]["targets"],
        *(f"{sd['names'][0]}:{sd['port']}" for sd in job["dns_sd_configs"]),
    }
    settings = {name: settings_of(service) for name, service in own(services).items()}
    assert scraped == {f"{name}:{one.port}" for name, one in settings.items()}
    for one in settings.values():
        assert one.host == "0.0.0.0"
        assert f"://{one.kafka.brokers[0]}" in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    (page,) = services["page"]["ports"]
    assert page["target"] == settings["page"].port
    assert settings["worker"].public_url == f"http://{page['host_ip']}:{page['published']}"
    assert set(
        re.findall(r"\b\d{4}\b", " ".join(re.findall("^(?:EXPOSE|HEALTHCHECK).*", DOCKERFILE, re.MULTILINE)))
    ) == {str(page["target"])}
    names = [name for name in services["poller"]["environment"] if name.startswith("ORBWATCH_FEEDS")]
    assert load_settings(None, dict.fromkeys(names, "secret")).feeds.uses_space_track


def test_only_loopback_is_published_and_nothing_has_a_password_or_runs_as_root(services):
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}
    written = yaml.safe_load((HERE / "compose.yml").read_text())["services"].values()
    assert not [
        name for one in written for name, value in one.get("environment", {}).items() if "PASSWORD" in name and value
    ]
    assert services["grafana"]["environment"]["GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION"] == "true"
    assert int(re.findall(r"^USER (\d+)", DOCKERFILE, re.MULTILINE)[-1]) > 0


def test_no_service_can_fill_the_disk_or_the_memory_and_grafana_calls_nobody(services):
    for service in services.values():
        assert {"max-size", "max-file"} <= set(service["logging"]["options"])
        assert int(service["mem_limit"]) > 0
    checks = [value for name, value in services["grafana"]["environment"].items() if "CHECK_FOR" in name]
    assert checks == ["false", "false"]


def test_every_file_that_is_mounted_or_copied_exists(services):
    volumes = [volume for service in services.values() for volume in service.get("volumes", [])]
    paths = [volume["source"] for volume in volumes if volume["type"] == "bind"]
    copied = [path for line in re.findall(r"^COPY (?!--)(.*)", DOCKERFILE, re.MULTILINE) for path in line.split()[:-1]]
    assert [path for path in paths + copied if not (ROOT / path).exists()] == []
    assert set(copied) == set(re.findall("^!(.*)", (HERE / "Dockerfile.dockerignore").read_text(), re.MULTILINE))
