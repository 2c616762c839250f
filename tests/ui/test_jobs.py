import threading

from streamlit.testing.v1 import AppTest


def _script():
    import time

    import streamlit as st

    from hmrf_core.progress import track
    from hmrf_core.ui.jobs import compute

    release, ended, starts = (st.session_state[name] for name in ("release", "ended", "starts"))

    def work():
        starts.append(1)
        try:
            for _ in track(range(10**6), "Waiting"):
                if release.is_set():
                    return "done"
                time.sleep(0.005)
        finally:
            ended.set()

    patience = 60 if release.is_set() else 0.05
    st.text(compute("job", st.session_state.inputs, work, "Waiting", patience))


def _app():
    app = AppTest.from_function(_script, default_timeout=120)
    state = {"release": threading.Event(), "ended": threading.Event(), "starts": [], "inputs": 1}
    for name, value in state.items():
        app.session_state[name] = value
    return app


def test_quick_work_shows_at_once_and_is_kept_until_its_inputs_change():
    app = _app()
    app.session_state.release.set()
    assert app.run().text[0].value == app.run().text[0].value == "done"
    assert len(app.session_state.starts) == 1
    app.session_state.inputs = 2
    assert len(app.run().session_state.starts) == 2


def test_long_work_shows_progress_and_can_be_cancelled_and_started_again():
    app = _app().run()
    assert app.get("progress")
    app.button("cancel-job").click().run()
    assert app.session_state.ended.wait(60)
    assert "cancelled" in app.caption[0].value
    app.session_state.release.set()
    assert app.button("restart-job").click().run().text[0].value == "done"


def _interrupted_callback():
    import streamlit as st
    from streamlit.runtime.scriptrunner import get_script_run_ctx

    from hmrf_core.ui.notices import action

    def save():
        get_script_run_ctx().script_requests.request_stop()  # As the user's next click does.
        st.session_state.saved = True

    st.button("Save", on_click=action(save))


def test_an_action_runs_to_its_end_when_the_next_click_arrives():
    app = AppTest.from_function(_interrupted_callback, default_timeout=120).run()
    assert app.button[0].click().run().session_state.saved
