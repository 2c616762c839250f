"""Compare: which strategy suits this area and budget."""

from hmrf_core.ui import comparing, session
from hmrf_core.ui.layout import header, stage
from hmrf_core.ui.settings import detection, effort

survey = session.required_survey()
header("Compare")
view, panel = stage()

with panel:
    if detection.known(survey) and effort.has_budget(survey):
        comparing.ask(survey)

with view:
    comparing.outcome(survey)
