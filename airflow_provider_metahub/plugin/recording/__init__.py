"""From Airflow's events to reports, and who sends each."""
