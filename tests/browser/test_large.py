"""On a large grid, the page draws what the screen shows first, and then every cell."""

import numpy as np

from benchmarks.driver import serving
from benchmarks.ensembles import cone
from emulation import Fit, Scenario, hazard


def test_a_coarse_draft_gives_way_to_the_map_of_every_cell(visit, tmp_path):
    fit = Fit.train(cone(16, 460, radius=30_000), path=tmp_path / "fit.nc")
    final = hazard.probability(fit, Scenario.default(fit.ensemble).replace(h_crit=0.5))
    with serving(tmp_path / "fit.nc") as (url, _):
        visitor = visit(url=url).settled()
        visitor.page.evaluate(
            """() => {
            window.said = [];
            const sentence = [...Bokeh.documents[0].all_models].find((m) => /^&lt;h2/.test(m.text));
            sentence.properties.text.change.connect(() => said.push(sentence.text)) }"""
        )
        visitor.type("Critical height", 0.5)
        said = visitor.page.evaluate("said")
        assert ["Draft" in each for each in said] == [True, False]
        (shown,) = visitor.maps()
        assert np.nanmax(shown) == np.nanmax(final["probability"])
        visitor.lacks("to follow")
