"""Saving the project, and opening one."""

from functools import partial
from typing import Any

from tirp_app.state.card_edits import Edits
from tirp_app.state.project import FILE_NAME, Notes, open_project, project_bytes
from tirp_app.state.undo import Snapshot
from tirp_app.state.views import CARD_DRAFT
from tirp_app.state.workspace import current
from tirp_app.ui.messages import say
from tirp_app.ui.navigation import TimelineRequest
from tirp_app.ui.widgets import download
from tirp_core.files.project.uploads import Upload

OPENING = "Opening the project"


def save_button(**options: Any) -> None:
    workspace = current()
    view = workspace.settings.view
    download(
        "Save the project",
        lambda: project_bytes(workspace.snapshot(), dict(view)),
        FILE_NAME,
        help=say(
            "One file with the data, the study, the model, its pins and the settings. "
            "It holds every entity's record: keep it as safe as the data itself."
        ),
        **options,
    )


def start_opening(files: tuple[Upload, ...]) -> None:
    workspace = current()

    def apply(opened: tuple[Snapshot, Notes]) -> None:
        work, notes = opened
        workspace.replace_all(work)
        workspace.settings.update(notes.settings)
        if notes.card_edits:
            workspace.settings[CARD_DRAFT] = work.origin, Edits(*notes.card_edits)
        if notes.timeline:
            entity, split = notes.timeline
            cohort = work.results.cohort(split)
            if cohort is not None and entity in cohort.ids:
                workspace.settings["open_timeline"] = TimelineRequest(entity, None, split)

    workspace.start(OPENING, partial(open_project, files[0]), apply, on=())
