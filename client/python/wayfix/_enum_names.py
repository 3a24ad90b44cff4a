"""Makes the enum fields of the API's messages print by name, as in `print(result.status)`.

Protobuf gives plain numbers, and lets nobody derive from a message class. A wrapper would lose
protobuf's own tools, so the generated classes are changed in place. The values are still numbers.
"""

from collections.abc import Mapping
from typing import Any

from google.protobuf.descriptor import Descriptor

from wayfix.v1 import frame_pb2, localization_service_pb2, map_pb2, map_service_pb2, result_pb2


class _NamedNumber(int):
    name: str

    def __repr__(self) -> str:
        return self.name

    def __format__(self, spec: str) -> str:
        is_numeric = spec.endswith(tuple("bcdefgnoxEFGX%"))
        return format(int(self) if is_numeric else self.name, spec)

    def __reduce__(self) -> tuple[type[int], tuple[int]]:
        return int, (int(self),)


def _named(number: int, name: str) -> _NamedNumber:
    value = _NamedNumber(number)
    value.name = name
    return value


def _name_enums(scope: object, messages: Mapping[str, Descriptor]) -> None:
    for name, descriptor in messages.items():
        if not descriptor.GetOptions().map_entry:
            message_class = getattr(scope, name)
            _name_fields(message_class, descriptor)
            _name_enums(message_class, descriptor.nested_types_by_name)


def _name_fields(message_class: Any, descriptor: Descriptor) -> None:
    enums = {
        field.name: {value.number: _named(value.number, value.name) for value in kind.values}
        for field in descriptor.fields
        if (kind := field.enum_type) is not None
    }
    plain = message_class.__getattribute__

    def get_attribute(message: object, name: str) -> Any:
        value = plain(message, name)
        # A newer server may send a number that has no name here.
        return enums[name].get(value, value) if name in enums and type(value) is int else value

    if enums:
        message_class.__getattribute__ = get_attribute


for _module in (frame_pb2, localization_service_pb2, map_pb2, map_service_pb2, result_pb2):
    _name_enums(_module, _module.DESCRIPTOR.message_types_by_name)
