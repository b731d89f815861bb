"""From an Airflow connection to checked settings, and from those to an emitter, a client or a reader."""
