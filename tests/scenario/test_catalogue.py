"""From a catalogue of flows to a scenario."""

import io
from datetime import datetime

import numpy as np
import openpyxl
import pytest
from scipy import stats

from benchmarks.inference import LEAST, catalogue, coverage
from emulation import Catalogue, InputError, Recurrence, Scenario
from emulation.ensemble.design_table import Conventions
from emulation.scenario.outlook import Outlook

CLEAN = """date,volume,bearing
1997-06-25,6400000,0
1997-09-21,14000000,45
1998-07-03,20000000,90
2000-03-20,28000000,
2003-07-12,210000000,90
"""


def read(text, **options):
    return Catalogue.read(text.encode(), "flows.csv", **options)


def assert_same(found, expected):
    for name in "time", "volume", "bearing":
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name), rtol=1e-12)


@pytest.mark.parametrize("told", [True, False], ids=["window and volume given", "by default"])
@pytest.mark.parametrize("years", [2, 20])
def test_the_90_percent_ranges_hold_the_truth_nine_times_in_ten(years, told):
    for share in coverage(200, years, told):
        assert 0.85 <= share <= 0.95


def test_the_posteriors_are_the_gammas_of_bayarri():
    found = Recurrence.of(read(CLEAN), "1996", "2005", 5e6)
    excess = np.log(np.array([6.4, 14, 20, 28, 210]) / 5).sum()
    levels = [0.05, 0.5, 0.95]
    assert found.shape.percentiles == pytest.approx(
        stats.gamma(5, scale=1 / excess).ppf(levels), 1e-3
    )
    assert found.rate.percentiles == pytest.approx(stats.gamma(5.5, scale=0.1).ppf(levels), 1e-3)


def test_the_window_and_the_volume_choose_the_flows():
    assert Recurrence.of(read(CLEAN), "Sept 1997", "2000").counted.tolist() == [0, 1, 1, 1, 0]
    found = Recurrence.of(read(CLEAN), end="20 March 2000", complete=1e7)
    assert found.counted.tolist() == [0, 1, 1, 1, 0]
    assert "leaves out a flow larger than any" in found.warnings()[-1]


@pytest.mark.parametrize(
    "text",
    [
        "Flows of Soufrière Hills\n\nDate;Volume (10^6 m3);Azimuth (°);Notes\n12/07/2003;210;90;x\n"
        "25/06/1997;6,4;360;\n21/09/1997;14;45;\n03/07/1998;20;90;\n20/03/2000;28;n/a;\n",
        "Year,Month,Day,vol_km3,direction\n1997,6,25,0.0064,N\n1997,Sep,21,0.014,north-east\n"
        "1998,7,3,0.02,East\n2000,3,20,0.028,?\n2003,7,12,0.21,E\n",
        "time\tdate\tvolume\tdirection (ccw from east)\n12:55\t1997-06-25\t6.4e6\t90\n"
        "3:54\t1997-09-21\t1.4e7\t45\n3:02\t1998-07-03\t2e7\t0\n15:30\t2000-03-20\t2.8e7\t\n"
        "23:35\t2003-07-12\t2.1e8\t0\n",
    ],
)
def test_a_table_as_people_keep_it_gives_the_same_flows(text):
    assert_same(read(text), read(CLEAN))


def test_a_workbook_gives_the_same_flows():
    book, content = openpyxl.Workbook(), io.BytesIO()
    header, *rows = (line.split(",") for line in CLEAN.splitlines())
    book.active.append(header)
    for day, volume, bearing in rows:
        book.active.append([datetime.fromisoformat(day), float(volume), bearing and int(bearing)])
    book.save(content)
    assert_same(Catalogue.read(content.getvalue(), "flows.xlsx"), read(CLEAN))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("1998-07-03", "03/07/1998", "line 4: date '03/07/1998' could have its day or its month"),
        ("20000000", "", "line 4: volume '' is empty"),
        ("20000000", "0", "line 4: a volume must be above 0"),
        ("20000000", "<1e7", "line 4: volume '<1e7' is not a number"),
        (",45", ",Tar River", "line 3: bearing 'Tar River' is not a number"),
        ("bearing", "direction", "could be a compass bearing or an angle"),
        ("date", "name", "no column named date"),
        ("volume", "size", "no header with columns named date and volume"),
        ("00000,", ",", "too small to be m³"),
    ],
)
def test_a_fault_in_the_table_is_named(old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(CLEAN.replace(old, new))


def test_what_the_table_does_not_say_can_be_given():
    text = CLEAN.replace("1998-07-03", "03/07/1998").replace("bearing", "direction")
    assert_same(read(text, conventions=Conventions("bearing"), order="day-first"), read(CLEAN))


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        (("2004",), "must end after it starts"),
        (("1990", "1991"), "has 0 flows in the window"),
        ((None, None, 2.5e7), "has 2 flows in the window"),
        ((None, None, -1), "must be above zero"),
        (("soon",), "The window's start: 'soon' is not a date"),
    ],
)
def test_a_choice_that_leaves_nothing_to_fit_is_refused(choices, cause):
    with pytest.raises(InputError, match=cause):
        Recurrence.of(read(CLEAN), *choices)


def test_flows_of_one_volume_have_no_shape():
    with pytest.raises(InputError, match="too nearly one volume"):
        Recurrence.of(Catalogue.of([1990, 1991, 1992, 1993], 1e6))


def test_the_suggestion_finds_where_small_flows_stop_being_missed():
    whole, random = catalogue(0, years=400), np.random.default_rng(0)
    kept = random.random(len(whole.time)) < (whole.volume / (10 * LEAST)) ** 2
    found = Recurrence.of(Catalogue.of(whole.time[kept], whole.volume[kept]))
    assert 7 * LEAST < found.complete < 15 * LEAST
    assert "Maps will lack the" in found.warnings()[0]


def test_a_bad_fit_is_said_and_travels_with_the_scenario():
    random = np.random.default_rng(0)
    bunched = random.choice([1996.5, 1997.5, 2003.5, 2009.9], 120) + random.normal(0, 0.1, 120)
    found = Recurrence.of(Catalogue.of(bunched, 10 ** random.normal(6, 0.4, 120)), complete=1e5)
    pareto, steady = found.warnings()
    assert pareto.startswith("A Pareto fits these volumes badly")
    assert steady.startswith("A steady rate fits these dates badly")
    assert found.scenario().time.note.endswith("a Pareto fits badly; a steady rate fits badly")


def test_a_good_fit_is_seldom_called_bad():
    every = [Recurrence.of(catalogue(seed), "1996", "2001", LEAST) for seed in range(200)]
    assert 0.91 < np.mean([found.pareto_fits for found in every]) < 0.99
    assert 0.91 < np.mean([found.is_steady for found in every]) < 0.99


def test_the_directions_follow_the_bearings_and_rule_none_out(small):
    flows = catalogue(3)
    east = Catalogue.of(flows.time, flows.volume, np.linspace(80, 100, len(flows.time)))
    scenario = Scenario.from_toml(Recurrence.of(east, complete=LEAST).scenario().to_toml())
    (stream,) = Outlook.of(small, scenario).streams
    sectors = len(scenario.direction.weights)

    def share(bearing):
        ends = (bearing + np.array([[-180], [180]]) / sectors) / 360
        return np.mean([each.marginals["direction"].between(*ends) for each in stream.members.each])

    total = len(flows.time) + 0.25 * sectors
    assert share(90) == pytest.approx((len(flows.time) + 0.25) / total, rel=0.03)
    assert share(270) == pytest.approx(0.25 / total, rel=0.3)
