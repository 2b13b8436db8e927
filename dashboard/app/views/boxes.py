"""The layouts of the views, which `views.css` fits to the screen."""

from typing import Any

import panel as pn

from dashboard import assets

CSS = assets.text("views.css")


def column(classes: str, *objects: Any) -> pn.Column:
    """With some of the style sheet's classes."""
    return pn.Column(*objects, css_classes=classes.split(), stylesheets=[CSS], margin=0)


def row(classes: str, *objects: Any) -> pn.Row:
    """With some of the style sheet's classes."""
    return pn.Row(*objects, css_classes=classes.split(), stylesheets=[CSS], margin=0)
