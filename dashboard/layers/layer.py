"""The data of one HoloViews element.

To build and render an element takes longer than a slider can wait, and an update needs only this.
"""

from dataclasses import dataclass, field
from typing import Any

import holoviews as hv


@dataclass(frozen=True, eq=False)
class Layer:
    """Its `group` names its part in a map or chart, and so its style."""

    group: str
    kind: type[hv.Element]
    data: Any
    options: dict[str, Any] = field(default_factory=dict)

    def element(self) -> hv.Element:
        """Unstyled."""
        return self.kind(self.data, group=self.group, **self.options)
