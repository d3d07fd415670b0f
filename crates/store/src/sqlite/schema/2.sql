-- From format 1 to format 2, which adds the read side.
CREATE TABLE records (
    key TEXT PRIMARY KEY,
    actor INTEGER NOT NULL,
    at INTEGER NOT NULL,
    terms TEXT NOT NULL, -- one to a line
    body TEXT NOT NULL
) STRICT;
CREATE INDEX writers ON records (actor);
CREATE TABLE details (key TEXT PRIMARY KEY, body TEXT NOT NULL) STRICT;
CREATE TABLE terms (term TEXT, at INTEGER, key TEXT, PRIMARY KEY (term, at, key)) STRICT, WITHOUT ROWID;
CREATE TABLE search (actor TEXT, number INTEGER, body BLOB NOT NULL, PRIMARY KEY (actor, number)) STRICT, WITHOUT ROWID;
