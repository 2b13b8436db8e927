"""The sidebar keeps what is the visitor's own."""

import pytest
from playwright.sync_api import expect

from emulation import hazard
from tests.browser.checks import assert_shows

OWN = """h_crit = 2.0
volume = {{ kind = "pareto", minimum = 1e6, shape = 0.5 }}
time = {{ years = 1.0, {} }}
"""


@pytest.mark.parametrize(("rate", "note"), [(11, ""), (2, ', note = "mine"')])
def test_a_files_rate_is_carried_and_never_replaced(visitor, rate, note):
    with visitor.redrawn():
        visitor.upload(
            "Open scenario", "s.toml", OWN.format(f"flows_per_year = {rate}{note}").encode()
        )
    visitor.type("(shape)", 0.9)
    visitor.sees_assumed(f"Rate: {rate} flows a year")
    visitor.type("(shape)", 0.5)
    visitor.type("Smallest volume", 4e6)
    visitor.sees_assumed(f"Rate: {rate / 2:g} flows a year")
    for unknown in -1, 5e4:  # An invalid field; and the default's flows, whose rate is 11.
        visitor.type("Smallest volume", unknown)
        expect(visitor.page.get_by_role("alert")).to_be_visible()
    visitor.type("Smallest volume", 1e6)
    visitor.sees_assumed(f"Rate: {rate} flows a year")


def test_a_typed_rate_and_threshold_outlast_a_preset(visitor, fit, paper):
    visitor.choose("Chance", "Within a period")
    visitor.type("Rate", 3)
    visitor.type("Critical height", 0.4)
    visitor.choose("Scenario", "Observed directions")
    visitor.sees("deeper than 0.4 m, within 1 year")
    visitor.sees_assumed("Rate: 3 flows a year.")
    visitor.choose("Scenario", "A collapse the size of July 2003's")
    visitor.sees("3 a year was for other volumes")
    visitor.choose("Scenario", "The paper's scenario")
    visitor.sees("deeper than 0.4 m, within 1 year")  # The alert's resize brings a frame too.
    typed = paper.replace(h_crit=0.4, time={"years": 1, "flows_per_year": 3})
    assert_shows(visitor, hazard.probability(fit, typed))
    visitor.choose("Volume", "Fixed")
    with visitor.redrawn():
        visitor.page.get_by_role("button", name="Use it for these too").click()
    visitor.sees_assumed("Rate: 3 flows a year.")
