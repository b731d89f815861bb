- name: files
  sql: |
    CREATE TABLE t AS SELECT a FROM read_parquet('s3://b/p/*.parquet'); INSERT OR REPLACE INTO u (a) FROM s SELECT
    x; COPY (SELECT a FROM t) TO 's3://b/o.parquet'; CREATE TABLE l AS SELECT a FROM 'local.csv';
  tables: s t s3:b/p -> l t u s3:b/o.parquet
  columns: {t.a: 's3:b/p.a', u.a: s.x}
- name: unpivot as a query of its own
  sql: >
    CREATE TABLE t AS UNPIVOT w ON COLUMNS(* EXCLUDE (shop)) INTO NAME mon VALUE n; CREATE TABLE u AS SELECT value
    FROM (UNPIVOT w ON COLUMNS('^m')); CREATE TABLE v AS SELECT * FROM (UNPIVOT w ON (m1, m2) AS q INTO NAME k VALUE
    x, y)
  schemas: {w: shop m1 m2}
  tables: w -> t u v
  columns: {t.shop: w.shop, t.n: w.m1 w.m2, u.value: w.m1 w.m2, v.shop: w.shop, v.x: w.m1, v.y: w.m2}
- name: methods and comprehensions
  sql: >
    CREATE TABLE t AS SELECT a.upper().trim() AS u, s.b.replace(a, 'x') AS r, [x * k FOR x IN l IF x > 0] AS c,
    list_transform(l, x -> x.lower()) AS m, {'p': a, 'q': b}['q'] AS q, #1 AS f FROM s
  schemas: {s: a b k l x}
  tables: s -> t
  columns: {t.u: s.a, t.r: s.a s.b, t.c: s.k s.l, t.m: s.l, t.q: s.b, t.f: s.a}
- name: an expression over COLUMNS
  sql: >
    CREATE TABLE t AS SELECT max(COLUMNS(*)) FROM s
  schemas: {s: a b}
  tables: s -> t
  problems: [cannot be expanded]
- name: memory, attached files and local paths
  sql: >
    ATTACH '/data/lake.duckdb' AS l; CREATE TABLE memory.main.x AS SELECT a FROM '/in/a.csv'; CREATE TABLE l.t AS
    SELECT a FROM memory.main.x
  tables: file:/in/a.csv -> lake.main.t
  columns: {lake.main.t.a: 'file:/in/a.csv.a'}
- name: methods of expressions, and calls within a chain
  sql: >
    CREATE TABLE t AS SELECT (a).lower() p, s.a.replace(substr(b, 1), s.c).trim() q, list_transform(l, e -> e +
    b).list_sum() r, l[c].upper() u, (SELECT max(z) FROM o).abs() v FROM s
  tables: o s -> t
  columns: {t.p: s.a, t.q: s.a s.b s.c, t.r: s.b s.l, t.u: s.c s.l, t.v: o.z}
- name: a list of files
  sql: >
    CREATE TABLE t AS SELECT x.a, u.b FROM read_csv(['s3://b/1.csv', 's3://b/2.csv'], names = ['a', 'b']) x JOIN u ON
    true
  tables: u s3:b/1.csv s3:b/2.csv -> t
  columns: {t.a: 's3:b/1.csv.a s3:b/2.csv.a', t.b: u.b}
- name: a subquery sees the tables before it without LATERAL
  sql: CREATE TABLE t AS SELECT (SELECT max(q.v) FROM b, (SELECT y || b.z || w AS v FROM c) q) AS p FROM a
  schemas: {a: y, b: y z, c: w}
  tables: a b c -> t
  columns: {t.p: b.y b.z c.w}
- name: without schemas, a subquery's bare names stay its own
  sql: CREATE TABLE t AS SELECT q.v, q.w FROM b, (SELECT y || b.z AS v, w FROM c) q
  tables: b c -> t
  columns: {t.v: c.y b.z, t.w: c.w}
- name: a column hides the alias that is made from it
  sql: CREATE TABLE t AS SELECT v || k AS v, v AS y FROM s
  tables: s -> t
  columns: {t.v: s.k s.v, t.y: s.v}
