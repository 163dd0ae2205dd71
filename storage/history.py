"""history.db: what the user did. Visits, marks, tours, and The Daily You's picks and feedback."""

from storage.database import Database

HISTORY = Database(
    "history.db",
    [
        """
        CREATE TABLE visits (
            id INTEGER PRIMARY KEY,
            time REAL NOT NULL,
            url TEXT NOT NULL,
            site TEXT NOT NULL,
            title TEXT NOT NULL,
            referrer TEXT NOT NULL,
            digest INTEGER NOT NULL  -- of the page as it was queued in the inbox, or 0 if it was not
        );
        CREATE INDEX visits_by_url ON visits (url);
        CREATE TABLE site_visits (site TEXT PRIMARY KEY, visits INTEGER NOT NULL) WITHOUT ROWID;
        CREATE VIRTUAL TABLE visit_words USING fts5 (
            title, url, content = visits, content_rowid = id, detail = none, columnsize = 0
        );
        CREATE TRIGGER visit_added AFTER INSERT ON visits BEGIN
            INSERT INTO visit_words (rowid, title, url) VALUES (new.id, new.title, new.url);
            INSERT INTO site_visits VALUES (new.site, 1) ON CONFLICT DO UPDATE SET visits = visits + 1;
        END;
        CREATE TRIGGER visit_erased AFTER DELETE ON visits BEGIN
            INSERT INTO visit_words (visit_words, rowid, title, url)
                VALUES ('delete', old.id, old.title, old.url);
            UPDATE site_visits SET visits = visits - 1 WHERE site = old.site;
            DELETE FROM site_visits WHERE site = old.site AND visits = 0;
        END;

        -- Browsed pages that wait to be folded into the link graph.
        CREATE TABLE inbox (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            url TEXT NOT NULL UNIQUE,
            site TEXT NOT NULL,
            time REAL NOT NULL,
            title TEXT NOT NULL,
            description TEXT NOT NULL,
            urls BLOB NOT NULL,
            anchors BLOB NOT NULL
        );

        CREATE TABLE marks (
            url TEXT PRIMARY KEY, site TEXT NOT NULL, title TEXT NOT NULL, time REAL NOT NULL
        );

        CREATE TABLE tours (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            kind TEXT NOT NULL,
            goal TEXT NOT NULL,
            sites TEXT NOT NULL DEFAULT '',  -- where highlights may appear, separated by spaces
            started REAL,                    -- NULL for an imported tour, which does not expire
            ended REAL,
            found INTEGER,                   -- NULL when the user never said
            fingerprint BLOB UNIQUE          -- of an imported tour, so that a second import adds nothing
        );
        CREATE INDEX tours_taken ON tours (started) WHERE started IS NOT NULL;
        CREATE TABLE clicks (tour INTEGER NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL);
        CREATE INDEX clicks_by_tour ON clicks (tour);
        -- The links that were given eyes. An empty target only says that the tour came by the page.
        CREATE TABLE advice (
            tour INTEGER, source TEXT, target TEXT, PRIMARY KEY (tour, source, target)
        ) WITHOUT ROWID;
        CREATE TRIGGER tour_erased AFTER DELETE ON tours BEGIN
            DELETE FROM clicks WHERE tour = old.id;
            DELETE FROM advice WHERE tour = old.id;
        END;

        CREATE TABLE picks (
            rank INTEGER PRIMARY KEY,
            url TEXT NOT NULL,
            title TEXT NOT NULL,
            site TEXT NOT NULL,
            reason TEXT NOT NULL,
            new INTEGER NOT NULL,
            built REAL NOT NULL
        );
        CREATE TABLE feedback (
            url TEXT PRIMARY KEY, site TEXT NOT NULL, more INTEGER NOT NULL, time REAL NOT NULL
        )
        """
    ],
)
