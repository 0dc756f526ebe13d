import pytest

from annotation_site import environment


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("REJOINDER_URL", "rate.example.org"),
        ("REJOINDER_URL", "https://rate.example.org:port"),
        ("REJOINDER_URL", "https://rate.example.org?study=1"),
        ("DATABASE_URL", "rejoinder"),
        ("DATABASE_URL", "mysql://ada:secret@host/rejoinder"),
        ("DATABASE_URL", "postgres://ada:secret/word@host/rejoinder"),
        ("DATABASE_URL", "postgres://ada:secret@host"),
        ("CELERY_BROKER_URL", "redis:6379"),
        ("WEB_CONCURRENCY", "many"),
        ("WEB_CONCURRENCY", "0"),
    ],
)
def test_an_unusable_variable_is_named_and_its_password_is_not(name, value):
    with pytest.raises(SystemExit, match=name) as refusal:
        environment.check({name: value})
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("REJOINDER_URL", "http://Lab-7.example.org:8000/"),
        ("DATABASE_URL", "postgresql://ada:p%2Fw@rd@[::1]:5433/rejoinder?sslmode=require"),
        ("DATABASE_URL", "postgres:///rejoinder"),
        ("CELERY_BROKER_URL", "rediss://:password@host:6380/0"),
    ],
)
def test_a_usable_variable_is_kept(name, value):
    environment.check(variables := {name: value})
    assert variables == {name: value}


def test_an_empty_variable_means_its_default():
    environment.check(variables := dict.fromkeys(environment.FORMS, ""))
    assert variables == {}
