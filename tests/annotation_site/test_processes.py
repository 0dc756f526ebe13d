import subprocess
import sys

import pytest

from annotation_site import processes
from csrr_model.errors import Refusal

HANG_UP = """
import signal, sys
from annotation_site import processes
signal.signal(signal.SIGHUP, getattr(signal, sys.argv[1]))
processes.stop_on_terminate()
try:
    signal.raise_signal(signal.SIGHUP)
    print("went on")
except KeyboardInterrupt:
    print("stopped")
"""


@pytest.mark.parametrize(("inherited", "stops"), [("SIG_DFL", True), ("SIG_IGN", False)])
def test_a_closed_terminal_stops_a_command_except_under_nohup(inherited, stops):
    done = subprocess.run([sys.executable, "-c", HANG_UP, inherited], capture_output=True, text=True)
    assert done.stdout == ("stopped\n" if stops else "went on\n"), done.stderr


@pytest.mark.parametrize("port", [0, 65536])
def test_a_port_that_no_link_could_name_is_refused(port):
    with pytest.raises(Refusal, match="from 1 to 65535"):
        processes.require_free_port("127.0.0.1", port)
