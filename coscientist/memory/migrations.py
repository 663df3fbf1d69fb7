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


@migrations()
def m002_evidence(db: Database) -> None:
    db.executescript("""
        CREATE TABLE papers (
            number INTEGER PRIMARY KEY,
            id TEXT NOT NULL UNIQUE,
            body TEXT NOT NULL,
            doi TEXT,
            pmid TEXT,
            title_key TEXT NOT NULL,
            -- The last day on which it can have appeared.
            latest_date TEXT,
            -- 'library' for the user's papers, 'online' for those that a search found, 'data' for the lab's results.
            shelf TEXT NOT NULL
        );
        CREATE INDEX papers_by_doi ON papers (doi);
        CREATE INDEX papers_by_pmid ON papers (pmid);
        CREATE INDEX papers_by_title ON papers (title_key);
        CREATE INDEX papers_in_scope ON papers (shelf, latest_date);
        CREATE TABLE study_papers (
            study TEXT NOT NULL REFERENCES studies,
            paper INTEGER NOT NULL REFERENCES papers,
            -- False for one that the study's own search found.
            is_given INTEGER NOT NULL,
            PRIMARY KEY (study, paper)
        ) WITHOUT ROWID;
        CREATE TABLE passages (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            paper INTEGER NOT NULL REFERENCES papers,
            digest BLOB,
            location TEXT NOT NULL,
            title TEXT NOT NULL,
            text TEXT NOT NULL
        );
        CREATE INDEX passages_by_paper ON passages (paper, digest);
        CREATE VIRTUAL TABLE passage_words USING fts5 (
            title, text, content = '', tokenize = 'porter unicode61 remove_diacritics 2'
        );
        CREATE TABLE embeddings (
            model TEXT NOT NULL,
            digest BLOB NOT NULL,
            vector BLOB NOT NULL,
            PRIMARY KEY (model, digest)
        );
        CREATE TABLE citations (
            id INTEGER PRIMARY KEY,
            study TEXT NOT NULL,
            hypothesis TEXT NOT NULL,
            job INTEGER REFERENCES jobs,
            body TEXT NOT NULL,
            FOREIGN KEY (study, hypothesis) REFERENCES hypotheses
        );
        CREATE INDEX citations_by_study ON citations (study);
        CREATE TABLE tool_calls (
            id INTEGER PRIMARY KEY,
            study TEXT NOT NULL REFERENCES studies,
            job INTEGER NOT NULL REFERENCES jobs,
            step TEXT NOT NULL,
            tool TEXT NOT NULL,
            arguments TEXT NOT NULL,
            result TEXT NOT NULL,
            failed INTEGER NOT NULL
        );
        CREATE INDEX tool_calls_by_step ON tool_calls (job, step);
        CREATE TABLE queries (
            id INTEGER PRIMARY KEY,
            study TEXT NOT NULL REFERENCES studies,
            sent TEXT NOT NULL,
            service TEXT NOT NULL,
            query TEXT NOT NULL,
            outcome TEXT NOT NULL
        );
        CREATE TABLE replies (
            address TEXT PRIMARY KEY,
            fetched REAL NOT NULL,
            body BLOB NOT NULL
        );
    """)


FORMAT_VERSION = 2
