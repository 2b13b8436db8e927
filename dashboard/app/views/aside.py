"""What stands beside the map: tables and charts of the same scenario."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import ClassVar

import panel as pn
import xarray as xr

from dashboard.app.settings import Settings
from dashboard.app.store import Store
from dashboard.app.subjects import Chosen
from dashboard.app.views.base import Update, setting
from dashboard.app.workspace import Workspace
from dashboard.products import MapProduct, Product
from emulation import Fit, Scenario

# From the map's product, the product of a file.
ProductOf = Callable[[MapProduct, Chosen], Product]


@dataclass(frozen=True)
class Asked:
    """A map, by the methods that are ready; and its `data`, once that is computed."""

    product: MapProduct
    scenario: Scenario
    data: xr.Dataset = field(default_factory=xr.Dataset, compare=False)


class Aside(pn.viewable.Viewer):
    """`column` is all of it, and `figures` the part that follows the scenario.

    Unless they are quick, its figures wait for the sliders to rest, and are dimmed until then.
    """

    is_wide: ClassVar[bool] = False

    column: pn.Column
    figures: pn.viewable.Viewable

    def __init__(self, workspace: Workspace, store: Store):
        super().__init__()
        self.workspace = workspace
        self.store = store
        self.ensemble = workspace.fit.ensemble
        self._made: object = None

    def __panel__(self) -> pn.Column:
        return self.column

    def is_shown(self, settings: Settings) -> bool:
        """Whether the present view has it."""
        raise NotImplementedError

    def is_quick(self, chosen: Chosen) -> bool:
        """Whether it can keep up with a drag."""
        return False

    def about(self, chosen: Chosen) -> object:
        """All that its figures depend on, besides the map."""
        raise NotImplementedError

    def files(self) -> dict[str, tuple[str, ProductOf]]:
        """By the words on its button, a download's ending and product."""
        raise NotImplementedError

    def make(self, asked: Asked, chosen: Chosen, fit: Fit) -> Update:
        """Its figures."""
        raise NotImplementedError

    def clear(self) -> Update:
        """No figures."""
        raise NotImplementedError

    def _remembering(self, made: object) -> Update:
        return Update([partial(setattr, self, "_made", made)])

    def blank(self) -> Update:
        """For when there is no map."""
        return self.clear() + self._remembering(None)

    def waiting(self) -> Update:
        """While the sliders move."""
        return replace(setting(self.figures, styles={"opacity": "0.3"}), more=True)

    def update(self, asked: Asked, chosen: Chosen, fit: Fit, resting: bool) -> Update:
        """Whatever has changed."""
        wanted = asked, self.about(chosen)
        if wanted == self._made:
            return Update()
        update = self.waiting()
        if resting or self.is_quick(chosen):
            update = setting(self.figures, styles={"opacity": "1"}) + self.make(asked, chosen, fit)
        return update + self._remembering(None if update.more or update.draft else wanted)
