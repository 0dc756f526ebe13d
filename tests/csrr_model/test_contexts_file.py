import pytest

from csrr_model.contexts_file import read_contexts
from csrr_model.errors import BadFile
from tests.files import write


def test_a_responses_file_gives_each_of_its_contexts_once(tmp_path):
    content = 'context_id,context,system,reference\n1,"Hi.\nHello.",a,Bye.\n1,"Hi.\nHello.",b,Bye.\n2,Tea?,a,\n'
    assert read_contexts(write(tmp_path / "a.csv", content)) == {"1": (["Hi.", "Hello."], "Bye."), "2": (["Tea?"], "")}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "holds no contexts"),
        (",Hi.\n", "line 2: context_id is empty"),
        ("1,\n", "line 2: context '1' is empty"),
        ("1,Hi.\n1,Bye.\n", "line 3: context '1' differs"),
    ],
)
def test_faulty_contexts_are_refused(tmp_path, rows, message):
    with pytest.raises(BadFile, match=message):
        read_contexts(write(tmp_path / "a.csv", f"context_id,context\n{rows}"))
