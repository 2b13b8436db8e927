"""Every row gets its own result, or the import is refused."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.ensembles import cones
from emulation import Ensemble, Fit, InputError, Scenario, hazard
from emulation.ensemble import checks
from tests.ensemble.writing import CELL, SIZES, SOUTH, WEST, Study, write_tiff

RUNS = np.arange(24)


@pytest.mark.parametrize(
    ("heading", "ids"),
    [
        ("Sim ID", RUNS),
        ("Lauf", RUNS),
        ("#", [f"{run:04}" for run in RUNS]),
        ("k", RUNS.astype(float)),
        ("output", [f"C:\\work\\runs\\h{run}.asc" for run in RUNS]),
        ("label", [f"sim-{run:03}" for run in RUNS]),
        ("file", [f"h{run}" for run in RUNS]),
    ],
)
def test_the_ids_are_found_under_any_heading(study, heading, ids):
    table = study.table.assign(**{heading: ids}, seed=7919 * RUNS + 101).sort_values("volume")
    study.assert_whole(study.write().imported(table))
    assert f"by the column {heading!r}" in " ".join(study.notes)


def test_a_row_counter_does_not_displace_the_ids(study):
    table = study.write().table.assign(**{"Sim ID": RUNS}).sort_values("volume")
    study.assert_whole(study.imported(table.assign(**{"No.": RUNS})))
    with pytest.raises(InputError, match=r"'a' and 'b' could each.*columns="):
        study.imported(table.rename(columns={"Sim ID": "a"}).assign(b=RUNS))
    study.assert_whole(study.imported(table.assign(run=RUNS), columns={"run": "Sim ID"}))


@pytest.mark.parametrize("ids", [RUNS + 500, [f"{chr(97 + run)}x" for run in RUNS]])
def test_rows_are_never_paired_by_position_beside_a_possible_id(study, ids):
    table = study.write().table.assign(code=ids)
    with pytest.raises(InputError, match="'code' could be the runs' ids"):
        study.imported(table, skip_bad=True)
    study.assert_whole(study.imported(table, first_id=0))


def test_a_repeated_id_is_named_under_any_heading(study):
    with pytest.raises(InputError, match="line 25: the run id '3' is repeated"):
        study.write().imported(study.table.assign(k=[*RUNS[:-1], 3]))


@pytest.mark.parametrize("heading", ["run", "k"])
@pytest.mark.parametrize("lost", [0, 9, 23])
def test_a_table_from_one_against_files_from_zero_is_never_shifted(study, heading, lost):
    table = study.write().table.assign(**{heading: RUNS + 1}).sort_values("volume")
    (study.root / f"runs/h{lost}.asc").unlink()
    with pytest.raises(InputError, match=r"off by one|wrong results"):
        study.imported(table, skip_bad=True)
    study.assert_whole(study.imported(table, skip_bad=True, first_id=0), without=[lost])


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("first", [None, 0, 1])
def test_one_band_a_run(study, labelled, first):
    order = RUNS[::-1] if labelled else RUNS
    labels = {"descriptions": [f"run_{run + (first or 0)}" for run in order]} if labelled else {}
    write_tiff(study.root / "runs/all.tif", study.depths[order], WEST, SOUTH, CELL, **labels)
    table = study.table
    if first is not None:
        table = table.assign(k=RUNS + first).sort_values("volume")
    study.assert_whole(study.imported(table))
    if not labelled:
        with pytest.raises(InputError, match="24 bands but the table 23 rows"):
            study.imported(table[1:])


def test_maps_that_ignore_their_inputs_are_refused_on_every_path(study, ghaut):
    shuffled = study.table.sample(frac=1, random_state=0)
    with pytest.raises(InputError, match=r"do not depend on the inputs.*trust_pairing"):
        study.write().imported(shuffled)
    study.imported(shuffled, trust_pairing=True).save("trusted.nc")
    assert Fit.open("trusted.nc").ensemble.record.confirmed == {"pairing"}
    data = Ensemble.open("trusted.nc").to_dataset()
    del data.attrs["confirmed"]
    data.to_netcdf("foreign.nc")
    assert "--trust-pairing" in ghaut("map", "foreign.nc", "--method=count", "-o=m.nc", fails=True)
    with pytest.raises(InputError, match="do not depend"):
        Fit.train(Ensemble.open("foreign.nc"))
    ghaut("fit", "foreign.nc", "--trust-pairing", "-o", "fit.nc")
    ghaut("map", "fit.nc", "-o", "m.nc")


@pytest.mark.parametrize("shift", [-1, 1])
def test_a_shift_shows_though_neighbours_in_a_sobol_design_are_related(small, shift):
    with pytest.raises(InputError, match="off by one"):
        checks.check_pairing(replace(small, output=np.roll(small.output, shift, axis=0)))


@given(st.integers(14, 80), st.sets(st.sampled_from(["vent_x", "vent_y", "a", "b"])), st.booleans())
def test_rightly_paired_runs_pass(runs, others, sized):
    ranges = dict.fromkeys(sorted(others), (500, 1800)) | (SIZES if sized or not others else {})
    checks.check(cones(runs, ranges, side=24))


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """The map of a study that is written in the usual way."""
    study = Study.of(tmp_path_factory.mktemp("plain"), 32, SIZES | {"rain": (10, 60)}, side=16)
    study.depths[:, [0, -1]] = study.depths[..., [0, -1]] = np.nan  # As TITAN2D's ring becomes.
    ensemble = study.write().imported(columns={"rain": "rain"}, dry=0.005)
    return study, hazard.probability(Fit.train(ensemble), Scenario(h_crit=0.5))["probability"]


@settings(max_examples=10)
@given(
    rows=st.permutations(range(32)),
    columns=st.permutations(range(4)),
    heading=st.sampled_from(["run", "Sim ID", "Nummer", "ケース"]),
    name=st.sampled_from(["rain", "zz", "Aardvark"]),
    file=st.sampled_from(["h{}.asc", "utm33_{:03}_max.tif", "job{}/pileheightrecord.-00001"]),
    first=st.sampled_from([0, 1, 1000]),
    netcdf=st.booleans(),
)
def test_the_map_is_the_same_however_the_runs_are_written(
    plain, tmp_path_factory, rows, columns, heading, name, file, first, netcdf
):
    original, expected = plain
    study = replace(original, root=tmp_path_factory.mktemp("other"))
    (study.root / "runs").mkdir()
    study.write(file, np.nan_to_num(study.depths) if "pile" in file else None, first)
    table = study.table.rename(columns={"rain": name}).assign(**{heading: first + np.arange(32)})
    ensemble = study.imported(table.iloc[rows, columns], {name: name}, dry=0.005)
    if netcdf:
        data = ensemble.to_dataset().set_coords(name).isel(y=slice(None, None, -1))
        ensemble = Ensemble.from_dataset(data.transpose("x", "y", "run"))
    found = hazard.probability(Fit.train(ensemble), Scenario(h_crit=0.5))["probability"]
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-6)
