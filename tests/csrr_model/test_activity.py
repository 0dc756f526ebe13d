import sys

from csrr_model.activity import showing


def test_progress_shows_as_typed_on_a_terminal_and_nowhere_else(capsys, monkeypatch):
    with showing(lambda: "Reading [bold]a.csv"):
        print("result")
    assert capsys.readouterr() == ("result\n", "")

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with showing(lambda: "Reading [bold]a.csv"):
        print("result")
    out, err = capsys.readouterr()
    assert out == "result\n"
    assert "Reading [bold]a.csv" in err
