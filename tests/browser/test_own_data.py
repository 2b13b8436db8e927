import shlex
import shutil

import pandas as pd

from benchmarks.driver import serving
from emulation import Fit, Scenario, hazard
from tests.browser.checks import assert_shows
from tests.test_docs import blocks


def test_the_page_on_own_data_leads_from_a_titan2d_folder_to_a_map(ghaut, visit, records, tmp_path):
    shutil.copytree(records, tmp_path, dirs_exist_ok=True)
    (tmp_path / "scenario.toml").write_text(*blocks("own-data.md", "toml"))
    for line in "".join(blocks("own-data.md", "sh")).splitlines():
        _, command, *arguments = shlex.split(line)
        if command == "serve":
            with serving(*arguments) as (url, _):
                visitor = visit(url=url).settled()
                visitor.sees("The chance of flow deeper than 0.5 m")
                expected = hazard.probability(Fit.open("fit.nc"), Scenario.open("scenario.toml"))
                assert_shows(visitor, expected)
                visitor.page.close()
        else:
            assert "Wrote" in ghaut(command, *arguments)
    assert (tmp_path / "hazard.pdf").read_bytes().startswith(b"%PDF")
    assert pd.read_csv("next.csv")["run"].tolist() == list(range(60, 70))
