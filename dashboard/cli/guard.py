"""What commands do beyond Typer's own: refuse some mistakes, name flags, and take products'."""

from functools import cached_property
from typing import Any, ClassVar

from typer.core import TyperCommand

from emulation.errors import InputError
from emulation.keywords import Keyword, spelled_by
lazy from dashboard import products
lazy from dashboard.cli import flags
lazy from emulation import files

FLAGS = "product flags"


def as_flag(keyword: Keyword) -> str:
    """An option that one of `emulation`'s messages names, as the command line takes it."""
    flag = f"--{keyword.name.replace('_', '-')}"
    match keyword.value:
        case dict(pairs):  # A flag gives one pair, so `columns` is --column.
            return " ".join(f"{flag.removesuffix('s')} {k}={v}" for k, v in pairs.items())
        case tuple(choices):
            return f"{flag} {'|'.join(choices)}"
        case str(value):
            return f"{flag} {value}"
    return flag


class GuardedCommand(TyperCommand):
    """It refuses an option given twice, and an output that is an input. Its messages name flags."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for option in given:
            once = not (option.multiple or getattr(option, "is_flag", False))
            if once and given.count(option) > 1:
                raise InputError(f"{option.opts[0]} is given more than once, but takes one value.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with files.reserved(ctx.params.get("output")), spelled_by(as_flag):
            return super().invoke(ctx)


class _ProductCommand(GuardedCommand):
    """Its products' flags are added only when it is used, as `ghaut --help` need not load them.

    Their values reach its function in the context's `meta`, under FLAGS.
    """

    listed_in: ClassVar[str]  # The name of its products' list.

    @cached_property
    def _flags(self) -> list[Any]:
        return flags.parameters(getattr(products, self.listed_in))

    def get_params(self, ctx: Any) -> list[Any]:
        *own, show_help = super().get_params(ctx)
        return [*own, *self._flags, show_help]

    def invoke(self, ctx: Any) -> Any:
        ctx.meta[FLAGS] = {flag.name: ctx.params.pop(flag.name) for flag in self._flags}
        return super().invoke(ctx)


class MapCommand(_ProductCommand):
    """`ghaut map`."""

    listed_in = "MAPS"


class SiteCommand(_ProductCommand):
    """`ghaut site`."""

    listed_in = "CHARTS"


class RiskCommand(_ProductCommand):
    """`ghaut risk`."""

    listed_in = "RISKS"
