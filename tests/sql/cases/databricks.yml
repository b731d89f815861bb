- name: merge with stars
  sql: >
    USE CATALOG main; USE gold;
    MERGE INTO t USING silver.s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *
  schemas: {main.gold.t: id a, main.silver.s: a id extra}
  tables: main.silver.s -> main.gold.t
  columns: {main.gold.t.id: main.silver.s.id, main.gold.t.a: main.silver.s.a}
- name: a temporary view and partitions
  sql: >
    CREATE OR REPLACE TEMP VIEW v AS SELECT a, e FROM s LATERAL VIEW explode(xs) z AS e;
    INSERT OVERWRITE TABLE t PARTITION (dt = '2026', h) SELECT a, e FROM v; OPTIMIZE t ZORDER BY (p)
  schemas: {t: p dt h}
  tables: s -> t
  columns: {t.p: s.a, t.h: s.xs}
- name: by name
  sql: INSERT INTO t BY NAME SELECT x AS b, y AS a FROM s LEFT ANTI JOIN gone ON s.id = gone.id
  tables: gone s -> t
  columns: {t.b: s.x, t.a: s.y}
- name: files
  sql: >
    CREATE TABLE t USING DELTA AS SELECT a FROM parquet.`s3://b/in`;
    COPY INTO u FROM 's3://b/more' FILEFORMAT = CSV; CREATE TABLE c DEEP CLONE t
  tables: s3:b/in s3:b/more t -> c t u
  columns: {t.a: "s3:b/in.a", c.a: t.a}
- name: replace where, and time travel
  sql: INSERT INTO t REPLACE WHERE d = :day SELECT a FROM s VERSION AS OF 3
  schemas: {t: b}
  tables: s -> t
  columns: {t.b: s.a}
- name: streams
  sql: |
    CREATE OR REFRESH STREAMING TABLE t AS SELECT a FROM STREAM(s); CREATE OR REFRESH MATERIALIZED VIEW m AS SELECT
    a FROM STREAM r; CREATE TABLE c DEEP CLONE t;
  tables: r s t -> c m t
  columns: {c.a: t.a, m.a: r.a, t.a: s.a}
- name: read_files and restore
  sql: |
    COPY INTO t FROM 's3://b/p' FILEFORMAT = CSV; CREATE TABLE u AS SELECT a FROM read_files('s3://b/q/', format =>
    'csv'); OPTIMIZE t ZORDER BY (a); RESTORE TABLE t TO VERSION AS OF 1; CREATE TABLE e USING PARQUET LOCATION
    's3://b/e';
  tables: s3:b/p s3:b/q -> e t u
  columns: {u.a: 's3:b/q.a'}
- name: table_changes
  sqlglot: [30, 41]
  sql: |
    MERGE WITH SCHEMA EVOLUTION INTO t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET a = s.a; CREATE TABLE c
    AS SELECT a FROM table_changes('db.src', 2);
  tables: db.src s -> c t
  columns: {c.a: db.src.a, t.a: s.a}
- name: default columns of explode
  sql: |
    INSERT INTO t (a, b) SELECT pos, col FROM s LATERAL VIEW posexplode(arr) e; CREATE TABLE u AS SELECT explode(m)
    AS (k, v), named_struct('a', x).a AS n, aggregate(l, 0, (acc, e) -> acc + e) g FROM s
  tables: s -> t u
  columns: {t.a: s.arr, t.b: s.arr, u.g: s.l, u.k: s.m, u.n: s.x, u.v: s.m}
- name: a temporary view over a file
  sql: |
    INSERT OVERWRITE t PARTITION (d = '1') SELECT /*+ BROADCAST(r) */ s.x, r.y FROM s LEFT ANTI JOIN q ON q.id =
    s.id JOIN r USING (id); CREATE TEMPORARY VIEW v USING csv OPTIONS (path 's3://b/f.csv'); INSERT INTO w (a)
    SELECT a FROM v
  schemas: {t: a b d}
  tables: q r s s3:b/f.csv -> t w
  columns: {t.a: s.x, t.b: r.y}
- name: file metadata and time windows are no columns
  sql: >
    INSERT INTO s.t (f, ws) SELECT max(_metadata.file_path), window.start FROM s.u GROUP BY window(ts, '1 hour')
  tables: s.u -> s.t
  columns: {s.t.ws: s.u.ts}
- name: generators keep their columns apart
  sql: >
    CREATE TABLE t AS SELECT stack(2, a, b, c, d) AS (k, v) FROM s; CREATE TABLE u AS SELECT explode(map(a, b, c,
    d)) FROM s; CREATE TABLE v AS SELECT k, v, x, z.a AS za FROM s LATERAL VIEW OUTER explode(map(a, b)) m AS k, v
    LATERAL VIEW inline(array(struct(a, b), struct(c, d))) i AS x, y LATERAL VIEW explode(arrays_zip(a, b)) e AS z
  tables: s -> t u v
  columns: {t.k: s.a s.c, t.v: s.b s.d, u.key: s.a s.c, u.value: s.b s.d, v.k: s.a, v.v: s.b, v.x: s.a s.c, v.za: s.a}
- name: every Azure scheme
  sql: >
    COPY INTO t FROM 'abfss://box@acct.dfs.core.windows.net/a/*.csv'; INSERT INTO t SELECT 1 FROM
    parquet.`wasbs://box@acct.blob.core.windows.net/b`; COPY INTO t FROM
    'https://acct.blob.core.windows.net/box/c?sig=x'; COPY INTO t FROM 'az://box/d'
  tables: abs:box/a abs:box/b abs:box/c abs:box/d -> t
