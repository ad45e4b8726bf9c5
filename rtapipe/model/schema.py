"""Creating and upgrading a database."""

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from rtapipe.errors import ConfigurationError
from rtapipe.model.database import Database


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
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
    except sa.exc.DBAPIError as error:
        raise ConfigurationError(f"{db.label}: cannot create the schema: {error.orig}") from None
    except CommandError:
        raise ConfigurationError(f"{db.label} was made by a newer rtapipe") from None
