import pytest

COUNT_WHILE_ANOTHER_WRITES = """
from concurrent.futures import ThreadPoolExecutor
from django.contrib.auth.models import User
from generation.snapshot import snapshot
with snapshot():
    print(User.objects.count())
    ThreadPoolExecutor().submit(User.objects.create, username="late").result()
    print(User.objects.count())
print(User.objects.count())
"""


@pytest.mark.slow
def test_a_snapshot_neither_sees_nor_holds_up_another_writer(site):
    site.run("add_user", "early")
    assert site.python(COUNT_WHILE_ANOTHER_WRITES).split() == ["1", "1", "2"]
