"""Creating and upgrading a database.

A new one is made from the tables as they are described today. Migrations bring the databases of
earlier releases to the same schema, and a test compares the two.
"""

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.util import CommandError

from rtapipe.errors import ConfigurationError
from rtapipe.model.database import Database
from rtapipe.model.tables import metadata
from rtapipe.model.triggers import triggers
from rtapipe.model.views import VIEWS


def engine_of(db: Database) -> sa.Engine:
    """SQLAlchemy on this very connection."""
    url = {"sqlite": "sqlite://", "mysql": "mysql+pymysql://"}[db.dialect]
    return sa.create_engine(url, creator=lambda: db.connection, poolclass=sa.StaticPool)


def upgrade(db: Database) -> None:
    """Bring a database, empty or of any earlier release, to the newest schema."""
    config = Config()
    config.set_main_option("script_location", "rtapipe.migrations:")
    try:
        with engine_of(db).begin() as connection:
            if db.dialect == "sqlite":  # a server commits each DDL statement by itself
                db.run("BEGIN IMMEDIATE")
            config.attributes["connection"] = connection
            if MigrationContext.configure(connection).get_current_revision():
                command.upgrade(config, "head")
            else:
                _create(connection)
                command.stamp(config, "head")
    except sa.exc.DBAPIError as error:
        raise ConfigurationError(f"{db.label}: cannot create the schema: {error.orig}") from None
    except CommandError:
        raise ConfigurationError(f"{db.label} was made by a newer rtapipe") from None


def _create(connection: sa.Connection) -> None:
    """On a server this can be cut short anywhere, so every step can be repeated."""
    dialect = connection.dialect.name
    metadata.create_all(connection)
    for table in metadata.sorted_tables:
        for index in table.indexes:
            index.create(connection, checkfirst=True)
    verbatim = {"no_parameters": True}
    for trigger in triggers(dialect):
        connection.exec_driver_sql(f"DROP TRIGGER IF EXISTS {trigger.name}")
        connection.exec_driver_sql(trigger.sql, execution_options=verbatim)
    for view in VIEWS:
        connection.exec_driver_sql(f"DROP VIEW IF EXISTS {view.name}")
        connection.exec_driver_sql(view.sql(dialect), execution_options=verbatim)
    connection.execute(sa.text("DELETE FROM turn"))
    connection.execute(sa.text("INSERT INTO turn (id) VALUES (1)"))
