"""Input of any kind."""

from . import case


@case(r"/dev/zero: more than 8 MiB from a device")
def endless_device(folder):
    return ["info", "/dev/zero"]
