import json
import shutil
from typing import get_args

import pytest

import hmrf_core as hmrf
from hmrf_core.campaign.log import Entry
from hmrf_core.campaign.settings import Settings
from tests.files.fixtures.make_project import FOLDER, contents

SAVED = sorted(FOLDER.glob("format-*.hmrf"))


def holds(found, expected):
    """Whether all that was saved is there. A later version may add settings."""
    if isinstance(expected, dict):
        return all(key in found and holds(found[key], expected[key]) for key in expected)
    return found == expected


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_a_saved_project_opens_as_it_was_and_goes_on(path, tmp_path):
    project = hmrf.open_project(shutil.copy(path, tmp_path))
    found = contents(project)
    for name, expected in json.loads(path.with_suffix(".json").read_text()).items():
        assert holds(found[name], expected), name
    project.record({project.sites.ids[-1]: 0}, old=True)
    assert hmrf.open_project(project.path).visits == project.visits


def test_the_fixtures_use_every_kind_of_entry_and_setting():
    saved = [json.loads(path.with_suffix(".json").read_text()) for path in SAVED]
    actions = {action for one in saved for action in one["actions"]}
    assert actions == set(get_args(Entry.model_fields["action"].annotation))
    defaults = Settings().model_dump(mode="json")
    used = {name for one in saved for name, v in one["settings"].items() if v != defaults[name]}
    assert used == set(defaults)
    assert {one["settings"]["model"]["kind"] for one in saved} == {"learned", "centred", "potts"}
