from tests.sensors.catalog import Catalog
from tests.support.manual import example
from tests.support.records import table


def test_the_sensor_and_the_breakers_of_the_manual_pass_after_a_tested_load(airflow):
    catalog, conf = Catalog(airflow.sandbox), {"urn": table("manual_of_sensors")}
    airflow.add_dags(
        sensors_manual_event=example("events.md", "Wait for an event", "python"),
        sensors_manual_breakers=example("events.md", "Circuit breakers", "python"),
    )
    # Other tests may have left more events than the first look gets through.
    airflow.start("triggerer")
    airflow.pause("after_the_load")
    waiting = airflow.trigger("after_the_load", conf)

    catalog.change(conf["urn"], hours=1)
    catalog.assertion(conf["urn"], ("SUCCESS", 0))
    airflow.pause("after_the_load", False)

    assert airflow.trigger("guarded", conf).succeed().states() == {"fresh": "success", "sound": "success"}
    assert waiting.succeed().xcom("loaded")["event"]["aspect"]["value"]["operationType"] == "INSERT"
    airflow.kill("triggerer")
