import tomllib

from playwright.sync_api import expect

from tests.browser.driver import HMRF, ROOT, Server, Tab


def test_hmrf_opens_an_example_from_any_folder(context, tmp_path):
    with Server(tmp_path, [*HMRF, "--example", "newts"]) as server, context.new_page() as page:
        tab = Tab(page, server)
        tab.open("maps")
        expect(tab.map).to_be_visible()
        assert page.url.endswith("/maps?project=newts")
        # This is hidden by the app's own configuration, so that must have been found.
        expect(tab.button("Deploy")).to_have_count(0)
    assert (tmp_path / "newts.hmrf").exists()


def test_the_configuration_is_localhost_only_and_without_telemetry():
    configuration = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text())
    assert configuration["server"]["address"] == "127.0.0.1"
    assert configuration["browser"]["gatherUsageStats"] is False
