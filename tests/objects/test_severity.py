import pytest

from monitor.catalog.records import BURN
from monitor.objects.severity import BurnJudge
from schemas.settings.objects import ObjectSettings
from stream.simulation.craft import START_DAY, impulses
from stream.simulation.sky import Sky
from tests.scenes import new_monitor, scattered, standing_burns


@pytest.mark.parametrize(
    ("m_per_s", "use_anchor_ae", "is_warning"), [(7.0, True, False), (7.0, False, True), (20.0, True, True)]
)
def test_the_anchor_ae_holds_back_only_a_borderline_burn(m_per_s, use_anchor_ae, is_warning):
    monitor = new_monitor()
    monitor.process(
        Sky(scattered(), 3, impulses(90_001, START_DAY + 25.4, m_per_s), bad_set_share=0).sets(30), "replay"
    )
    burn = dict(zip(BURN.names, standing_burns(monitor, 0)[-1].item(), strict=True))
    judge = BurnJudge(monitor.tracks, monitor.directory, ObjectSettings(use_anchor_ae=use_anchor_ae))

    assert judge.verdict(0, burn, is_seconded=True).is_warning
    assert judge.verdict(0, burn | {"anomalous": 0}, is_seconded=True).is_warning == is_warning
