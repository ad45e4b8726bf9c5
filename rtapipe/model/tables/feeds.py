"""Feeds: what the receivers keep."""

import sqlalchemy as sa

from rtapipe.model.tables import columns as c

science_alert_source = c.table(
    "science_alert_source",
    "Where a notice came from, and where its bytes are if they are too many for a row.",
    id=c.column(
        c.ID, "The notice.", sa.ForeignKey("science_alert.id", ondelete="CASCADE"), key=True
    ),
    feed=c.word("The feed that received it. Null: a user added it."),
    path=c.text("The file that holds its bytes, in place of `science_alert_payload.content`."),
)

unreadable_notice = c.table(
    "unreadable_notice",
    "A message from a feed that gave no alert. `rtapipe alert reparse` tries it again.",
    id=c.row_id(never_reused=True),
    feed=c.word("The feed that received it.", required=True),
    digest=c.word("A hash of its bytes, which are stored once.", 64, required=True, unique=True),
    reason=c.text("Why it could not be used.", required=True),
    origin=c.origin(),
    at_us=c.instant("When it arrived.", required=True),
    path=c.text("The file that holds its bytes, if they are too many for `content`."),
    content=c.column(c.BYTES, "Its bytes.", required=True),
)

feed_file = c.table(
    "feed_file",
    "A file that a feed has found in its folder.",
    sa.Index("feed_file_by_failure", "failed_us"),
    feed=c.word("The feed.", key=True),
    path_digest=c.word("A hash of the file's path.", 32, key=True),
    path=c.text("The path.", required=True),
    size=c.whole("Its size in bytes when it was read.", required=True),
    modified_ns=c.whole("When it had last changed then, in Unix nanoseconds.", required=True),
    version=c.whole("The version under which it was last notified; null if it never was."),
    failed_us=c.instant("When it proved unreadable, if it is."),
    error=c.text("Why."),
)

sky_map_fetch = c.table(
    "sky_map_fetch",
    "A sky map's URL that may be fetched, because a feed's notice named it or a user asked.",
    sa.Index("sky_map_fetch_by_due", "due_us"),
    id=c.row_id(),
    uri=c.text("The URL.", required=True),
    uri_digest=c.word("As in `sky_map`.", 32, required=True, unique=True),
    asked_us=c.instant("When it was last asked for.", required=True),
    due_us=c.instant("When to try next; null once it is fetched or given up."),
    attempts=c.whole("Tries since it was asked for.", default=0),
    error=c.text("Why the last one failed."),
    path=c.text("The file, once it is fetched."),
)
