"""The data of one HoloViews element.

To build and render an element takes longer than a slider can wait, and an update needs only this.
"""

from dataclasses import dataclass, field
from typing import Any

lazy import holoviews as hv


@dataclass(frozen=True, eq=False)
class Layer:
    """Its `group` names its part in a map or chart, and so its style; its `kind`, its element."""

    group: str
    kind: str
    data: Any
    options: dict[str, Any] = field(default_factory=dict)

    def element(self) -> Any:
        """Unstyled."""
        return getattr(hv, self.kind)(self.data, group=self.group, **self.options)
