"""The control for each kind of option that a product can declare."""

from contextlib import suppress
from dataclasses import asdict
from functools import partial, singledispatchmethod
from typing import Any

import shapely

from dashboard.app import uploads
from dashboard.app.controls import stock
from dashboard.app.controls.classes import class_controls
from dashboard.app.controls.custom import TABLE_FILES, Slider, Upload
from dashboard.app.controls.lists import as_text, numbers
from dashboard.app.controls.ranges import slider_for
from dashboard.app.controls.stock import by_words, display, edited
from dashboard.app.settings import MAX_CORNERS, Settings, tables_of
from dashboard.app.store import Store
from dashboard.plots.markup import tag
from dashboard.products import options
from emulation import Ensemble, InputError, Zone, read_deposit
from emulation.grid.methods import METHODS
from emulation.risk import Vulnerability
from emulation.scenario.outlook import Outlook
from emulation.scenario.tables import keys_of
from emulation.words import heading


def _scaled(value: Any, factor: float) -> Any:
    """Text that is no number stays as it is."""
    return value if isinstance(value, str) else float(f"{value * factor:.12g}")


def _labels(methods: Any) -> dict[str, str]:
    return {name: METHODS[name].label for name in methods if name in METHODS}


class OptionControls:
    """Those of the present tab. Make them within its scope."""

    def __init__(self, ensemble: Ensemble, store: Store):
        self._ensemble = ensemble
        self._store = store

    def all(self) -> list[Any]:
        """In the order of the options' fields."""
        declared = self._store.settings.model.declared().items()
        return [control for name, option in declared for control in self._of(option, name)]

    def _set(self, name: str, value: Any) -> None:
        self._store.set_options(**{name: value})

    def _follow(self, name: str, show: Any) -> None:
        self._store.follow(lambda settings: show(settings.values[name]), "options")

    @singledispatchmethod
    def _of(self, option: options.Option, name: str) -> list[Any]:
        raise NotImplementedError(f"{type(option).__name__} has no control.")

    @_of.register
    def _amount(self, option: options.Amount, name: str) -> list[Any]:
        factor = 100 if option.percent else 1
        step = (option.high - option.low) / 100
        slider = Slider(
            label=option.label, start=option.low, end=option.high, step=step, log=option.log
        )
        edited(slider, lambda value: self._set(name, _scaled(value, 1 / factor)))
        self._follow(name, lambda value: display(slider, _scaled(value, factor)))
        self._store.register((name,), slider)
        return [slider]

    @_of.register
    def _switch(self, option: options.Switch, name: str) -> list[Any]:
        box = stock.checkbox(option.label, partial(self._set, name))
        self._follow(name, partial(stock.display_tick, box))
        return [box]

    @_of.register
    def _one_of(self, option: options.OneOf, name: str) -> list[Any]:
        select = stock.select(option.label, {}, partial(self._set, name))

        def show(settings: Settings) -> None:
            choices = option.choices(settings.values)
            value = settings.values[name]
            chosen = value if value in choices else next(iter(choices), None)
            display(select, chosen, options=by_words(choices), visible=bool(choices))

        self._store.follow(show, "options")
        return [select]

    @_of.register
    def _methods(self, option: options.Methods, name: str) -> list[Any]:
        def tick(ticked: list[str]) -> None:
            kept = [each for each in self._store.settings.values[name] if each in ticked]
            self._set(name, list(dict.fromkeys([*kept, *ticked])))

        def put_first(method: str) -> None:
            self._set(name, list(dict.fromkeys([method, *self._store.settings.values[name]])))

        boxes = stock.checkboxes(_labels(option.among), tick)
        first = stock.select("Compare with", {}, put_first)

        def show(methods: list[str]) -> None:
            ticked = _labels(methods)
            display(boxes, list(ticked))
            shown = option.ranked and len(ticked) > 1
            display(first, next(iter(ticked), None), options=by_words(ticked), visible=shown)

        self._follow(name, show)
        return [stock.text(tag("h3", option.label)), boxes, first]

    @_of.register
    def _shape_range(self, option: options.ShapeRange, name: str) -> list[Any]:
        return []

    @_of.register
    def _known_inputs(self, option: options.KnownInputs, name: str) -> list[Any]:
        def put(column: str, text: str) -> None:
            # A comma could be a decimal mark, so such text is left for validation to refuse.
            ends = [text] if "," in text else numbers(text.replace(" to ", " "))
            known = self._store.settings.values[name] | {column: ends}
            self._set(name, {key: ends for key, ends in known.items() if ends})

        entries = {}
        for over in self._ensemble.design.inputs.values():
            label = heading(f"known {over.column.replace('_', ' ')}", over.unit)
            entries[over.column] = stock.entry(label, partial(put, over.column), max_length=60)
            self._store.register((name, over.column), entries[over.column])

        def show(known: dict[str, Any]) -> None:
            for column, entry in entries.items():
                display(entry, as_text(known.get(column, [])).replace(" ", " to "))

        self._follow(name, show)
        return [
            stock.text(tag("h3", option.label) + tag("p", option.help, "quiet")),
            *entries.values(),
        ]

    @_of.register
    def _outline(self, option: options.Outline, name: str) -> list[Any]:
        def opened(content: bytes, file: str) -> None:
            with uploads.Uploaded.keep(content, file).reading() as path:
                outline = read_deposit(path, self._ensemble.grid)
            if shapely.get_num_coordinates(outline.shape) > MAX_CORNERS:
                simpler = outline.shape.simplify(min(self._ensemble.grid.step) / 20)
                outline = Zone.of(outline.name, simpler, outline.note)
            if shapely.get_num_coordinates(outline.shape) > MAX_CORNERS:
                raise InputError(f"{file} has over {MAX_CORNERS:,} corners. Use: ghaut hindcast")
            self._set(name, asdict(outline))

        limits = {"accept": uploads.VECTOR_FILES, "limit": uploads.MAX_BYTES}
        return [Upload(self._store, opened, label=option.label, **limits)]

    @_of.register
    def _input_values(self, option: options.InputValues, name: str) -> list[Any]:
        def put(column: str, value: Any) -> None:
            self._set(name, self._store.settings.values[name] | {column: value})

        sliders = {}
        for fixed in self._store.settings.needs(self._ensemble).fixed:
            over = self._ensemble.design.inputs[fixed]
            label = heading(f"{option.label} {over.column.replace('_', ' ')}", over.unit)
            slider = sliders[over.column] = Slider(label=label, **slider_for(over))
            edited(slider, partial(put, over.column))
            for path in (name, over.column), keys_of(over.name):
                self._store.register(path, slider)

        def show(values: dict[str, Any]) -> None:
            for column, slider in sliders.items():
                display(slider, values.get(column))

        self._follow(name, show)
        return list(sliders.values())

    @_of.register
    def _breaks(self, option: options.Breaks, name: str) -> list[Any]:
        return class_controls(self._ensemble, self._store, option, name)

    @_of.register
    def _of_classes(self, option: options.OfClasses, name: str) -> list[Any]:
        return []

    @_of.register
    def _loss_table(self, option: options.LossTable, name: str) -> list[Any]:
        quantity = self._ensemble.quantity

        def opened(content: bytes, file: str) -> None:
            self._set(name, Vulnerability.read(content, file, quantity).points)

        words = stock.text()
        upload = Upload(self._store, opened, label="Open a table of loss", accept=TABLE_FILES)
        step = stock.button("Use the step", partial(self._set, name, None), self._store)

        def show(points: Any) -> None:
            about = f"All or nothing at the critical value, or a table of {quantity.noun} and loss."
            with suppress(ValueError):  # The map says what is wrong.
                about = Vulnerability(points).describe(quantity) if points else about
            stock.assign(words, object=tag("h3", option.label) + tag("p", about, "quiet"))
            stock.assign(step, visible=bool(points))

        self._follow(name, show)
        return [words, stock.side_by_side(upload, step)]

    @_of.register
    def _other_scenario(self, option: options.OtherScenario, name: str) -> list[Any]:
        def pin() -> None:
            scenario = self._store.settings.checked_scenario(options.Needs())
            self._set(name, tables_of(Outlook.of(self._ensemble, scenario).scenario))

        hint = tag("p", "Pin a scenario, then change it below.", "quiet")
        return [stock.button(option.label, pin, self._store), stock.text(hint)]
