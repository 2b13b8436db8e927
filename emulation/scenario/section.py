"""The tables of a scenario file, and the one line that says what is wrong with one."""

from collections.abc import Mapping
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from emulation.errors import InputError

Number = Annotated[float, Field(strict=True, ge=-1e30, le=1e30)]
Positive = Annotated[float, Field(strict=True, gt=0, le=1e30)]
Weight = Annotated[float, Field(strict=True, ge=0, le=1e30)]

Model = TypeVar("Model", bound=BaseModel)


class Section(BaseModel):
    """A table of a scenario file. A misspelt key is an error, never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        low, high = getattr(self, "minimum", None), getattr(self, "maximum", None)
        if low is not None and high is not None and low >= high:
            raise ValueError(f"the maximum, {high:g}, must be above the minimum, {low:g}")
        return self


def validated(model: type[Model], values: Mapping[str, Any]) -> Model:
    """Build a model, or say in one line what is wrong with the values."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:4]:
            where, cause = ".".join(map(str, problem["loc"])), problem["msg"]
            if problem["type"] == "extra_forbidden":
                cause = "unknown key"
            elif problem["type"] == "union_tag_not_found":
                cause = 'needs a line such as kind = "fixed"'
            elif not isinstance(problem["input"], dict):
                cause += f" (got {problem['input']!r:.40})"
            cause = cause.removeprefix("Value error, ")
            problems.append(f"{where}: {cause[0].lower()}{cause[1:]}" if where else cause)
        raise InputError("; ".join(problems) + ".") from error
