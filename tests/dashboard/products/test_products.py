"""One class in one list gives a product its flags, its tab, its controls and its exports."""

import json
import subprocess
import sys

import holoviews as hv
import pytest
import xarray as xr

from benchmarks.process import ROOT
from dashboard import plot
from dashboard.products import CHARTS, MAPS, PRODUCTS, RISKS
from emulation import InputError, hazard, risk

# In a process of its own, so that the lists are made with it.
NEW_PRODUCT = """
import sys
from typing import Annotated
from dashboard import cli, products
from dashboard.products.options import Amount
from emulation import hazard

class Doubled(products.MapProduct):
    name = "doubled"
    group = "What if"
    title = "Deeper"
    times: Annotated[float, Amount("Times as deep", "a factor.", low=1, high=9)] = 2.0

    def dataset(self, fit, scenario, methods):
        return hazard.probability(fit, scenario.replace(h_crit=self.times * scenario.h_crit))

products.MAPS[Doubled.name] = Doubled
cli.main()
"""


def test_each_product_has_a_file_and_a_name_of_its_own():
    assert (
        len({each.__module__ for each in PRODUCTS}) == len(MAPS | CHARTS | RISKS) == len(PRODUCTS)
    )


def test_a_new_product_has_its_flag_at_once(fit_file, fit, paper, tmp_path):
    arguments = ["map", fit_file, "--times", "3", "-o", tmp_path / "m.nc"]
    subprocess.run([sys.executable, "-c", NEW_PRODUCT, *arguments], cwd=ROOT, check=True)
    expected = hazard.probability(fit, paper.replace(h_crit=3))
    xr.testing.assert_equal(
        xr.load_dataset(tmp_path / "m.nc")["probability"], expected["probability"]
    )


@pytest.mark.parametrize("product", PRODUCTS, ids=lambda product: product.name)
def test_every_product_is_a_holoviews_value_for_both_back_ends(fit, paper, product):
    arguments = {
        "pinned": paper.replace(h_crit=2),
        "at": "Lower Belham valley" if product.name == "reach" else "Plymouth",
        "exposure": risk.Exposure.example(fit.ensemble.landmarks.zones, fit.ensemble.grid),
        "flow": {"volume": 1e7, "bearing": 250},
        "method": ["censored", "log"],
    }
    wanted = {"at" if name == "site" else name for name in product.model_fields}
    wanted |= {"method"} if product.takes_several_methods else set()
    result = plot(fit, product.name, **{k: v for k, v in arguments.items() if k in wanted})
    value = result.holoviews
    assert isinstance(value, hv.Overlay | hv.Layout)
    assert any(
        each.renderers
        for each in hv.render(value, "bokeh").select(
            {"name": "map" if product.name in MAPS else "chart"}
        )
    )
    assert hv.render(value, "matplotlib").axes[0].has_data()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"product": "lahar"}, "Unknown product 'lahar'. Choose from probability"),
        ({"product": "curve"}, "needs `at`"),
        ({"at": "Plymouth"}, "takes no `at`"),
        ({"probability": 0.1}, "probability: unknown key"),
    ],
)
def test_a_wrong_call_says_why(fit, arguments, message):
    with pytest.raises(InputError, match=message):
        plot(fit, **arguments)


def test_a_notebook_evacuates_by_name(fit):
    data = plot(fit, "risk", evacuate=["Plymouth"]).data
    assert [zone["name"] for zone in json.loads(data.attrs["request"])["evacuate"]] == ["Plymouth"]
