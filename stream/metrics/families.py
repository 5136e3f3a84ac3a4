"""Gauges whose series come and go."""

from collections.abc import Iterable

from prometheus_client.core import GaugeMetricFamily

from schemas.text import printable


def gauge(
    name: str, text: str, labels: tuple[str, ...], samples: Iterable[tuple[tuple[str, ...], float]]
) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"orbwatch_{name}", text, labels=labels)
    for values, value in samples:
        family.add_metric([printable(label) for label in values], float(value))
    return family
