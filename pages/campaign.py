"""Campaign: an adaptive survey, with real results or simulated ones."""

from hmrf_core.ui import session
from hmrf_core.ui.campaign import batches, importing, log_book, recording, simulating, training
from hmrf_core.ui.campaign.field_map import standing
from hmrf_core.ui.layout import fold, header, stage, switch
from hmrf_core.ui.map_view import show_map
from hmrf_core.ui.settings import aims, detection, effort

MODES = {"field": "In the field", "simulate": "Simulate", "train": "Train LSDP"}
TASKS = {"Record": recording, "Batches": batches, "Import": importing, "Log": log_book}

survey = session.required_survey()
with header("Campaign", "maps", "See the maps", urge=False):
    mode = switch("Mode", MODES, "mode", bind="query-params")
view, panel = stage()

with panel:
    if not (detection.known(survey) and (mode == "field" or effort.has_budget(survey))):
        with view:
            show_map(survey.sites)
    elif mode == "simulate":
        simulating.show(survey, view)
    elif mode == "train":
        training.show(survey, view)
    else:
        now = standing(survey)
        tasks = {task: task for task in TASKS}
        task = switch("Task", tasks, "task", bind="query-params", width="stretch")
        TASKS[task].show(survey, now, view)
        fold("Strategy", "tune", aims.strategy, survey.settings)
