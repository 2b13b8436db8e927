"""The controls that make a map a zonation."""

from functools import partial
from typing import Any

from dashboard.app.controls import stock
from dashboard.app.settings import Settings
from dashboard.app.store import Store
from dashboard.products import options
from emulation import Ensemble
from emulation.words import heading


def _written(values: list[Any]) -> str:
    texts = [each if isinstance(each, str) else f"{each:.12g}" for each in values]
    return ("; " if any("," in text for text in texts) else ", ").join(texts)


def class_controls(
    ensemble: Ensemble, store: Store, option: options.Breaks, name: str
) -> list[Any]:
    """A tick box; and while it is ticked, the breaks and the options that depend on them."""
    model = store.settings.model
    others = {key: o for key, o in model.declared().items() if isinstance(o, options.OfClasses)}
    if not ensemble.landmarks.land:
        del others["land_only"]

    def set_breaks(breaks: Any) -> None:
        cleared = {} if breaks else {key: model.model_fields[key].get_default() for key in others}
        store.set_options(**{name: list(breaks)}, **cleared)

    def set_other(key: str, value: Any) -> None:
        store.set_options(**{key: options.listed_texts(value) if isinstance(value, str) else value})

    box = stock.checkbox(
        option.label, lambda on: set_breaks(model.usual_breaks(ensemble) if on else ())
    )
    label = heading("breaks", model.unit_of_breaks(ensemble))
    controls = {name: stock.entry(label, lambda text: set_breaks(options.listed_numbers(text)))}
    for key, other in others.items():
        if isinstance(other, options.ClassNames):
            controls[key] = stock.entry(
                other.label, partial(set_other, key), placeholder="Low, Medium, …"
            )
        else:
            controls[key] = stock.checkbox(other.label, partial(set_other, key))
    for key, control in controls.items():
        store.register((key,), control)

    def show(settings: Settings) -> None:
        classed = bool(settings.values[name])
        stock.display_tick(box, classed)
        for key, control in controls.items():
            if isinstance(others.get(key), options.ClassSwitch):
                stock.display_tick(control, settings.values[key], visible=classed)
            else:
                stock.display(control, _written(settings.values[key]), visible=classed)

    store.follow(show, "options")
    return [box, *controls.values()]
