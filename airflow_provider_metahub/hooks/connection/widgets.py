"""A connection form as Airflow 2.11 asks for it."""

from typing import Any

from airflow_provider_metahub.provider_info.forms import Form, FormField


def form_widgets(form: Form) -> dict[str, Any]:
    return {field.name: _widget(field) for field in form.fields}


def field_behaviour(form: Form) -> dict[str, Any]:
    return {"hidden_fields": list(form.hidden), "relabeling": form.labels, "placeholders": form.placeholders}


def _widget(field: FormField) -> Any:
    # Airflow 3 need not have these libraries.
    from flask_appbuilder.fieldwidgets import BS3PasswordFieldWidget, BS3TextFieldWidget
    from wtforms import BooleanField, PasswordField, StringField

    if field.kind == "boolean":
        return BooleanField(field.label, description=field.help)
    if field.kind == "password":
        return PasswordField(field.label, description=field.help, widget=BS3PasswordFieldWidget())
    # Airflow 2.11 allows neither a list to choose from nor a number with a fraction.
    choices = f" One of {', '.join(field.choices)}." if field.choices else ""
    return StringField(field.label, description=field.help + choices, widget=BS3TextFieldWidget())
