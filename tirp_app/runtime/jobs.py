"""Long work in a thread of its own, so that a click, a page switch or a refresh does not end it."""

import logging
import threading
from collections.abc import Callable, Collection
from typing import Any

from tirp_core.errors import TirpError
from tirp_core.progress import Progress

Work = Callable[[Progress], Any]
"""It runs outside any page, so it must not call Streamlit or look the workspace up."""


class _Cancelled(BaseException):
    """Raised from the progress callback. Not an Exception, so that no library swallows it."""


class Job:
    """One piece of work, started at once. It changes nothing: the workspace hands its result to `apply`.

    `on` names the workspace's inputs that it depends on, and `inputs` is whatever else it was started with.
    """

    def __init__(
        self,
        work: Work,
        apply: Callable[[Any], None] | None = None,
        on: Collection[str] = (),
        inputs: object = None,
    ) -> None:
        self.apply, self.on, self.inputs = apply, on, inputs
        self.stage = "Starting"
        self.share_done = 0.0
        self.result: Any = None
        self.error: TirpError | None = None
        self.cancelled = False
        self._ended = threading.Event()
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    @property
    def running(self) -> bool:
        return not self._ended.is_set() and not self.cancelled

    @property
    def succeeded(self) -> bool:
        return self._ended.is_set() and not self.cancelled and self.error is None

    @property
    def ready_to_apply(self) -> bool:
        return self.succeeded and self.apply is not None

    def cancel(self) -> None:
        """Discard the result. The thread stops at its next report of progress."""
        self.cancelled = True

    def wait(self, seconds: float | None = None) -> bool:
        """Whether the thread ended within this time."""
        return self._ended.wait(seconds)

    def _report(self, stage: str, done: float) -> None:
        if self.cancelled:
            raise _Cancelled
        self.stage = stage or self.stage
        self.share_done = min(max(done, self.share_done), 1.0)

    def _run(self, work: Work) -> None:
        try:
            self.result = work(self._report)
        except _Cancelled:
            pass
        except TirpError as error:
            # The traceback would keep all of the work's arrays alive.
            self.error = error.with_traceback(None)
        except MemoryError:
            self.error = TirpError("The computer ran out of memory. Try fewer patterns or a longer step.")
        except Exception as error:
            logging.getLogger(__name__).exception("A background job failed")
            self.error = TirpError(
                f"An unexpected {type(error).__name__} stopped the work, and nothing was changed. "
                "The details are in the terminal that started the app."
            )
        finally:
            self._ended.set()
