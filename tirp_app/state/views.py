"""Which settings a browser's tabs share, and which each keeps to itself."""

from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any, Self

from tirp_app.runtime import internals, visitors

UNREAD = "mapping "
"""Begins the key of each change under Columns, until the tables are read with it."""
SHARED = ("train.", "prepare.", UNREAD, "items ", "compare.", "words.")
"""The keys that state the study, the next model and its rivals."""
CARD_DRAFT = "scorecard.draft"
"""Edits of the card that are not applied yet, with the model's origin."""


def is_shared(key: str) -> bool:
    return key.startswith(SHARED) and not key.endswith(".entity")


class TabSettings(MutableMapping[str, Any]):
    """What pages want back after a page switch or a refresh. All but the `SHARED` keys are the tab's own."""

    def __init__(self) -> None:
        self.shared: dict[str, Any] = {}
        self._views: dict[str | None, dict[str, Any]] = {}

    @property
    def view(self) -> dict[str, Any]:
        """The running tab's part; outside a page, that of the tab last used."""
        tab = visitors.tab() or next(reversed(self._views), None)
        if tab not in self._views:
            # A refresh closes a tab and opens another, which carries on from it.
            closed = [old for old in list(self._views) if old is None or not internals.is_connected(old)]
            if len(closed) > 1:
                closed = [old for old in internals.lately_closed() if old in closed] or closed
            self._views[tab] = self._views.pop(closed[-1]) if closed else {}
        return self._views[tab]

    def note_use(self) -> None:
        """Make the running tab the one last used."""
        tab, view = visitors.tab(), self.view
        self._views = {other: own for other, own in self._views.items() if other != tab} | {tab: view}

    def forget(self, prefix: str) -> None:
        for key in [key for key in self if key.startswith(prefix)]:
            del self[key]

    def clear(self) -> None:
        self.shared = {}
        self.clear_views()

    def clear_views(self) -> None:
        """Edits of the card stay, since Undo may bring their model back."""
        for view in self._views.values():
            for key in view.keys() - {CARD_DRAFT}:
                del view[key]

    def _holder(self, key: str) -> dict[str, Any]:
        return self.shared if is_shared(key) else self.view

    def __getitem__(self, key: str) -> Any:
        return self._holder(key)[key]

    def __setitem__(self, key: str, value: Any) -> None:
        self._holder(key)[key] = value

    def __delitem__(self, key: str) -> None:
        del self._holder(key)[key]

    def __ior__(self, more: Mapping[str, Any]) -> Self:
        self.update(more)
        return self

    def __iter__(self) -> Iterator[str]:
        return iter([*self.shared, *self.view])

    def __len__(self) -> int:
        return len(self.shared) + len(self.view)
