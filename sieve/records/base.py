"""The base of every record, and the one way to turn a record into bytes and back."""

from typing import Self

import rfc8785
from pydantic import BaseModel, ConfigDict, ValidationError

from sieve.records.errors import InputError

_UNKNOWN_KEY = ("Extra inputs are not permitted", "unknown key (is it misspelt?)")


class Record(BaseModel):
    """Immutable, validated data. Unknown fields are refused, so a typo is never ignored."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
        serialize_by_alias=True,
        validate_by_name=True,
    )

    def to_bytes(self, *, exclude_defaults: bool = False) -> bytes:
        """Return RFC 8785 JSON: equal records give equal bytes."""
        return rfc8785.dumps(self.model_dump(mode="json", exclude_defaults=exclude_defaults))

    @classmethod
    def from_bytes(cls, data: bytes, *, what: str | None = None) -> Self:
        """Parse JSON; an error names `what` was being read and the fields at fault."""
        try:
            return cls.model_validate_json(data)
        except ValidationError as error:
            raise InputError(f"{what or cls.__name__} is not valid: {explain(error)}") from error

    def replace(self, **changes: object) -> Self:
        """Return a copy with some fields changed, validated like a new record."""
        given = {name: getattr(self, name) for name in self.model_fields_set}
        return self.model_validate(given | changes)


def explain(error: ValidationError, most: int = 5) -> str:
    """Name the fields at fault without echoing their values, which may be private."""
    faults = [
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": ")
        for fault in error.errors()[:most]
    ]
    return "; ".join(faults).replace("Value error, ", "").replace(*_UNKNOWN_KEY)


def is_none(value: object) -> bool:
    """Tell `exclude_if` to leave out an empty field, which earlier releases would refuse."""
    return value is None
