"""The Catalogue view: from a file of observed flows to the sidebar's scenario."""

import re
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from dashboard.app import uploads
from dashboard.app.controls import stock
from dashboard.app.controls.custom import TABLE_FILES, Slider, Upload
from dashboard.app.controls.ranges import logarithmic
from dashboard.app.downloads import Downloads, File
from dashboard.app.settings import Settings, tables_of
from dashboard.app.store import Store
from dashboard.app.uploads import Uploaded
from dashboard.app.views import boxes
from dashboard.app.views.base import Update, View, setting
from dashboard.app.views.chart_pane import ChartPane
from dashboard.app.workspace import Workspace
from dashboard.layers import catalogue as charts
from dashboard.plots import markup
from dashboard.products import Probability
from dashboard.products.options import Needs
from emulation import Catalogue, Fit, InputError, Recurrence
from emulation.ensemble.design_table import Conventions
from emulation.ensemble.familiar import DIRECTION, VOLUME
from emulation.ensemble.readers.dates import Order
from emulation.errors import Needed
from emulation.scenario.outlook import Outlook
lazy from dashboard.export.catalogue import catalogue_figure

_NO_FILE = "Open a table of flows, with columns of date, volume and optionally bearing."
_NAMES_AN_OPTION = r"Give (--|\w+=).*"  # As a flag, or in a notebook as a keyword.
_HOW_TO_READ = {
    "order": ("Dates such as 03/04/1997", {"day-first": "Day first", "month-first": "Month first"}),
    "volume_unit": (
        "Unit of the volumes",
        {"m3": "m³", "million-m3": "Millions of m³", "km3": "km³", "log10": "log₁₀ of m³"},
    ),
    "angles": (
        "Directions in figures",
        {"bearing": "Compass bearings", "ccw-from-east": "Counter-clockwise from east"},
    ),
}


@lru_cache(maxsize=8)
def _read(file: Uploaded, order: Order | None, unit: str | None, angles: str | None) -> Catalogue:
    try:
        with file.reading() as path:
            found = Catalogue.open(path, Conventions(angles, unit), order)
    except InputError as error:
        message = re.sub(_NAMES_AN_OPTION, "Say which, in the settings.", str(error))
        raise InputError(message) from error
    return replace(found, name=file.name)


def _recurrence(settings: Settings) -> Recurrence:
    options = settings.checked_options()
    if options.file is None:
        raise Needed(_NO_FILE)
    found = _read(options.file, options.order, options.volume_unit, options.angles)
    return Recurrence.of(found, options.start.strip(), options.end.strip(), options.complete)


class CatalogueView(View):
    """The estimates, the charts to judge them by, and the button that makes them the scenario."""

    def __init__(self, workspace: Workspace, store: Store):
        super().__init__(workspace, store)
        self._findings = stock.text()
        self._panes = [ChartPane(300) for _ in range(3)]
        self._complete: Slider | None = None
        use = stock.button("Use as the scenario", self._use, store, sizing_mode=None, width=190)
        self._results = boxes.column(
            "view", self._findings, use, boxes.column("charts", *self._panes)
        )
        title = markup.tag("h2", "What a catalogue of past flows says of future ones")
        self.layout = boxes.column("view", stock.text(title), self._results)

    def _open(self, content: bytes, name: str) -> None:
        """Choices that were made for another file must not pass unnoticed to this one."""
        fresh = self.store.settings.model.opening(self.ensemble, self.workspace.scenario, "")
        self.store.set_options(**fresh | {"file": dict(Uploaded.keep(content, name))})

    def controls(self) -> list[Any]:
        store = self.store

        def put(key: str, value: Any) -> None:
            store.set_options(**{key: value})

        upload = Upload(
            store, self._open, label="Open a catalogue", accept=TABLE_FILES, limit=uploads.MAX_BYTES
        )
        start = stock.entry(
            "From", partial(put, "start"), placeholder="the first flow", max_length=60
        )
        end = stock.entry("To", partial(put, "end"), placeholder="the last", max_length=60)
        self._complete = slider = Slider(
            label="Complete from a volume of (m³)",
            help="Smaller flows may have gone unrecorded, and are left out.",
            **logarithmic(1e3, 1e9),
        )
        store.register(("complete",), stock.edited(slider, partial(put, "complete")))
        suggested = stock.button("Use the suggested volume", partial(put, "complete", None), store)
        menus = {
            key: stock.select(label, {None: "As the file shows", **choices}, partial(put, key))
            for key, (label, choices) in _HOW_TO_READ.items()
        }
        controls = {"start": start, "end": end, **menus}
        for key, control in controls.items():
            store.register((key,), control)

        def show(settings: Settings) -> None:
            values = settings.values
            for key, control in controls.items():
                stock.display(control, values[key])
            stock.assign(suggested, visible=values["complete"] is not None)
            if values["complete"] is not None:
                stock.display(slider, values["complete"])

        store.follow(show, "options")
        return [upload, stock.side_by_side(start, end), slider, suggested, *menus.values()]

    def blank(self, settings: Settings) -> Update:
        return setting(self._results, visible=False)

    def make(self, settings: Settings, fit: Fit, resting: bool) -> Update:
        found = _recurrence(settings)
        words = "".join(markup.tag("p", each) for each in found.findings())
        words += "".join(markup.tag("p", each, "notice") for each in found.warnings())
        update = setting(self._findings, object=f'<div class="findings">{words}</div>')
        for pane, chart in zip(self._panes, charts.charts(found), strict=True):
            update += pane.make(chart)
        if settings.values["complete"] is None:
            update += Update([partial(stock.display, self._complete, found.complete)])
        return update + setting(self._results, visible=True)

    def _use(self) -> None:
        """The threshold, the period, and every input that a catalogue lacks stay as they are."""
        settings = self.store.settings
        inputs = self.ensemble.design.inputs
        if VOLUME not in inputs:
            raise InputError("These runs do not vary the volume, so they cannot use a catalogue.")
        theirs = _recurrence(settings).scenario()
        ours = settings.checked_scenario(Needs())
        scenario = ours.replace(
            inputs=(theirs if DIRECTION in inputs else theirs.without([DIRECTION])).distributions,
            time=dict(theirs.time) | {"years": ours.time.years},
        )
        try:
            Outlook.of(self.ensemble, scenario)
        except InputError as error:
            raise InputError(
                f"{error} Try another volume for the record's completeness."
            ) from error
        self.store.change(
            scenario=tables_of(scenario), own_rate=True, editing=(), view=Probability.name
        )

    def files(self, downloads: Downloads) -> list[Any]:
        def scenario(settings: Settings) -> File:
            return File("scenario.toml", _recurrence(settings).scenario().to_toml().encode())

        def drawn(suffix: str, settings: Settings) -> File:
            return File(
                f"ghaut-catalogue.{suffix}", catalogue_figure(_recurrence(settings), suffix)
            )

        pictures = (
            downloads.button(f"Charts ({s.upper()})", partial(drawn, s)) for s in ("png", "pdf")
        )
        return [downloads.button("Its scenario (TOML)", scenario), *pictures]
