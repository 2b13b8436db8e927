import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emulation import InputError
from emulation.ensemble.design_table import Conventions, read_design
from emulation.ensemble.planning import space_filling
from emulation.ensemble.readers.tables import Table

CLEAN = "run,volume,bed_friction,bearing\n0,250000,12.5,10.25\n1,3000000,8.125,350\n"
EXPECTED = {"volume": [2.5e5, 3e6], "basal_friction": [12.5, 8.125], "direction": [10.25, 350]}


@pytest.fixture
def read(tmp_path):
    def reader(content, **conventions):
        path = tmp_path / "design.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_design(path, Conventions(**conventions))

    return reader


def assert_expected(table):
    assert set(table.design.values) == set(EXPECTED)
    for name, values in EXPECTED.items():
        np.testing.assert_allclose(table.design.values[name], values, rtol=1e-6)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        "# " + CLEAN.replace(",", " ") + "# the end",
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";")
        .replace(".", ",")
        .replace("250000", "250.000")
        .replace("3000000", "3.000.000"),
        CLEAN.replace("250000", '"250,000"').replace("3000000", "3 000 000"),
        f"Runs of Soufrière, 2020\n\n{CLEAN}\n,,,\n",
        CLEAN.upper()
        .replace("VOLUME", "Volume (m³)")
        .replace("BED_FRICTION", "Basal Friction [°]"),
        CLEAN.replace("volume", "Volume (10^6 m3)")
        .replace("250000", "0.25")
        .replace("3000000", "3"),
        CLEAN.replace("volume", "log10(V)")
        .replace("250000", "5.39794001")
        .replace("3000000", "6.47712125"),
        CLEAN.replace("bearing\n", "bearing\n-,-,-,-\n").replace("12.5", "１２．５"),
        CLEAN.replace("bearing\n", "bearing\n-,m3,deg,°\n"),
        "run;volume;bed_friction;bearing\n0;250000;12,500;10,250\n1;3000000;8,125;350",
        CLEAN.replace("run,", ",").replace("bearing", "azimuth_deg"),
    ],
)
def test_a_table_as_people_save_it(read, content):
    table = read(content)
    assert table.labels().tolist() == [0, 1]
    assert_expected(table)


@pytest.mark.parametrize(
    ("heading", "value", "option"),
    [
        ("volume_km3", 0.002, None),
        ("Volume [×10⁶ m³]", 2, None),
        ("volume in ft3", 2e6 / 0.3048**3, None),
        ("log10 volume (km3)", np.log10(0.002), None),
        ("log10(V [km³])", np.log10(0.002), None),
        ("Volume (log₁₀ km³)", np.log10(0.002), None),
        ("log10_volume_km3", np.log10(0.002), None),
        ("ln(V)", np.log(2e6), None),
        ("log volume (km3)", np.log10(0.002), "log10"),
        ("log10_volume", np.log10(0.002), "km3"),
    ],
)
def test_a_headings_unit_is_used(read, heading, value, option):
    text = f"{heading},vent_x (km),northing_ft,friction (rad)\n{value},587.5,1000,0.2"
    values = read(text, volume_unit=option).design.values
    expected = {"volume": 2e6, "basal_friction": 11.459156, "vent_x": 587_500, "vent_y": 304.8}
    assert {name: column[0] for name, column in values.items()} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("heading", "bearing"),
    [
        ("direction (deg CCW from east)", 60),
        ("angle_counterclockwise_from_E", 60),
        ("Direction [°, clockwise from north]", 30),
        ("angle (degrees from N)", 30),
        ("angle (counter-clockwise from north)", None),
        ("angle (clockwise from east)", None),
    ],
)
def test_a_headings_convention_is_used(read, heading, bearing):
    text = f"volume;{heading}\n1e6;30"
    if bearing:
        assert read(text).design.values["direction"] == [bearing]
    else:
        with pytest.raises(InputError, match="Give angle"):
            read(text)


def test_a_named_encoding(read):
    assert_expected(read(f"Soufrière\n{CLEAN}".encode("cp1252"), encoding="cp1252"))
    with pytest.raises(InputError, match="not a known encoding"):
        read(CLEAN, encoding="klingon")


def test_xlsx(tmp_path):
    with pd.ExcelWriter(tmp_path / "design.xlsx") as book:
        pd.DataFrame({"about": ["notes"]}).to_excel(book, sheet_name="About", index=False)
        pd.DataFrame(EXPECTED).rename(columns={"direction": "Bearing"}).to_excel(book, startrow=2)
    assert_expected(read_design(tmp_path / "design.xlsx", Conventions()))


def test_the_workflows_input_list(read):
    rows = "5.39794001 79.75 12.5 30\n6.47712125 100 8.125 30\n"
    table = read(
        f"additional file format lines=3\n%volume m^3\n%direction\n%friction\n4\n2\n{rows}"
    )
    assert table.design.values.pop("internal_friction").tolist() == [30, 30]
    assert_expected(table)
    comments = "%log10(volume), Direction, Bed, Int\n%runs\n%log10(volume), UTME, UTMN, Bed\n"
    by_vent = read(f"additional file format lines=3\n{comments}4\n1\n6 587706 1847777 12\n")
    found = {name: column[0] for name, column in by_vent.design.values.items()}
    assert found == {"volume": 1e6, "basal_friction": 12, "vent_x": 587706, "vent_y": 1847777}
    with pytest.raises(InputError, match="that many rows"):
        read(f"additional file format lines=3\n%\n%\n%\n4\n3\n{rows}")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("bearing", "direction"), "angles="),
        (CLEAN.replace("250000", "5.4").replace("3000000", "6.5"), "volume_unit"),
        (CLEAN.replace("volume", "log_volume"), "does not say its base"),
        (CLEAN.replace("volume", "volume (acre-ft)"), "cannot be converted.*volume_unit"),
        (CLEAN.replace("10.25", "0.2").replace("350", "6.1"), "angle_unit"),
        (CLEAN.replace("12.5", "0.22").replace("8.125", "0.14"), "friction_unit"),
        (CLEAN.replace("12.5", "").replace(",", " "), "line 2: there are fewer values"),
        (CLEAN.replace("12.5", ""), "line 2: bed_friction '' is empty"),
        (CLEAN.replace("12.5", "n/a"), "line 2: .* is not a number"),
        (CLEAN.replace("12.5", "12,5"), "line 2: there are more values"),
        (f"Soufrière\n{CLEAN}".encode("cp1252"), "`encoding`"),
        (CLEAN.replace("bearing", "Vol"), "name the same thing"),
        (CLEAN.replace("3000000", "-3000000").replace("250000", "9e9"), "volume must be between"),
        ("run;volume\n0;250.000\n1;300.000\n", "thousands separator"),
        ("a,b\n1,2\n", "no header with a column named volume"),
        ("run,volume\n", "no rows"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "not UTF-8 text"),
    ],
)
def test_an_ambiguous_or_bad_table_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_columns_can_be_named_and_others_are_reported(read):
    text = "k,size,heading,viscosity,cpu\n7,1e5,20,3,9\n8,1e6,100,4,11\n"
    table = read(
        text,
        angles="ccw-from-east",
        columns={"run": "k", "volume": "SIZE", "direction": "heading", "mu": "viscosity"},
    )
    assert {name: v.tolist() for name, v in table.design.values.items()} == {
        "volume": [1e5, 1e6],
        "direction": [70, 350],
        "mu": [3, 4],
    }
    assert table.unused == ["cpu"]


def test_gu_and_berger(outside):
    path = outside / "gu_berger_design.csv"
    given, plain = {"angles": "ccw-from-east"}, pd.read_csv(path)
    for option, value in ("volume_unit", "log10"), ("angle_unit", "radians"):
        with pytest.raises(InputError, match=f"Give {option}="):
            read_design(path, Conventions(**given))
        given[option] = value
    design = read_design(path, Conventions(**given)).design
    assert list(design.inputs) == ["volume", "basal_friction", "direction", "internal_friction"]
    np.testing.assert_allclose(design.values["volume"], 10 ** plain["volume"])
    np.testing.assert_allclose(
        design.values["direction"], (90 - np.degrees(plain["initial_angle"])) % 360
    )


@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=6), st.sampled_from([",.", "\t.", ";,"]))
def test_numbers_are_read_exactly_or_refused(values, marks):
    rows = [
        f"{i}{marks[0]}{repr(value).replace('.', marks[1])}"
        for i, value in enumerate([*values, 0.5])
    ]
    table = Table.read("\n".join([f"id{marks[0]}v", *rows]).encode(), "t", "v".__eq__)
    assert table.numbers(1).tolist() == [*values, 0.5]


def test_a_planned_design_fills_its_ranges_and_reads_back(read):
    table = space_filling({"volume": (1e4, 1e8), "bearing": (300, 60), "bed_friction": (8, 20)}, 64)
    design = read(table.to_csv(index=False)).design
    assert np.histogram(np.log10(design.values["volume"]), 8, (4, 8))[0].tolist() == [8] * 8
    arc = design.inputs["direction"]
    assert (arc.low, arc.high) == pytest.approx((300, 420), abs=4)
