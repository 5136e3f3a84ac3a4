import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency
from scipy.stats.contingency import relative_risk

from monitor.rates.statistics import chi_square
from stream.reports.fleet.contrast import Contrast

counts = st.integers(1, 10**7)


def test_the_anchor_ae_papers_table():
    assert chi_square(1_634, 842_269, 26_536, 880_546) == pytest.approx(21_277.0, abs=0.05)


@given(counts, counts, counts, counts)
def test_agrees_with_scipy(hits, misses, later_hits, later_misses):
    contrast = Contrast(hits, hits + misses, later_hits, later_hits + later_misses)
    expected = chi2_contingency([[hits, misses], [later_hits, later_misses]])
    assert contrast.chi_square == pytest.approx(expected.statistic, rel=1e-6, abs=1e-9)
    assert contrast.p_value == pytest.approx(expected.pvalue, abs=1e-6)
    risk = relative_risk(*contrast[2:], *contrast[:2])
    assert contrast.ratio_interval == pytest.approx(tuple(risk.confidence_interval()), rel=1e-3)


@pytest.mark.parametrize("table", [(0, 10, 0, 20), (10, 10, 20, 20), (0, 0, 3, 20), (0, 0, 0, 0)])
def test_a_table_with_an_empty_margin_shows_nothing(table):
    assert chi_square(*table) == 0
