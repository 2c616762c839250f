"""Model: detection, budget, and whatever else is known beforehand."""

from hmrf_core.ui import model_views, session
from hmrf_core.ui.layout import fold, header, stage, switch
from hmrf_core.ui.settings import aims, detection, effort, pattern

survey = session.required_survey()
settings = survey.settings
header("Model", "plan", "See the plan")
view, panel = stage()

with panel:
    detection.main_chance(settings)
    effort.budget(settings)
    aims.goal(settings)
    if section := fold("Classes", "category"):
        with section:
            pattern.classes(settings)
    if section := fold("Pattern and habitat", "blur_on"):
        with section:
            pattern.model(survey)
    if section := fold("Detection and survey methods", "visibility"):
        with section:
            detection.details(settings)
    if section := fold("Costs", "payments"):
        with section:
            effort.costs(survey)
    if travel := fold("Travel and crews", "route"):
        with travel:
            effort.travel(settings)
    if section := fold("Target, spacing and moves", "rule"):
        with section:
            aims.rules(settings)

with view:
    views = {"draws": "Example maps", "lessons": "What the visits show"}
    if travel and settings.travel:
        model_views.base_map(survey)
    elif switch("View", views, "model-view") == "draws":
        model_views.example_maps(survey)
    else:
        model_views.lessons(survey)
