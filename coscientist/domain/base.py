"""The base classes of the frozen types."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from coscientist.domain.errors import InputError, did_you_mean
from coscientist.domain.text import clean

Text = Annotated[str, AfterValidator(clean)]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", json_schema_serialization_defaults_required=True)


class UserInput(Frozen):
    """A type that users construct: a mistake is one plain sentence, not a validation dump."""

    def __init__(self, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise InputError(self._explain(error)) from None

    @classmethod
    def _explain(cls, error: ValidationError) -> str:
        problem = error.errors()[0]
        if problem["type"] == "value_error":
            return str(problem["ctx"]["error"])
        field = str(problem["loc"][0])
        if problem["type"] == "extra_forbidden":
            known = cls.model_fields
            return f"{cls.__name__} has no field {field!r}{did_you_mean(field, known)}; use {', '.join(known)}."
        return f"{cls.__name__}: {field} cannot be {problem['input']!r:.60}; {problem['msg'].lower()}."
