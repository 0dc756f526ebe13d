import io
import json
from datetime import timedelta

import pytest
import time_machine
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone

from annotation_site.accounts import people
from generation.models import Event

pytestmark = pytest.mark.django_db
PASSWORD = "a long test phrase"


def choose_password(client, link, password=PASSWORD):
    form = client.get(link).headers.get("Location", link)
    return client.post(form, {"new_password1": password, "new_password2": password})


def signs_in(name, password):
    return Client().post("/sign-in/", {"username": name, "password": password}).status_code


def add_user(*arguments):
    output = io.StringIO()
    call_command("add_user", *arguments, "--json", stdout=output)
    return json.loads(output.getvalue())


def test_a_new_site_has_an_admin_without_a_password_and_a_link_to_choose_one(client):
    link = people.way_in().split()[0]
    admin = User.objects.get()
    assert admin.is_superuser and not admin.has_usable_password()
    assert choose_password(client, link).url == "/"
    assert client.get("/people/").status_code == 200
    assert "/welcome/" not in people.way_in()


def test_a_sign_in_link_works_once(client, researcher):
    link = people.sign_in_link(researcher)
    choose_password(client, link)
    assert b"no longer works" in choose_password(Client(), link, "another long phrase").content
    assert signs_in("researcher", PASSWORD) == 302


def test_a_sign_in_link_dies_after_three_days(client, researcher):
    link = people.sign_in_link(researcher)
    with time_machine.travel(timezone.now() + timedelta(days=3, minutes=1)):
        assert b"no longer works" in choose_password(client, link).content


def test_a_weak_password_is_refused_with_the_reason(client, researcher):
    assert b"too common" in choose_password(client, people.sign_in_link(researcher), "password").content


def test_ten_wrong_passwords_pause_an_account_for_a_quarter_of_an_hour(client, researcher, outsider):
    for user in (researcher, outsider):
        choose_password(Client(), people.sign_in_link(user))
    assert [signs_in("researcher", "wrong") for _ in range(10)] == [200] * 9 + [429]
    assert signs_in("researcher", PASSWORD) == 429
    assert signs_in("outsider", PASSWORD) == 302
    with time_machine.travel(timezone.now() + timedelta(minutes=16)):
        assert signs_in("researcher", PASSWORD) == 302


def test_a_sign_in_link_ends_a_pause(client, researcher):
    for _ in range(10):
        signs_in("researcher", "wrong")
    choose_password(client, people.sign_in_link(researcher))
    assert signs_in("researcher", PASSWORD) == 302


def test_an_admin_adds_promotes_and_switches_off_people_and_all_of_it_is_logged(admin_client):
    assert b"/welcome/" in admin_client.post("/people/", {"name": "ada"}).content
    ada = User.objects.get(username="ada")
    for action in ("promote", "off"):
        admin_client.post(f"/people/{ada.pk}/", {"action": action})
    ada.refresh_from_db()
    assert ada.is_superuser and not ada.is_active
    assert list(Event.objects.order_by("pk").values_list("who", "subject", "detail")) == [
        ("admin", "ada", detail) for detail in ("researcher", "admin", "switched off")
    ]
    assert b"switched off" in admin_client.get("/log/").content


def test_a_taken_name_is_refused_with_the_reason(admin_client, researcher):
    assert b"already exists" in admin_client.post("/people/", {"name": "researcher"}).content


def test_an_admin_cannot_demote_themselves(admin_client, admin_user):
    assert admin_client.post(f"/people/{admin_user.pk}/", {"action": "demote"}).status_code == 400
    assert User.objects.get().is_superuser


def test_a_researcher_cannot_manage_people(client, researcher, outsider):
    client.force_login(outsider)
    attempts = [
        client.get("/people/"),
        client.get("/log/"),
        client.post(f"/people/{researcher.pk}/", {"action": "link"}),
        client.post(f"/api/people/{researcher.pk}/link/"),
        client.patch(f"/api/people/{outsider.pk}/", {"admin": True}, "application/json"),
    ]
    assert {attempt.status_code for attempt in attempts} == {403}


def test_switching_someone_off_ends_their_session_token_and_link(client, researcher):
    token, link = people.new_api_token(researcher), people.sign_in_link(researcher)
    client.force_login(researcher)
    people.change(researcher, admin=False, active=False, by=None)
    assert b"no longer works" in choose_password(client, link).content
    assert client.get("/").status_code == 302
    assert Client().get("/api/schema/", headers={"Authorization": f"Token {token}"}).status_code == 401


def test_a_new_api_token_replaces_the_old_one(client, researcher):
    old = people.new_api_token(researcher)
    client.force_login(researcher)
    new = client.post("/account/", {"token": ""}).context["token"]
    statuses = [Client().get("/api/jobs/", headers={"Authorization": f"Token {key}"}).status_code for key in (old, new)]
    assert statuses == [401, 200]
    assert new.encode() not in client.get("/account/").content


def test_changing_the_password_needs_the_old_one(client, researcher):
    choose_password(client, people.sign_in_link(researcher))
    new = dict.fromkeys(("new_password1", "new_password2"), "another long phrase")
    assert client.post("/account/", {"old_password": "wrong", **new}).status_code == 200
    assert client.post("/account/", {"old_password": PASSWORD, **new}).status_code == 302
    assert signs_in("researcher", "another long phrase") == 302


def test_the_api_makes_an_account_and_its_link(admin_client):
    made = admin_client.post("/api/people/", {"name": "ada"}, "application/json").json()
    assert choose_password(Client(), admin_client.post(f"/api/people/{made['id']}/link/").json()["link"]).url == "/"
    assert admin_client.patch(f"/api/people/{made['id']}/", {"admin": True}, "application/json").json()["admin"]
    assert admin_client.get("/api/log/").json()["count"] == 3


def test_the_command_finds_an_account_and_keeps_its_role(admin_user):
    token = add_user("admin", "--token")["token"]
    assert Client().get("/api/people/", headers={"Authorization": f"Token {token}"}).json()["count"] == 1


def test_the_command_logs_a_new_link_to_an_account_however_its_name_is_typed():
    for name in ("zoë", " zoe\u0308 "):
        assert add_user(name)["name"] == "zoë"
    assert list(Event.objects.order_by("pk").values_list("action", flat=True)) == ["add account", "sign-in link"]


def test_the_command_names_what_is_wrong_with_a_name():
    with pytest.raises(CommandError, match="only letters, numbers"):
        add_user("ada lovelace")
