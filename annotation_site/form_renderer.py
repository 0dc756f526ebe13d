from django.forms.renderers import TemplatesSetting


class FormRenderer(TemplatesSetting):
    """Gives `{{ form }}` and `{{ field.as_field_group }}` the site's markup."""

    form_template_name = "site/form.html"
    field_template_name = "site/field.html"
