-- Format 4 of a stored run. Columns marked JSON hold plain JSON text.

-- One row: JSON with the grammar's text, the settings (given, derived and default),
-- the description of the data and of the evaluator, and versions.
CREATE TABLE run (description TEXT NOT NULL);

-- Rows of these two tables are only ever added, so a reader follows a run by their ids. Only the sizes
-- of a network that has no result yet can be corrected, when its own layer is registered anew.
CREATE TABLE individuals (
    id         INTEGER PRIMARY KEY,  -- counts from 0 without gaps
    generation INTEGER NOT NULL,
    position   INTEGER NOT NULL,     -- within its generation
    genotype   TEXT NOT NULL,        -- JSON
    origin     TEXT NOT NULL,        -- JSON: parents, tournaments, operators, group, strategy's state
    phenotype  TEXT NOT NULL,
    layers     INTEGER NOT NULL,
    parameters REAL NOT NULL,        -- REAL: a network that is too large can exceed 64 bits
    flops      REAL NOT NULL
);

CREATE TABLE evaluations (
    id          INTEGER PRIMARY KEY,
    individual  INTEGER NOT NULL REFERENCES individuals,
    status      TEXT NOT NULL,
    reason      TEXT NOT NULL,
    fitness     REAL,                -- NULL unless the status is ok
    budget      TEXT NOT NULL,       -- JSON
    seed        INTEGER,             -- NULL if nothing was trained
    weights     TEXT,                -- the file in models/ that it began from; NULL for new weights
    device      TEXT NOT NULL,
    seconds     REAL NOT NULL,
    curve       TEXT NOT NULL,       -- JSON
    repeats     INTEGER REFERENCES individuals, -- whose result was taken over, without training
    scores      TEXT NOT NULL DEFAULT '{}',     -- JSON: every score by its name, the fitness too
    inherited   TEXT NOT NULL DEFAULT '{}'      -- JSON: for each layer, the parent whose weights it got
);

CREATE TABLE retrainings (
    id          INTEGER PRIMARY KEY,
    individual  INTEGER REFERENCES individuals,  -- NULL for a network given as a phenotype
    record      TEXT NOT NULL        -- JSON: the recipe, the data, the curve and the scores
);

-- Each test or validation of a retrained model, or of several as an ensemble.
CREATE TABLE trials (
    id          INTEGER PRIMARY KEY,
    members     TEXT NOT NULL,       -- JSON: the retrainings' ids
    split       TEXT NOT NULL,       -- test or validation
    copies      INTEGER NOT NULL,    -- augmented copies of each example; 1 for none
    report      TEXT NOT NULL        -- JSON
);

-- What the user has marked as the run's result. The latest row counts.
CREATE TABLE marks (
    id          INTEGER PRIMARY KEY,
    members     TEXT NOT NULL        -- JSON: the retrainings' ids; none takes the mark back
);

-- Each test of a network on a landscape, which looks its recorded test scores up.
CREATE TABLE lookups (
    id          INTEGER PRIMARY KEY,
    individual  INTEGER NOT NULL REFERENCES individuals,
    scores      TEXT NOT NULL        -- JSON
);

-- The user's own functions that the results came from. A run of an earlier format has none at first.
CREATE TABLE fingerprints (
    name        TEXT NOT NULL UNIQUE, -- its role and its name, such as "layer noise"
    fingerprint TEXT NOT NULL
);
