import pytest

from streamreid_plugins.mqtt.settings import MqttSettings


def test_the_top_line_says_why_an_output_is_down(serve, visit, mosquitto):
    expect = pytest.importorskip("playwright.sync_api").expect
    page = visit(serve(tables={"integrations": {"mqtt": MqttSettings(port=mosquitto.port)}}).console_url)
    expect(page.locator("#health")).to_have_text("Healthy")
    mosquitto.kill()
    expect(page.locator("#health")).to_have_text("1 link down")
    expect(page.locator("#problem")).to_contain_text(f"mqtt: the broker at 127.0.0.1:{mosquitto.port}")
