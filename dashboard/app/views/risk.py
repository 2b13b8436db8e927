"""Who is exposed, beside the map of risk: their table by zone, and their F–N curve."""

from dataclasses import replace
from functools import partial

from dashboard.app import subjects, uploads
from dashboard.app.controls import stock
from dashboard.app.controls.custom import TABLE_FILES, Upload
from dashboard.app.settings import Settings
from dashboard.app.store import Store
from dashboard.app.subjects import Chosen
from dashboard.app.uploads import Uploaded
from dashboard.app.views.aside import Aside, Asked, ProductOf
from dashboard.app.views.base import Update, setting
from dashboard.app.views.chart_pane import ChartPane
from dashboard.app.workspace import Workspace
from dashboard.plots import markup
from dashboard.products import ExposedProduct, Losses, MapProduct, Societal
from emulation import Fit, InputError
from emulation.risk.exposure import EXAMPLE
from emulation.risk.exposure_file import RASTERS

_FILES = ",".join([TABLE_FILES, uploads.VECTOR_FILES, *RASTERS])
_NOBODY = (
    "For losses and the F–N curve, open people or buildings: a table or vector file with a count, "
    "and optionally a share of time present; or a raster of counts."
)


def _product(kind: type[ExposedProduct], mapped: MapProduct, chosen: Chosen) -> ExposedProduct:
    """With the map's loss and classes."""
    if (at_risk := chosen.at_risk()) is None:
        raise InputError("Open people or buildings first.")
    return at_risk.product(kind, chosen.ensemble, kind.own(dict(mapped)))


class RiskFigures(Aside):
    """With the means to open an exposure, and to evacuate zones."""

    is_wide = True

    def __init__(self, workspace: Workspace, store: Store):
        super().__init__(workspace, store)
        self._example = stock.button(
            "Try an example", lambda: store.change(exposure=EXAMPLE), store
        )
        self._remove = stock.button("Remove", lambda: store.change(exposure=None), store)
        upload = Upload(
            store, self._open, label="Open people", accept=_FILES, limit=uploads.MAX_BYTES
        )
        self._count = stock.entry(
            "Column of counts", self._set_count, placeholder="or 1, for one each", max_length=100
        )
        self._source = stock.text()
        self._table = stock.text()
        self._notes = stock.text()
        self._chart = ChartPane()
        self._heading = stock.text(markup.tag("h3", "Evacuate"))
        self._evacuated = stock.checkboxes({}, lambda names: store.change(evacuated=tuple(names)))
        self.figures = stock.stack(self._table, self._chart, self._notes, styles={})
        self.column = stock.stack(
            stock.side_by_side(upload, self._example, self._remove),
            self._count,
            self._source,
            self._heading,
            self._evacuated,
            self.figures,
        )
        self._evacuated.css_classes = ["listed"]
        store.follow(self._display, "exposure")

    def _display(self, settings: Settings) -> None:
        given = settings.exposure
        stock.assign(self._example, visible=given is None)
        stock.assign(self._remove, visible=given is not None)
        if isinstance(given, Uploaded) and not given.name.lower().endswith(tuple(RASTERS)):
            stock.display(self._count, given.count, visible=True)
        else:
            stock.display(self._count, "", visible=False)

    def _open(self, content: bytes, name: str) -> None:
        kept = Uploaded.keep(content, name)
        subjects.read_again()
        self.store.change(exposure=kept)

    def _set_count(self, column: str) -> None:
        given = self.store.settings.exposure
        self.store.change(exposure=given.model_copy(update={"count": column.strip()}))

    def is_shown(self, settings: Settings) -> bool:
        return settings.model.yearly

    def about(self, chosen: Chosen) -> object:
        return chosen.exposure, chosen.zones

    def files(self) -> dict[str, tuple[str, ProductOf]]:
        return {
            "Risk by zone (CSV)": ("csv", partial(_product, Losses)),
            "F–N curve (CSV)": ("csv", partial(_product, Societal)),
            "F–N curve and table (PDF)": ("pdf", partial(_product, Societal)),
        }

    def clear(self) -> Update:
        return (
            setting(self._table, object="") + setting(self._notes, object="") + self._chart.blank()
        )

    def _choices(self, chosen: Chosen) -> Update:
        names = [zone.name for zone in chosen.zones]
        ticked = [zone.name for zone in chosen.evacuated]
        boxes = partial(stock.display, self._evacuated, ticked, options=names, visible=bool(names))
        return Update([boxes]) + setting(self._heading, visible=bool(names))

    def _saying(self, text: str, kind: str) -> Update:
        return setting(self._source, object=markup.tag("p", text, kind))

    def make(self, asked: Asked, chosen: Chosen, fit: Fit) -> Update:
        choices = self._choices(chosen)
        if chosen.exposure is None:
            return choices + self._saying(_NOBODY, "quiet") + self.clear()
        try:
            product = _product(Societal, asked.product, chosen)
            data = product.compute(fit, asked.scenario)
        except InputError as error:
            return choices + self._saying(str(error), "notice error") + self.clear()
        if data.attrs.get("draft"):
            return choices + replace(self.waiting(), draft=True)
        chart = product.chart(data, self.ensemble)
        exposure = product.exposed()
        keys = markup.keys(chart.keys) if len(chart.keys) > 1 else ""
        small = [*chart.footnotes, exposure.source if exposure.warning else "", data.attrs["note"]]
        kind = "warning" if exposure.warning else "quiet"
        return (
            choices
            + self._saying(exposure.warning or exposure.source, kind)
            + setting(self._table, object=markup.table("", chart.table, "figures"))
            + self._chart.make(chart)
            + setting(self._notes, object=keys + markup.small_print(small))
        )
