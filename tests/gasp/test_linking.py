import numpy as np
import pytest

from emulation import (
    CensoredGasp,
    Gasp,
    InputError,
    censored_normal,
    link,
    log_normal,
    normal,
    truncated_normal,
)
from emulation.gasp.linking import kernel_moments, kernel_product_moment

KINDS = {"N": normal, "T": truncated_normal, "C": censored_normal}
Z = [(0, 0, 0), (1, 0, 0.5), (0, 1, 1), (1, 1, 0), (0.5, 0.5, 1.5), (2, 0.5, 1)]
Y = [1, 2, 0.5, 3, 1.5, 2.5]
GIVEN = {"ranges": (1, 1.5, 0.8), "variance": 0.5, "nugget": 0.01}


def brute_force(emulator, inputs):
    cube = np.random.default_rng(0).random((len(inputs), 200_000))
    at = emulator.posterior.predict(
        np.column_stack([v.ppf(p) for v, p in zip(inputs, cube, strict=True)])
    )
    return at[0].mean(), at[0].var() + at[1].mean()


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("N", (0.69239058671, 0.29882120058, 0.37430406862)),
        ("T", (0.83510780053, 0.43385049706, 0.40122220333)),
        ("C", (0.76234159870, 0.31486564561, 0.43798287874)),
    ],
)
def test_kernel_moments(kind, expected):
    value = KINDS[kind](0.3, 0.5)
    got = (*kernel_moments(value, 0.6, 0.64), kernel_product_moment(value, 0.6, -0.2, 0.64))
    assert got == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize(
    ("kinds", "options", "expected"),
    [
        ("NNN", {"beta": (1, 0, 0.7, 0)}, (1.4274200227, 0.5147582934)),
        ("NTT", {"beta": (1, 0, 0.7, 0)}, (1.4654346505, 0.4582034092)),
        ("NCC", {"beta": (1, 0, 0.7, 0)}, (1.5344591135, 0.4338698328)),
        ("NTC", {"beta": (1, 0, 0.7, 0)}, (1.6301631870, 0.4582145662)),
        ("NTC", {"prediction": "normal"}, (1.5640264767, 0.4756102219)),
    ],
)
def test_reference_values(kinds, options, expected):
    moments = [(0.4, 0.3), (0.3, 0.5), (0.2, 0.6)]
    inputs = [KINDS[kind](*pair) for kind, pair in zip(kinds, moments, strict=True)]
    linked = link(Gasp(**GIVEN, **options).fit(Z, Y), inputs)
    assert (linked.mean(), linked.var()) == pytest.approx(expected, rel=1e-9)


def test_fixed_inputs_give_the_plain_prediction_and_arrays_broadcast():
    emulator = Gasp(kernel="matern52", **GIVEN).fit(Z, Y)
    linked = link(emulator, [[0.1, 0.7], 0.2, 0.3])
    plain = emulator.predict([[0.1, 0.2, 0.3], [0.7, 0.2, 0.3]])
    np.testing.assert_allclose([linked.mean(), linked.var()], [plain.mean(), plain.var()])


def test_censored_emulator_with_two_sided_inputs():
    x = np.random.default_rng(1).random((40, 2))
    y = np.maximum(np.sin(3 * x[:, 0]) - x[:, 1] + 2, 2)
    emulator = CensoredGasp(kernel="squared_exponential", threshold=2).fit(x, y)
    inputs = [truncated_normal(0.2, 0.3, 0, 1), censored_normal(0.7, 0.4, 0, 1)]
    linked = link(emulator, inputs)
    assert linked.latent.projected_moments() == pytest.approx(
        brute_force(emulator, inputs), rel=0.01
    )
    assert linked.ppf(0.01) == 2


@pytest.mark.parametrize("sd", [1e-4, 0.1])
def test_an_ill_conditioned_emulator_keeps_its_variance(sd):
    x = np.linspace(0, 1, 12)
    emulator, inputs = Gasp().fit(x, np.sin(3 * x)), [normal(0.3, sd)]
    linked = link(emulator, inputs)
    assert (linked.mean(), linked.var()) == pytest.approx(brute_force(emulator, inputs), rel=0.01)


def test_a_warped_input_is_integrated_numerically():
    emulator, inputs = Gasp(**GIVEN).fit(Z, Y), [log_normal(-1, 0.5), normal(0, 0.3), normal(1, 0)]
    linked = link(emulator, inputs)
    assert (linked.mean(), linked.var()) == pytest.approx(brute_force(emulator, inputs), rel=0.01)


def test_unlinkable_inputs_are_named():
    with pytest.raises(InputError, match="squared_exponential"):
        link(Gasp(kernel="matern52", **GIVEN).fit(Z, Y), [normal(0, 1), 0, 0])
    with pytest.raises(InputError, match="has 3 inputs"):
        link(Gasp(**GIVEN).fit(Z, Y), [0])
