from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from benchmarks.ensembles import cut_down
from emulation import Fit, InputError, hazard
from emulation.gasp import ep
from emulation.gasp.sites import Sites
from emulation.grid.cells import Cells
from emulation.grid.methods import EMULATORS
from emulation.grid.samples import Sampler
from emulation.grid.status import Status
from emulation.grid.tasks import Compute
from tests.support import toy


@pytest.mark.parametrize("method", EMULATORS)
def test_two_matrix_products_give_eps_mean_and_nearly_its_sd(fit, held_out, method):
    """Against the regression on each cell's sites, in double precision."""
    emulator = fit.emulator(method)
    sampler = Sampler(fit.ensemble, emulator.method, emulator.inputs, emulator.cell)
    points, ratios = emulator.points(held_out.design.values), []
    for position in range(0, len(emulator), 23):
        kernel = emulator.one_cell(position).kriging.kernel
        sample = sampler.sample(emulator.response.warp, 1.0, np.array([position]))
        fast = Cells.fit(kernel, replace(sample, nearness=1 + 0 * sample.y)).latent(points)
        z, trend, amplitude = kernel.place(np.vstack([sample.x, points]))
        k = kernel.correlation(z, z) + trend @ trend.T + kernel.nugget * np.eye(len(z))
        n, sites, role = len(sample.x), Sites.empty(len(sample.x)), sample.role[0]
        y = sample.y[0] / amplitude[:n]
        sites.update(k[:n, :n].copy(), y, role, margin=2.0, tolerance=0.1)
        runs, values, noise = sites.observations(y, role)
        gain = np.linalg.solve(k[runs][:, runs] + np.diag(noise), k[runs, n:])
        sd = amplitude[n:] * sites.sd * np.sqrt(np.diag(k[n:, n:] - k[n:, runs] @ gain))
        assert np.abs((fast.loc[:, 0] - amplitude[n:] * (values @ gain)) / sd).max() < 0.02
        ratios.append(fast.scale[:, 0] / sd)
    assert np.quantile(ratios, [0.02, 0.98]) == pytest.approx([1, 1], abs=0.2)


def test_no_seam_shows_between_classes(montserrat, monkeypatch):
    """A map's departure from that of one kernel steps little more at a seam than elsewhere."""
    ensemble = cut_down(montserrat, 128, 2)
    classed = Fit.train(ensemble)
    monkeypatch.setattr("emulation.grid.classes.MOST_CLASSES", 1)
    one, many = (
        hazard.probability(f)["probability"].to_numpy() for f in (Fit.train(ensemble), classed)
    )
    one, many = (np.log10(np.where(one > 1e-4, p.clip(1e-9), np.nan)) for p in (one, many))
    label = classed.emulator().to_grid(classed.emulator().kernel_index.astype(float))
    seam = np.diff(label) != 0
    step, natural = np.abs(np.diff(many - one))[seam], np.abs(np.diff(one))[seam]
    assert len(classed.emulator().kernels) > 20 and np.isfinite(step).sum() > 300
    assert np.nanmean(step) < 0.25 * np.nanmean(natural)
    assert np.nanquantile(step, 0.95) < np.log10(1.3)


@pytest.mark.parametrize(("power", "warp"), [(1, "sqrt"), (0.5, "linear")])
def test_cross_validation_finds_the_warp(power, warp):
    ensemble = toy()
    assert (
        Fit.train(replace(ensemble, output=ensemble.output**power)).emulator().response.warp == warp
    )


def test_the_result_does_not_depend_on_the_workers(small, fit):
    for workers in 1, 3:
        with threadpool_limits(workers):  # BLAS's own threads must not matter either.
            again = Fit.train(small, compute=Compute(workers))
        assert again.emulator().checksum == fit.emulator().checksum


def awkward():
    ensemble = toy(shape=(2, 8))
    height, largest = ensemble.output.copy(), np.argmax(ensemble.design.values["volume"])
    height[:, 0, 0], height[:, 0, 1], height[:, 0, 2], height[:, 0, 3:6] = 2.5, np.nan, 0, 0
    height[largest, 0, 3], height[largest, 0, 4] = 3.0, np.nan
    height[::2, 0, 6] = np.nan
    return replace(ensemble, output=height)


@pytest.mark.parametrize("method", EMULATORS)
def test_constant_missing_and_rare_cells(method):
    ensemble = awkward()
    fit = Fit.train(ensemble, [method])
    found = hazard.probability(fit).isel(y=0)
    single = Status.NOT_FITTED if method == "without-zeros" else Status.FITTED
    expected = [Status.FITTED, Status.NO_DATA, Status.NO_RUN_REACHED, single, Status.NO_DATA]
    assert found["status"][:5].to_numpy().tolist() == expected
    np.testing.assert_array_equal(found["probability"].isnull(), found["status"] != Status.FITTED)
    assert found["probability"][0] > 0.99
    assert method == "without-zeros" or found["probability"][3] > 1e-3
    # Were the missing half taken for zeros, these would be far too low.
    predicted = fit.predict({"volume": 8e7, "basal_friction": 15, "direction": [0, 90]})["mean"]
    np.testing.assert_allclose(predicted[:, 0, 6], predicted[:, 1, 6], rtol=0.1)


def test_repeated_design_points_fit():
    once = toy()
    twice = once.select(np.r_[:64, :64])
    noisy = replace(twice, output=twice.output * np.linspace(0.95, 1.05, 128)[:, None, None])
    expected = hazard.probability(Fit.train(once))["probability"]
    for ensemble in twice, noisy:
        np.testing.assert_allclose(
            hazard.probability(Fit.train(ensemble))["probability"], expected, atol=0.02
        )


def test_a_cell_whose_arithmetic_fails_is_not_fitted(monkeypatch):
    ensemble, real = toy(), ep.condition
    dry_runs = len(ensemble) - ensemble.wet_runs[0, 2]

    def failing(covariance, y, role, *rest):
        doomed = (role == ep.CENSORED).sum() == dry_runs
        return (np.nan, np.nan) if doomed else real(covariance, y, role, *rest)

    monkeypatch.setattr(ep, "condition", failing)
    fit = Fit.train(ensemble)
    found = hazard.probability(fit)
    assert found["status"][0].to_numpy().tolist() == [0, 0, Status.NOT_FITTED, 0, 0, 0]
    assert found["probability"][0].isnull().to_numpy().tolist() == [0, 0, 1, 0, 0, 0]
    assert fit.predict(ensemble)["mean"][:, :, 2].isnull().all()


def test_runs_outside_the_design_are_clamped_and_flagged(fit):
    runs = pd.DataFrame({"volume": [1e9, 1e12], "basal_friction": 10.0, "direction": [0, 360]})
    predicted = fit.predict(runs)
    assert predicted["outside_design"].to_numpy().tolist() == [False, True]
    np.testing.assert_allclose(predicted["mean"][0], predicted["mean"][1], rtol=1e-4)
    with pytest.raises(InputError, match="no direction"):
        fit.predict(runs.drop(columns="direction"))
