"""scipy.constants."""

from anfer import kit

constants = kit.Library("scipy.constants")
