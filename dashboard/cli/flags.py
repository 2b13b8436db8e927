"""Products' options as flags of the command line, and back."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from dashboard.cli import terminal
from dashboard.export.stored import read_scenario
from dashboard.products import Product, options
from emulation import Ensemble, InputError
from emulation.risk import Vulnerability

Products = Mapping[str, type[Product]]

_TYPES: dict[type[options.Option], Any] = {
    options.Amount: float,
    options.OneOf: str,
    options.Switch: bool,
    options.ShapeRange: tuple[float, float],
    options.InputNames: list[str],
    options.OtherScenario: Path,
    options.Breaks: str,
    options.ClassNames: str,
    options.ClassSwitch: bool,
    options.LossTable: Path,
}
_INPUT = "--input INPUT=VALUE"


@dataclass(frozen=True)
class _Flag:
    type: Any
    help: str
    owners: list[str]
    metavar: str | None = None


def _flags_of(name: str, option: options.Option) -> dict[str, _Flag]:
    if isinstance(option, options.InputValues):
        return {
            "volume": _Flag(float, "its volume in m³.", []),
            "bearing": _Flag(float, "its bearing, in degrees from grid north.", []),
            "input": _Flag(list[str], "any input. Can be repeated.", [], "INPUT=VALUE"),
        }
    if isinstance(option, options.Methods):  # Every command has --method.
        return {}
    return {name: _Flag(_TYPES[type(option)], option.help, [])}


def _flags(products: Products) -> dict[str, _Flag]:
    found: dict[str, _Flag] = {}
    for product in products.values():
        for field, option in product.declared().items():
            for name, flag in _flags_of(field, option).items():
                found.setdefault(name, flag).owners.append(product.name)
    return found


def parameters(products: Products) -> list[Any]:
    """--product, and a flag for each of the products' options, as Typer's own parameters."""

    def parameter(name: str, kind: Any, text: str, metavar: str | None) -> inspect.Parameter:
        annotation: Any = Annotated[kind | None, typer.Option(help=text, metavar=metavar)]
        keyword = inspect.Parameter.KEYWORD_ONLY
        return inspect.Parameter(name, keyword, default=None, annotation=annotation)

    about = f"One of {', '.join(products)}. Default: what the other options imply."
    every = [parameter("product", str, about, "NAME")]
    for name, flag in _flags(products).items():
        text = f"For {', '.join(flag.owners)}: {flag.help}"
        every.append(parameter(name, flag.type, text, flag.metavar))

    def carrier() -> None: ...

    carrier.__signature__ = inspect.Signature(every)  # type: ignore[attr-defined]
    carrier.__annotations__ = {each.name: each.annotation for each in every}
    app = typer.Typer(add_completion=False)
    app.command()(carrier)
    return list(typer.main.get_command(app).params)


def given(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Those that were."""
    return {name: value for name, value in flags.items() if value not in (None, (), [])}


def implied(products: Products, values: Mapping[str, Any]) -> str | None:
    """The product that was named, or else the only one that has some flag that was given."""
    owners = (flag.owners for name, flag in _flags(products).items() if name in values)
    return values.get("product") or next((each[0] for each in owners if len(each) == 1), None)


def fields(
    products: Products, product: type[Product], values: Mapping[str, Any], ensemble: Ensemble
) -> dict[str, Any]:
    """A product's fields, from the flags that were given. Another product's flag is refused."""
    for name, flag in _flags(products).items():
        if name in values and product.name not in flag.owners:
            raise InputError(
                f"--{name.replace('_', '-')} belongs to the {' or '.join(flag.owners)} product, "
                f"not to {product.name}."
            )
    found = dict(values)
    for name, option in product.declared().items():
        if isinstance(option, options.OtherScenario) and name in values:
            found[name] = read_scenario(Path(values[name]))[0]
        elif isinstance(option, options.LossTable) and name in values:
            table = Vulnerability.open(values[name], ensemble.quantity, values.get("encoding"))
            found[name] = table.points
        elif isinstance(option, options.Breaks) and name in values:
            found[name] = options.listed_numbers(values[name]) or [values[name]]
        elif isinstance(option, options.ClassNames) and name in values:
            found[name] = options.listed_texts(values[name])
        elif isinstance(option, options.InputValues):
            found[name] = terminal.numbers(values.get("input"), _INPUT)
            for key in found[name]:
                if key.replace("direction", "bearing") in values:
                    raise InputError(f"{key} is given twice: by --input, and by its own option.")
    return product.own(found)
