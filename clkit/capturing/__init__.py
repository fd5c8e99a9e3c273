"""The launches of other programs, as plans; and the sanitizer, which traces them."""

from clkit.capturing.captures import Capture
from clkit.capturing.hooks import capture
from clkit.capturing.launches import CapturedLaunch
from clkit.capturing.verdicts import Verdict

__all__ = ["Capture", "CapturedLaunch", "Verdict", "capture"]
