"""Log lines without the secrets that addresses carry."""

import logging
import re

FORMAT = "%(asctime)s %(levelname)s %(message)s"
# Personal links, open study links and sign-in links: whoever has one can use it.
SECRET_PATH = re.compile(r"/(r|join|welcome)/[^\s'\"]+")


class WithoutLinks(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return SECRET_PATH.sub(r"/\1/…", super().format(record))
