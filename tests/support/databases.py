"""A fresh database for each test: SQLite, and PostgreSQL too where SIEVE_TEST_POSTGRES names one.

Import the `database` fixture into a conftest.py. `.ci/postgres COMMAND` provides the server.
"""

import os
import secrets

import pytest
import sqlalchemy as sa

_SERVER = os.environ.get("SIEVE_TEST_POSTGRES")


@pytest.fixture(params=["sqlite", "postgresql"] if _SERVER else ["sqlite"])
def database(request, tmp_path):
    """The path or URL of an empty database, as a string."""
    if request.param == "sqlite":
        yield str(tmp_path / "store" / "store.db")
        return
    name, url = f"sieve_test_{secrets.token_hex(8)}", sa.make_url(_SERVER)
    server = sa.create_engine(
        url.set(drivername="postgresql+psycopg"),
        isolation_level="AUTOCOMMIT",
        poolclass=sa.NullPool,
    )
    with server.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        yield url.set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
