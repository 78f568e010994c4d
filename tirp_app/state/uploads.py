"""The library's uploads, under the names that the pages use."""

from tirp_core.files.project.uploads import Slot as Reading
from tirp_core.files.project.uploads import Upload

__all__ = ["Reading", "Upload"]
