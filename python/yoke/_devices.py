"""The machine's devices, and what Yoke keeps on them between calls."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from . import _native
from ._options import ContextOptions, pack

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Device:
    """The CPU or an accelerator. A rate is a second's worth, or None if it is not known."""

    name: str
    kind: str
    model: str
    memory_bytes: int
    has_fp64: bool
    is_host: bool  # it runs on the host's own cores
    used: bool  # the options let it have work
    fp64_flops: float | None
    fp32_flops: float | None
    fp16_flops: float | None
    memory_bandwidth: float | None
    upload_bandwidth: float | None
    download_bandwidth: float | None
    launch_seconds: float | None


class DeviceList(list[Device]):
    """The CPU is first. skipped says, for each back end that offers no device, why not."""

    skipped: dict[str, str]


def devices(*, measure: bool = False, **options: Unpack[ContextOptions]) -> DeviceList:
    """Every device of the machine, with the rates that were last saved.

    With measure=True, each that is used is measured first, in about a second.
    """
    settings, _ = pack("devices", ContextOptions, options)
    found, skipped = _native.devices(settings, measure)
    result = DeviceList(Device(**fields) for fields in found)
    result.skipped = dict(skipped)
    return result


def release_memory() -> None:
    """Free the scratch memory, on the host and on devices, and the threads of ended calls."""
    _native.release()
