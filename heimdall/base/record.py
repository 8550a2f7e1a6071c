"""`Record`: a `typing.NamedTuple` that does not import `typing` or `collections`, which a hot path cannot afford."""

TYPE_CHECKING = False

__all__ = ["Record"]

if TYPE_CHECKING:
    from typing import NamedTuple as Record
else:
    from _collections import _tuplegetter

    class _RecordType(type):
        def __new__(cls, name, bases, namespace):
            kind = super().__new__(cls, name, bases, {**namespace, "__slots__": ()})
            kind._fields = tuple(kind.__annotations__)
            kind._field_defaults = {field: namespace[field] for field in kind._fields if field in namespace}
            for index, field in enumerate(kind._fields):
                setattr(kind, field, _tuplegetter(index, None))
            return kind

    class Record(tuple, metaclass=_RecordType):
        def __new__(cls, *values, **named):
            if not named and len(values) == len(cls._fields):
                return tuple.__new__(cls, values)
            try:
                rest = [
                    named.pop(field) if field in named else cls._field_defaults[field]
                    for field in cls._fields[len(values) :]
                ]
            except KeyError as missing:
                raise TypeError(f"{cls.__name__} needs the field {missing}") from None
            if named or len(values) > len(cls._fields):
                raise TypeError(f"{cls.__name__} takes {', '.join(cls._fields)}, once each")
            return tuple.__new__(cls, (*values, *rest))

        _make = classmethod(tuple.__new__)

        def _asdict(self):
            return dict(zip(self._fields, self, strict=True))

        def _replace(self, **changes):
            return type(self)(**self._asdict() | changes)

        def __getnewargs__(self):
            return tuple(self)

        def __repr__(self):
            fields = ", ".join(f"{field}={value!r}" for field, value in self._asdict().items())
            return f"{type(self).__name__}({fields})"
