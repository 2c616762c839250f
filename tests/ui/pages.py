"""Drive the app without a browser."""

import time

from streamlit.testing.v1 import AppTest

from hmrf_core.ui.shell import page_file


def _script(path):
    import runpy

    from hmrf_core.ui.notices import faults_shown

    with faults_shown():
        runpy.run_path(path)


class Page:
    """One page in one session. Each action returns once its jobs are done."""

    def __init__(self, name, project=None, folds=()):
        self.app = AppTest.from_function(_script, args=(str(page_file(name)),), default_timeout=300)
        if project is not None:
            self.app.query_params["project"] = project.path.stem
        self.folds = folds
        self.run()

    def run(self):
        while True:
            for label in self.folds:
                self.app.session_state[f"fold-{label}"] = True
            self.app.run()
            assert not self.app.exception, self.app.exception
            if not self.app.get("progress"):
                return
            time.sleep(0.05)

    def widget(self, label, which=0):
        """The widget whose label starts like this."""
        kinds = ("number_input", "selectbox", "multiselect", "text_input", "toggle", "radio")
        kinds += ("button", "slider", "button_group")
        widgets = [widget for kind in kinds for widget in self.app.get(kind)]
        return [widget for widget in widgets if widget.label.startswith(label)][which]

    def set(self, label, value, which=0):
        widget = self.widget(label, which)
        widget.set_value(str(value) if widget.type == "text_input" else value)
        self.run()

    def select(self, label, words, which=0):
        """An option of a setting, by the start of its words."""
        options = self.widget(label, which).options
        self.set(label, next(i for i, o in enumerate(options) if o.startswith(words)), which)

    def click(self, label):
        next(button for button in self.app.button if button.label.startswith(label)).click()
        self.run()

    def text(self, kind):
        """What the elements of a kind say, as the user reads it."""
        said = " ".join(element.value for element in self.app.get(kind))
        return said.replace("\\", "").replace("\u2060", "")

    def metric(self, label):
        return next(metric.value for metric in self.app.metric if metric.label == label)
