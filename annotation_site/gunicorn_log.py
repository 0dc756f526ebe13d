"""gunicorn names the address of a request that fails in mid-stream, so its log needs the same care as ours."""

from gunicorn import glogging
from gunicorn.config import Config

from annotation_site.logs import FORMAT, WithoutLinks


class Logger(glogging.Logger):
    def setup(self, cfg: Config) -> None:
        super().setup(cfg)
        for handler in self.error_log.handlers:
            handler.setFormatter(WithoutLinks(FORMAT))
