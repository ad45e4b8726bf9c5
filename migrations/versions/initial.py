"""The first schema. A server's DDL is not transactional, so every step here can be repeated."""

import sqlalchemy as sa
from alembic import op

from rtapipe.model.tables import metadata
from rtapipe.model.triggers import triggers
from rtapipe.model.views import VIEWS

revision = "0001"
down_revision = None


def upgrade() -> None:
    connection = op.get_bind()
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
