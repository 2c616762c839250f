import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import hmrf_core as hmrf
from hmrf_core.files import projects_folder as folder
from hmrf_core.files.project import project_bytes
from hmrf_core.files.uploads import Upload
from tests.files.exported import small_survey

HOSTILE = ["../out", "/tmp/out", "a/b", "a\\b", "C:out", "..", "", "NUL", "a\0b", "x" * 300]


@pytest.mark.parametrize("name", HOSTILE)
def test_a_name_cannot_leave_the_folder(name, projects_folder):
    with pytest.raises(hmrf.InputError, match="name of a project"):
        folder.project_path(name)
    project = folder.new_project(name, small_survey())
    assert list(projects_folder.iterdir()) == [project.path]
    assert folder.project_path(folder.project_names()[0]) == project.path


@given(st.text())
@example("Étang nord 2026.v2")
def test_any_name_is_refused_or_stays_in_the_folder(name):
    try:
        path = folder.project_path(name)
    except hmrf.InputError:
        return
    assert (path.parent, path.stem) == (folder.projects_folder(), name)


def test_a_taken_name_gets_a_number():
    folder.new_project("marsh", small_survey()).record({"S0001": 1})
    assert folder.new_project("marsh", small_survey()).path.stem == "marsh-2"
    assert sorted(folder.project_names()) == ["marsh", "marsh-2"]
    assert len(hmrf.open_project(folder.project_path("marsh")).visits) == 1


def test_an_upload_is_adopted_only_if_it_is_sound():
    project = folder.new_project("marsh", small_survey())
    project.record({"S0001": 1})
    data = project_bytes(project)
    with pytest.raises(hmrf.InputError, match=r"cut\.hmrf is damaged"):
        folder.adopt_project(Upload("cut.hmrf", data[:6000]))
    assert folder.adopt_project(Upload("../marsh.hmrf", data)).visits == project.visits
    assert sorted(folder.project_names()) == ["marsh", "marsh-2"]
