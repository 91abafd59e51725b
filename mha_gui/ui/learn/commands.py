"""The Learn menu's commands. Each view is imported only when it is first wanted."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from mha_gui.formats.presets import EXERCISES, presets
from mha_gui.learning.exercises import is_exercise
from mha_gui.ui.shell.toolbar import load_preset
from mha_gui.ui.shell.window import MainWindow
from mha_gui.ui.widgets.labels import menu_text


def install(window: MainWindow) -> None:
    _LearnCommands(window)


class _LearnCommands(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self._goal_bar: QWidget | None = None
        menus = window.menus
        course = menus.submenu("practice", "&Exercises")
        for number, preset in enumerate((each for each in presets() if each.group == EXERCISES), 1):
            title = f"&{number}  {menu_text(preset.title)}"
            menus.add(course, title, partial(load_preset, self._session, preset))
        course.addSeparator()
        menus.add(course, "&Write Your Own…", self._write)
        menus.add("document", "Title and Descriptio&n…", self._write)
        menus.add("practice", "&Train the Weights…", self._train)
        menus.add("practice", "&Gradients…", self._show_gradients)
        menus.add("why", "Why &Divide by √d_k…", self._show_scaling)
        menus.add("why", "What &It Costs…", self._show_costs)
        self._session.history_changed.connect(self._offer_goal)
        self._offer_goal()

    def _offer_goal(self) -> None:
        is_wanted = is_exercise(self._session.sheet.document)
        if is_wanted and self._goal_bar is None:
            from mha_gui.ui.learn.goal_bar import GoalBar

            self._goal_bar = bar = GoalBar(self._session)
            bar.goal_requested.connect(self._show_goal)
            self._window.bars.addWidget(bar)
        if self._goal_bar is not None:
            self._goal_bar.setVisible(is_wanted)

    def _show_goal(self) -> None:
        from mha_gui.ui.learn.target_view import Role, TargetView

        view = self._window.panels.open("Goal", lambda: TargetView(self._session, "goal", Role.VIEWING), 17)
        view.setContentsMargins(8, 8, 8, 8)

    def _write(self) -> None:
        from mha_gui.ui.learn.exercise_editor import ExerciseEditor

        self._window.panels.open("Exercise", lambda: ExerciseEditor(self._session)).fields["title"].setFocus()

    def _train(self) -> None:
        from mha_gui.ui.learn.training_panel import TrainingPanel

        self._window.panels.open("Training", lambda: TrainingPanel(self._session)).target.canvas.setFocus()

    def _show_gradients(self) -> None:
        from mha_gui.ui.learn.gradient_panel import GradientPanel

        self._window.panels.open("Gradients", lambda: GradientPanel(self._session))

    def _show_scaling(self) -> None:
        from mha_gui.ui.learn.scaling_panel import ScalingPanel

        self._window.panels.open("Why √d_k", ScalingPanel, 21)

    def _show_costs(self) -> None:
        from mha_gui.ui.learn.costs_panel import CostsPanel

        self._window.panels.open("Costs", lambda: CostsPanel(self._session), 23)
