"""The study file's schema, as numbered migrations. A released migration is never edited: add the next one."""

from sqlite_utils import Database, Migrations

migrations = Migrations("coscientist")


@migrations()
def m001_studies(db: Database) -> None:
    db.executescript("""
        CREATE TABLE studies (
            id TEXT PRIMARY KEY,
            created TEXT NOT NULL,
            goal TEXT NOT NULL,
            settings TEXT NOT NULL,
            budget TEXT NOT NULL,
            status TEXT NOT NULL,
            stop_reason TEXT,
            fault TEXT,
            seconds REAL NOT NULL DEFAULT 0
        );
        CREATE TABLE jobs (
            id INTEGER PRIMARY KEY,
            study TEXT NOT NULL REFERENCES studies,
            agent TEXT NOT NULL,
            identity TEXT NOT NULL,
            input TEXT NOT NULL,
            notes_seen INTEGER NOT NULL,
            status TEXT NOT NULL DEFAULT 'pending',
            error TEXT,
            UNIQUE (study, agent, identity)
        );
        CREATE TABLE calls (
            id INTEGER PRIMARY KEY,
            study TEXT NOT NULL REFERENCES studies,
            job INTEGER NOT NULL REFERENCES jobs,
            step TEXT NOT NULL,
            model TEXT NOT NULL,
            fingerprint TEXT NOT NULL,
            started REAL NOT NULL,
            seconds REAL,
            outcome TEXT NOT NULL,
            detail TEXT NOT NULL DEFAULT '',
            billed INTEGER NOT NULL,
            estimated INTEGER NOT NULL,
            input_tokens INTEGER NOT NULL,
            output_tokens INTEGER NOT NULL,
            cached_tokens INTEGER NOT NULL,
            usd REAL,
            p_first REAL,
            reply TEXT NOT NULL DEFAULT ''
        );
        CREATE INDEX calls_by_request ON calls (study, fingerprint);
        CREATE TABLE prompts (
            call INTEGER PRIMARY KEY REFERENCES calls,
            system TEXT NOT NULL,
            user TEXT NOT NULL
        );
        CREATE TABLE hypotheses (
            study TEXT NOT NULL REFERENCES studies,
            id TEXT NOT NULL,
            job INTEGER REFERENCES jobs,
            body TEXT NOT NULL,
            set_aside TEXT,
            PRIMARY KEY (study, id)
        );
        CREATE TABLE reviews (
            id INTEGER PRIMARY KEY,
            study TEXT NOT NULL,
            hypothesis TEXT NOT NULL,
            job INTEGER REFERENCES jobs,
            body TEXT NOT NULL,
            FOREIGN KEY (study, hypothesis) REFERENCES hypotheses
        );
        CREATE INDEX reviews_by_study ON reviews (study);
        CREATE TABLE matches (
            id INTEGER PRIMARY KEY,
            study TEXT NOT NULL,
            job INTEGER REFERENCES jobs,
            created TEXT NOT NULL,
            first TEXT NOT NULL,
            second TEXT NOT NULL,
            p_first REAL NOT NULL,
            judge TEXT NOT NULL,
            reason TEXT NOT NULL,
            debate TEXT NOT NULL,
            FOREIGN KEY (study, first) REFERENCES hypotheses,
            FOREIGN KEY (study, second) REFERENCES hypotheses
        );
        CREATE INDEX matches_by_study ON matches (study);
        CREATE INDEX votes_by_study ON matches (study, job) WHERE job IS NULL;
        CREATE TABLE notes (
            id INTEGER PRIMARY KEY,
            study TEXT NOT NULL REFERENCES studies,
            job INTEGER REFERENCES jobs,
            kind TEXT NOT NULL,
            text TEXT NOT NULL
        );
        CREATE INDEX notes_by_study ON notes (study);
        CREATE TABLE vectors (
            study TEXT NOT NULL REFERENCES studies,
            subject TEXT NOT NULL,
            vector BLOB NOT NULL,
            PRIMARY KEY (study, subject)
        );
        CREATE TABLE rating_history (
            study TEXT NOT NULL REFERENCES studies,
            calls INTEGER NOT NULL,
            tokens INTEGER NOT NULL,
            hypotheses INTEGER NOT NULL,
            best_elo REAL NOT NULL,
            top10_elo REAL NOT NULL,
            PRIMARY KEY (study, calls)
        );
        CREATE TABLE spans (
            span_id TEXT NOT NULL,
            trace_id TEXT NOT NULL,
            study TEXT NOT NULL REFERENCES studies,
            parent_id TEXT,
            name TEXT NOT NULL,
            start_ns INTEGER NOT NULL,
            end_ns INTEGER,
            attributes TEXT NOT NULL,
            error TEXT,
            link TEXT,
            PRIMARY KEY (study, trace_id, span_id)
        );
    """)


FORMAT_VERSION = 1
