"""Real-time event prediction from time-interval patterns."""

import lazy_loader

# Names load on first use, so that a command imports only what it needs. They are listed in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
