"""PostgreSQL does a bulk write while Python goes on. What follows must see it, and no failure may pass unseen."""

import pytest
from django.db import IntegrityError, OperationalError, ProgrammingError, connection, transaction

from graphapp.models import Content, Store, bulk, sql

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def on_postgres():
    if not sql.is_postgres():
        pytest.skip("SQLite does each write at once; --postgres runs this")


def insert(*keys, size=1):
    bulk.insert("graphapp_content", ("id", "body"), [(key, b"x" * size) for key in keys])


def stored():
    return sorted(Content.objects.values_list("id", flat=True))


def test_each_statement_sees_the_writes_before_it():
    with transaction.atomic(), bulk.overlapping():
        insert(1, 2, size=5_000_000)  # more than a socket holds
        bulk.insert("graphapp_store", ("id", "revision"), [(7, 1)])
        bulk.update_numbers("graphapp_store", ("revision",), [(7, -(2**63))])
        assert Store.objects.get(id=7).revision == -(2**63)
        insert(3)
    assert stored() == [1, 2, 3]


@pytest.mark.parametrize("then", [lambda: None, stored, lambda: insert(5)], ids=["the end", "a read", "a write"])
def test_a_failed_write_raises_and_undoes_its_transaction(then):
    insert(1)
    with pytest.raises(IntegrityError), transaction.atomic(), bulk.overlapping():  # noqa: PT012
        insert(2)
        insert(1)
        then()
    assert stored() == [1]


def test_a_write_that_opens_a_transaction_is_undone_with_it():
    with pytest.raises(ZeroDivisionError), transaction.atomic(), bulk.overlapping():  # noqa: PT012
        insert(*range(5000))
        raise ZeroDivisionError
    assert stored() == []


def test_an_interruption_amid_the_rows_leaves_the_connection_usable(on_postgres, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("graphapp.models.postgres_writes._send_rows", interrupt)
    link = connection.cursor().connection
    with pytest.raises(KeyboardInterrupt), transaction.atomic(), bulk.overlapping():
        insert(1)
    assert (stored(), connection.connection) == ([], link)


def test_the_failure_of_any_of_several_updates_is_raised(on_postgres):
    sound, broken = (bulk.Update("graphapp_store", f"{column} = 1", [(1,)]) for column in ("revision", "missing"))
    with pytest.raises(ProgrammingError, match="missing"), transaction.atomic(), bulk.overlapping():
        bulk.update(sound, broken)


def test_a_connection_that_is_lost_during_a_write_is_a_passing_trouble(on_postgres):
    insert(1)
    ending = bulk.Update("graphapp_content", "body = body", [(1,)], "pg_terminate_backend(pg_backend_pid())")
    with pytest.raises(OperationalError), transaction.atomic(), bulk.overlapping():
        bulk.update(ending)
    assert stored() == [1]
