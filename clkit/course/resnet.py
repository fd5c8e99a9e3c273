"""ResNet-18, with every layer in clkit's kernels and the data staying on the device."""

from clkit.models.resnet.images import prepare
from clkit.models.resnet.network import Guess, ResNet18
from clkit.models.resnet.profiles import LayerTime, Profile
from clkit.models.resnet.weights import class_names

__all__ = ["Guess", "LayerTime", "Profile", "ResNet18", "class_names", "prepare"]
