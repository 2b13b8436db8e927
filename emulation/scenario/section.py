"""The tables of a scenario file, and the one line that says what is wrong with one."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from emulation.errors import FieldError

Number = Annotated[float, Field(strict=True, ge=-1e30, le=1e30)]
Positive = Annotated[float, Field(strict=True, gt=0, le=1e30)]
Weight = Annotated[float, Field(strict=True, ge=0, le=1e30)]


class Section(BaseModel):
    """A table of a scenario file. A misspelt key is an error, never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def __hash__(self) -> int:
        """Pydantic's own fails on a field that is a dict."""
        return hash(tuple(frozendict(v) if isinstance(v, dict) else v for v in vars(self).values()))

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        low, high = getattr(self, "minimum", None), getattr(self, "maximum", None)
        if low is not None and high is not None and low >= high:
            raise ValueError(f"the maximum, {high:g}, must be above the minimum, {low:g}")
        return self


def _cause(problem: Mapping[str, Any]) -> str:
    if problem["type"] == "extra_forbidden":
        return "unknown key"
    if problem["type"] == "union_tag_not_found":
        return 'needs a line such as kind = "fixed"'
    cause = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "float_type":
        cause = f"{cause}, such as 0.5 or 2e6, with no commas"
    is_table = isinstance(problem["input"], dict) or problem["type"] == "value_error"
    return cause if is_table else f"{cause} (got {problem['input']!r:.40})"


def _located(problem: Mapping[str, Any]) -> str:
    where = ".".join(map(str, problem["loc"]))
    cause = _cause(problem)
    return f"{where}: {cause[0].lower()}{cause[1:]}" if where else cause


def validated[Model: BaseModel](model: type[Model], values: Mapping[str, Any]) -> Model:
    """Build a model, or say in one line what is wrong with the values."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = error.errors()[:4]
        message = "; ".join(map(_located, problems))
        cause = _cause(problems[0]).replace("Input should", "it must")
        raise FieldError(f"{message}.", problems[0]["loc"], f"{cause}.") from error
