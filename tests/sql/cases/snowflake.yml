- name: names are lower-cased
  sql: INSERT OVERWRITE INTO DB.S."T" (A, "b") SELECT X, "Y" FROM Raw.Src
  options: {default_db: DB}
  tables: db.raw.src -> db.s.t
  columns: {db.s.t.a: db.raw.src.x, db.s.t.b: db.raw.src.y}
- name: USE
  sql: >
    USE WAREHOUSE w; USE ROLE r; USE DATABASE a; TRUNCATE TABLE IF EXISTS t; USE SCHEMA s; TRUNCATE u;
    USE b.c; TRUNCATE v; USE d; TRUNCATE w
  options: {default_db: x, default_schema: y}
  tables: -> a.public.t a.s.u b.c.v d.public.w
- name: lateral aliases, flatten and paths
  problems: [was taken to mean the alias]
  sql: >
    CREATE OR REPLACE TRANSIENT TABLE t CLUSTER BY (a) COPY GRANTS AS
    SELECT doc:user.id::int AS a, a + n AS b, f.value:sku::string AS sku, DATEADD(day, 1, d) AS e, seq.NEXTVAL AS k
    FROM s, LATERAL FLATTEN(input => s.items) f QUALIFY ROW_NUMBER() OVER (ORDER BY z) = 1
  tables: s -> t
  columns: {t.a: s.doc, t.b: s.doc s.n, t.sku: s.items, t.e: s.d}
- name: flatten as a table
  sql: CREATE TABLE t AS SELECT f.value AS v FROM s, TABLE(FLATTEN(s.items)) f
  tables: s -> t
  columns: {t.v: s.items}
- name: a real column wins over an alias
  sql: CREATE TABLE t AS SELECT a AS b, b AS c FROM s
  schemas: {s: a b}
  tables: s -> t
  columns: {t.b: s.a, t.c: s.b}
- name: star with changes
  sql: CREATE SECURE VIEW v AS SELECT * EXCLUDE (a) REPLACE (b + a AS b) RENAME (c AS d) FROM s
  schemas: {s: a b c}
  tables: s -> v
  columns: {v.b: s.a s.b, v.d: s.c}
- name: swap with a fresh table
  sql: CREATE OR REPLACE TABLE t_new AS SELECT a FROM s; ALTER TABLE t SWAP WITH t_new; DROP TABLE t_new
  tables: s -> t
  columns: {t.a: s.a}
- name: clone
  sql: CREATE TABLE t CLONE s AT (OFFSET => -60)
  schemas: {s: a}
  tables: s -> t
  columns: {t.a: s.a}
- name: replace from itself
  sql: CREATE OR REPLACE TABLE t AS SELECT DISTINCT a AS b FROM t
  tables: t -> t
  columns: {t.b: t.a}
- name: a temporary table under its full name
  sql: CREATE TEMPORARY TABLE db.s.x AS SELECT a FROM p; INSERT INTO t (b) SELECT a FROM x
  options: {default_db: db, default_schema: s}
  tables: db.s.p -> db.s.t
  columns: {db.s.t.b: db.s.p.a}
- name: stages are not datasets
  sql: >
    COPY INTO t FROM @raw.stage/2026/ FILE_FORMAT = (TYPE = CSV); COPY INTO u (a) FROM (SELECT $1:a FROM @st);
    COPY INTO @out/x FROM (SELECT a FROM s) OVERWRITE = TRUE; INSERT INTO w (a) SELECT $1 FROM @st
  tables: s -> t u w
- name: copy from a bucket
  sql: COPY INTO t FROM 's3://Bucket/Path/' CREDENTIALS = (AWS_KEY_ID = 'k' AWS_SECRET_KEY = 's')
  tables: s3:Bucket/Path -> t
- name: insert into several tables
  sql: INSERT ALL WHEN a > 0 THEN INTO t (x) VALUES (a) ELSE INTO u (y, z) SELECT a, b FROM s
  tables: s -> t u
  columns: {t.x: s.a, u.y: s.a, u.z: s.b}
- name: IDENTIFIER
  sql: INSERT INTO IDENTIFIER('db.s.t') (a) SELECT x FROM IDENTIFIER('db.s.p')
  tables: db.s.p -> db.s.t
  columns: {db.s.t.a: db.s.p.x}
- name: a table named by a variable
  sql: SET src = 'p'; INSERT INTO t (a) SELECT x FROM IDENTIFIER($src)
  tables: -> t
  problems: [not written out]
- name: a scripting block
  sql: EXECUTE IMMEDIATE $$ BEGIN DELETE FROM t; INSERT INTO t (a) SELECT x FROM s; RETURN 1; END; $$
  tables: s -> t
  columns: {t.a: s.x}
- name: pivot and unpivot
  sql: >
    CREATE TABLE t AS SELECT * FROM s PIVOT (SUM(v) FOR m IN ('a', 'b')) AS p (k, x, y);
    CREATE TABLE u AS SELECT * FROM w UNPIVOT (v FOR m IN (jan, feb))
  schemas: {s: id m v, w: id jan feb}
  tables: s w -> t u
  columns: {t.k: s.id, t.x: s.v, t.y: s.v, u.id: w.id, u.v: w.jan w.feb}
- name: a dynamic table
  sql: CREATE DYNAMIC TABLE t TARGET_LAG = '1 minute' WAREHOUSE = w AS SELECT a FROM s
  tables: s -> t
  columns: {t.a: s.a}
- name: a transient table with options
  problems: [was taken to mean the alias]
  sql: |
    CREATE OR REPLACE TRANSIENT TABLE a.b.t CLUSTER BY (d) COPY GRANTS COMMENT = 'x' AS SELECT v:id::int AS id,
    DATEADD(day, 1, ts) d, DATEDIFF(dd, a, b) n, f.value:name::string nm, IFF(n > 0, 1, 0) pos FROM raw r, LATERAL
    FLATTEN(input => r.v:items, outer => true) f QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts) = 1;
  tables: raw -> a.b.t
  columns: {a.b.t.d: raw.ts, a.b.t.id: raw.v, a.b.t.n: raw.a raw.b, a.b.t.nm: raw.v, a.b.t.pos: raw.a raw.b}
- name: match_recognize
  sql: |
    CREATE TABLE t AS SELECT * FROM s MATCH_RECOGNIZE (PARTITION BY u ORDER BY ts MEASURES FIRST(ts) AS st, MAX(p)
    AS top ONE ROW PER MATCH PATTERN (a+) DEFINE a AS p > 0);
  tables: s -> t
  columns: {t.st: s.ts, t.top: s.p, t.u: s.u}
- name: level is not a column
  sql: |
    CREATE TABLE t AS SELECT id, SYS_CONNECT_BY_PATH(name, '/') p, LEVEL l FROM e START WITH m IS NULL CONNECT BY m
    = PRIOR id;
  tables: e -> t
  columns: {t.id: e.id, t.p: e.name}
- name: a table literal and a result scan
  sql: |
    INSERT INTO t (a) SELECT column1 FROM VALUES (1), (2); INSERT INTO u (a) SELECT x FROM
    TABLE(RESULT_SCAN(LAST_QUERY_ID())); INSERT INTO w (a) SELECT x FROM TABLE('db.s.real');
  tables: db.s.real -> t u w
  columns: {w.a: db.s.real.x}
  problems: [the tables behind function result_scan cannot be seen]
- name: columns by position
  sql: |
    CREATE TABLE t AS SELECT $1 AS p, s.$2 AS q FROM s;
  schemas: {s: a b c}
  tables: s -> t
  columns: {t.p: s.a, t.q: s.b}
- name: a model in the style of dbt
  sql: |
    CREATE OR REPLACE TABLE t AS WITH a AS (SELECT * FROM db.s.x), b AS (SELECT * FROM db.s.y), f AS (SELECT a.id,
    b.v, a.w AS "Mixed" FROM a LEFT JOIN b ON a.id = b.id) SELECT * FROM f
  tables: db.s.x db.s.y -> t
  columns: {t.id: db.s.x.id, t.mixed: db.s.x.w, t.v: db.s.y.v}
- name: declarations in a block
  sql: |
    EXECUTE IMMEDIATE $$ DECLARE n INT DEFAULT 0; c CURSOR FOR SELECT id FROM q; BEGIN LET d DATE := CURRENT_DATE();
    INSERT INTO t (a, b) SELECT x, :n FROM s; RETURN SQLROWCOUNT; EXCEPTION WHEN OTHER THEN ROLLBACK; RAISE; END; $$
  tables: q s -> t
  columns: {t.a: s.x}
- name: the columns of SPLIT_TO_TABLE are known
  sql: CREATE TABLE t AS SELECT id, value v FROM s, LATERAL SPLIT_TO_TABLE(s.tags, ',')
  tables: s -> t
  columns: {t.id: s.id, t.v: s.tags}
- name: writes within assignments
  sql: >
    DECLARE r RESULTSET DEFAULT (DELETE FROM v WHERE a = 1); q RESULTSET DEFAULT (SELECT a FROM p); BEGIN LET w
    RESULTSET := (MERGE INTO t USING s ON 1 = 1 WHEN MATCHED THEN UPDATE SET a = s.a); r := (EXECUTE IMMEDIATE
    'INSERT INTO u (a) SELECT a FROM s'); ASYNC (UPDATE x SET a = 1); RETURN (SELECT count(*) FROM o); EXCEPTION
    WHEN OTHER THEN DROP TABLE u; END
  tables: o p s -> t u v x
  columns: {t.a: s.a, u.a: s.a}
- name: a function under TABLE
  sql: >
    CREATE TABLE t AS SELECT s.a, f.b FROM s, TABLE(rates(s.a)) f
  tables: s -> t
  columns: {t.a: s.a}
  problems: [function rates cannot be seen]
- name: a write that no step stands for
  sql: >
    CREATE SCHEMA b CLONE a; COPY INTO t FROM 'ftp://host/a'
  tables: "-> t"
  problems: [writes in a way that is not understood, of a kind that is not known]
