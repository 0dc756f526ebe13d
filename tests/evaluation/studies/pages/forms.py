"""Filling in a page's forms as a browser would, from the fields that it really holds."""

from html import unescape
from html.parser import HTMLParser

from django.utils.html import strip_tags


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms, self.form, self.inside, self.text = [], None, {}, ""

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.form = {"action": given.get("action", ""), "fields": {}, "buttons": {}}
            self.forms.append(self.form)
        elif tag == "input":
            values = self.form["fields"].setdefault(given["name"], [])
            if given["type"] not in ("checkbox", "radio", "file"):
                values.append(given.get("value", ""))
            elif "checked" in given:
                values.append(given.get("value", "on"))
        elif tag in ("textarea", "button", "select"):
            self.inside, self.text = given, ""
        elif tag == "option" and ("selected" in given or self.inside["name"] not in self.form["fields"]):
            self.form["fields"][self.inside["name"]] = [given["value"]]

    def handle_data(self, data):
        self.text += data

    def handle_endtag(self, tag):
        if tag == "textarea":
            self.form["fields"][self.inside["name"]] = [self.text.removeprefix("\n").replace("\n", "\r\n")]
        elif tag == "button":
            pressed = {self.inside["name"]: self.inside["value"]} if "name" in self.inside else {}
            self.form["buttons"].setdefault(self.text, pressed)


def press(page, button, typed=None):
    """The page that follows, from the first form that has this button and the typed fields."""
    parser, typed = _Forms(), typed or {}
    parser.feed(page.text)
    form = next(form for form in parser.forms if button in form["buttons"] and typed.keys() <= form["fields"].keys())
    data = form["fields"] | form["buttons"][button] | typed
    return page.client.post(form["action"] or path(page), data, follow=True)


def path(page):
    return page.wsgi_request.path


def words(page):
    return " ".join(unescape(strip_tags(page.text)).split())
