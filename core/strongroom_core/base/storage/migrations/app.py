"""The formats of app.db, which holds the user's own data."""

from strongroom_core.base.storage.migrations import (
    Migration,
    app_1,
    app_2,
    app_3,
    app_4,
    app_5,
    app_6,
    app_7,
    app_8,
    app_9,
)

STEPS: tuple[Migration, ...] = (
    app_1.TABLES,
    app_2.upgrade,
    app_3.TABLES,
    app_4.TABLES,
    app_5.TABLES,
    app_6.TABLES,
    app_7.TABLES,
    app_8.TABLES,
    app_9.TABLES,
)
