"""What every command refuses: an option that is given twice, and an output that is an input."""

from typing import Any

from typer.core import TyperCommand

from emulation.errors import InputError


class GuardedCommand(TyperCommand):
    """Click would keep the last of a repeated option, and say nothing."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for option in given:
            once = not (option.multiple or getattr(option, "is_flag", False))
            if once and given.count(option) > 1:
                raise InputError(f"{option.opts[0]} is given more than once, but takes one value.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        from emulation import files  # It loads xarray, which the help does not need.

        with files.reserved(ctx.params.get("output")):
            return super().invoke(ctx)
