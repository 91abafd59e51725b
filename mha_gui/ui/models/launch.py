"""Opening the window straight on a model's layer."""

from typing import TYPE_CHECKING

from mha_gui.basics.progress import Progress, unwatched
from mha_gui.pretrained.api import start_survey
from mha_gui.ui.launch import launch

if TYPE_CHECKING:
    from mha_gui.ui.shell.window import MainWindow


def launch_model(
    name: str, text: str, layer: int, *, block: bool = True, progress: Progress = unwatched
) -> "MainWindow":
    """Bad input raises before any window opens."""
    survey = start_survey(name, text, layer, progress).up_to(layer, progress)
    progress(1, "")

    def prepare(window: "MainWindow") -> None:
        from mha_gui.ui.models.panel import show_panel

        show_panel(window).adopt(survey, layer)

    return launch(survey.forward.document(layer), block=block, prepare=prepare)
