-- Format 1. Unsigned numbers are stored as the signed integers with the same bits; times are Unix milliseconds.
CREATE TABLE actors (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    lane TEXT NOT NULL,
    token INTEGER,
    replica TEXT,
    lease_ends INTEGER,
    stamp INTEGER,
    wake_at INTEGER,
    last_mail INTEGER NOT NULL DEFAULT 0,
    last_effect INTEGER NOT NULL DEFAULT 0,
    due_at INTEGER
) STRICT;
CREATE INDEX due ON actors (lane, due_at) WHERE due_at IS NOT NULL;

CREATE TABLE inbox (actor INTEGER, number INTEGER, body TEXT NOT NULL, PRIMARY KEY (actor, number)) STRICT, WITHOUT ROWID;
CREATE TABLE effects (actor INTEGER, number INTEGER, body TEXT NOT NULL, PRIMARY KEY (actor, number)) STRICT, WITHOUT ROWID;
CREATE TABLE journal (actor INTEGER, number INTEGER, body TEXT NOT NULL, PRIMARY KEY (actor, number)) STRICT;
CREATE TABLE snapshots (actor INTEGER PRIMARY KEY, events INTEGER NOT NULL, body TEXT NOT NULL) STRICT;

CREATE TABLE keys (actor INTEGER, key TEXT, expires INTEGER NOT NULL, PRIMARY KEY (actor, key)) STRICT, WITHOUT ROWID;
CREATE INDEX expiry ON keys (expires);
CREATE TABLE senders (actor INTEGER, sender TEXT, number INTEGER NOT NULL, PRIMARY KEY (actor, sender)) STRICT, WITHOUT ROWID;

CREATE TABLE bookmarks (adapter TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (adapter, key)) STRICT, WITHOUT ROWID;

-- The latest appends and releases, which other processes poll for.
CREATE TABLE stirs (number INTEGER PRIMARY KEY, process INTEGER NOT NULL, actor TEXT NOT NULL) STRICT;
