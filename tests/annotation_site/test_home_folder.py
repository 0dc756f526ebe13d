import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from annotation_site import home_folder


def test_the_folder_and_its_key_are_private(tmp_path):
    home = home_folder.prepare(tmp_path / "new" / "home")
    home_folder.secret_key(home)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (home, home / "secret_key")] == [0o700, 0o600]


def test_processes_that_start_together_agree_on_one_key_and_keep_it(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        keys = set(pool.map(home_folder.secret_key, [tmp_path] * 8))
    assert keys == {home_folder.secret_key(tmp_path)}
    assert keys != {home_folder.secret_key(home_folder.prepare(tmp_path / "other"))}


@pytest.mark.parametrize("home", ["file", "file/home"])
def test_a_folder_that_cannot_be_made_is_refused(tmp_path, home):
    (tmp_path / "file").touch()
    with pytest.raises(SystemExit, match="REJOINDER_HOME"):
        home_folder.prepare(tmp_path / home)
