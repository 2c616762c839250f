"""Compare: which strategy suits this area and budget."""

from hmrf_core.ui import comparing, session
from hmrf_core.ui.layout import header, stage
from hmrf_core.ui.settings import detection, effort

survey = session.required_survey()
header("Compare")
view, panel = stage()

with panel:
    if not detection.known(survey):
        detection.ask(survey)
    elif survey.settings.budget is None:
        effort.ask_for_budget(survey.settings)
    else:
        comparing.ask(survey)

with view:
    comparing.outcome(survey)
