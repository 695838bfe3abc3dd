"""A frozen dataclass that is quick to define.

`dataclass(frozen=True)` compiles six methods for each class, which was a tenth of the time of a small report.
Here only `__init__` is compiled, and it is mypy that forbids assignment.
"""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

Instance = TypeVar("Instance")


def _values(self: Any) -> tuple[Any, ...]:
    return tuple(getattr(self, each.name) for each in fields(self) if each.compare)


_SHARED = {
    "__eq__": lambda self, other: type(self) is type(other) and _values(self) == _values(other),
    "__hash__": lambda self: hash(_values(self)),
    "__repr__": lambda self: f"{type(self).__name__}{_values(self)!r}",
}


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[Instance]) -> type[Instance]:
    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` would work one out from the signature
    for name, method in _SHARED.items():
        setattr(cls, name, method)
    return dataclass(cls, repr=False, eq=False)
