"""The connection that the MQTT and Frigate plugins share, against a real mosquitto."""

from contextlib import closing

import pytest

from benchmarks.mosquitto import Listener
from streamreid import InputError
from streamreid.secret import Secret
from streamreid.service.link_status import LinkStatus
from streamreid_plugins.mqtt.broker import Broker
from streamreid_plugins.mqtt.settings import MqttSettings
from tests.service.support import eventually


def connect(mosquitto, status, settings=None, **callbacks):
    broker = Broker(MqttSettings(port=mosquitto.port, **settings or {}), status, **callbacks)
    broker.start()
    return closing(broker)


def test_it_subscribes_again_after_a_restart_and_outlives_a_faulty_callback(mosquitto):
    status, heard = LinkStatus("test"), []

    def hear(message):
        heard.append(int(message.payload))

    with connect(mosquitto, status, topics=["numbers"], on_message=hear) as broker:
        eventually(lambda: broker.publish("numbers", "1"))
        eventually(lambda: heard == [1])
        mosquitto.kill()
        eventually(lambda: status.problem and not broker.connected)
        assert broker.publish("numbers", "2") is None
        mosquitto.start()
        eventually(lambda: broker.publish("numbers", "junk"))
        broker.publish("numbers", "3")
        eventually(lambda: heard == [1, 3])
        assert (status.problem, status.dropped) == (None, 1)


def test_the_will_is_published_on_closing_too(mosquitto):
    with Listener(mosquitto.port) as listener:
        with connect(mosquitto, LinkStatus("test"), will=("state", "gone")) as broker:
            eventually(lambda: broker.connected)
        eventually(lambda: listener.latest == {"state": "gone"})


def test_a_wrong_password_is_named_as_the_cause_and_not_shown(mosquitto, caplog):
    mosquitto.require_login("reid", "right-horse")
    mosquitto.restart()
    with connect(mosquitto, status := LinkStatus("test"), {"username": "reid", "password": Secret("wrong-horse")}):
        assert "refused the connection: not authorized" in eventually(lambda: status.problem)
    with connect(mosquitto, LinkStatus("test"), {"username": "reid", "password": Secret("right-horse")}) as broker:
        eventually(lambda: broker.connected)
    assert "not authorized" in caplog.text
    assert "horse" not in caplog.text


def test_tls_checks_the_broker_and_shows_a_certificate_of_its_own(mosquitto, certificate, tmp_path):
    cert, key = certificate
    mosquitto.lines += [f"cafile {cert}", f"certfile {cert}", f"keyfile {key}", "require_certificate true"]
    mosquitto.restart()
    with connect(mosquitto, LinkStatus("test"), {"ca_file": cert, "cert_file": cert, "key_file": key}) as broker:
        eventually(lambda: broker.connected)
    for settings, cause in (({"tls": True}, "certificate verify failed"), ({}, "check `port` and `tls`")):
        with connect(mosquitto, status := LinkStatus("test"), settings):
            assert cause in eventually(lambda: status.problem)
    with pytest.raises(InputError, match=r"cannot use the certificate .*absent\.pem"):
        connect(mosquitto, status, {"ca_file": tmp_path / "absent.pem"})
