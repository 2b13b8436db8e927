"""Who is counted, and in which zones: the same in a notebook, on the page and in a report."""

import pytest
import shapely

from dashboard import plot, report
from dashboard.app.workspace import Workspace
from dashboard.export.report.blocks import TextTable
from dashboard.products import Losses
from emulation import Zone, risk
from emulation.ensemble.geometry import Place

CAMP = Place("Camp", 583900, 1847200, population=50)
VALLEY = Zone.of("Valley", shapely.box(583000, 1846500, 584500, 1848000))


@pytest.mark.parametrize("product", ["losses", "societal"])
def test_the_people_of_added_places_are_exposed(fit, product):
    data = plot(fit, product, places=[CAMP]).data
    assert data["exposed"].sel(zone="All").item() == 50
    assert data["expected_loss"].sel(zone="Camp").item() > 0


@pytest.mark.parametrize(
    ("added", "own_zones", "rows"),
    [((), True, ["Camp"]), ((VALLEY,), False, ["Valley"]), ((VALLEY,), True, ["Camp", "Valley"])],
)
def test_opened_zones_replace_an_exposures_parts_on_the_page(fit, added, own_zones, rows):
    workspace = Workspace.of(fit, None, None, None)
    changes = {"view": "risk", "places": (CAMP,), "zones": added, "own_zones": own_zones}
    chosen = workspace.chosen(workspace.defaults.model_copy(update=changes))
    table = chosen.at_risk().product(Losses, fit.ensemble, {}).compute(fit, workspace.scenario)
    assert table["zone"].values.tolist() == [*rows, "All"]


def test_a_reports_table_of_risk_keeps_its_total_when_it_is_cut_short(fit):
    plots = [shapely.box(x, 1847000, x + 20, 1847020) for x in range(583000, 585100, 30)]
    zones = [Zone.of(f"Plot {number}", shape) for number, shape in enumerate(plots)]
    people = risk.Exposure.over(plots, fit.ensemble.grid, count=2)
    (chapter,) = report(fit, zones=zones, exposure=people).chapters
    tables = [block.cells for block in chapter.blocks() if isinstance(block, TextTable)]
    assert len(tables[-1]) == 60
    assert tables[-1]["People"].iloc[-1] == "140"
