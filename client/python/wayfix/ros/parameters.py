"""Settings as ROS parameters."""

import dataclasses
from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult

from wayfix.ros.settings import Settings
from wayfix.ros.topics import Node

_CHANGEABLE = ("map", "also_maps")


def read_settings(node: Node) -> Settings:
    values = {}
    for field in dataclasses.fields(Settings):
        read_only = field.name not in _CHANGEABLE
        descriptor = ParameterDescriptor(dynamic_typing=True, read_only=read_only)
        default = "" if field.default == () else field.default
        values[field.name] = node.declare_parameter(field.name, default, descriptor).value
    return Settings.of(values)


def on_change(node: Node, change: Callable[[dict[str, Any]], None]) -> None:
    """Calls `change` with the values that are set while running. Its ValueError refuses them."""

    def on_set(parameters: list[Any]) -> Any:
        try:
            if values := {p.name: p.value for p in parameters if p.name in _CHANGEABLE}:
                change(values)
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(on_set)
