from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from annotation_site.accounts import people
from generation.command import RejoinderCommand


class Command(RejoinderCommand):
    help = "Make an account, or find it, and print a link with which its owner chooses a password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--admin", action="store_true", help="may see and do everything")
        parser.add_argument("--token", action="store_true", help="also make a new API token")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, name: str, admin: bool, token: bool, json: bool, **options: Any) -> None:
        found = User.objects.filter(username=User.normalize_username(name.strip())).first()
        user = found or people.add(name, admin=admin, by=None)
        people.change(user, admin=admin or user.is_superuser, active=True, by=None)
        made = {"name": user.username, "link": people.new_link(user, None) if found else people.sign_in_link(user)}
        if token:
            made["token"] = people.new_api_token(user)
        if json:
            return self.write_json(made)
        self.stdout.write(f"{user.username} can choose a password here, once, within three days:\n{made['link']}")
        if token:
            self.stdout.write(f"API token: {made['token']}")
