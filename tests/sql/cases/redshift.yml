- name: load through a staging table
  sql: |
    CREATE TABLE #stage (id int ENCODE az64, v varchar(9)) DISTKEY (id);
    COPY #stage FROM 's3://b/in/' IAM_ROLE 'arn:aws:iam::1:role/r' FORMAT AS JSON 's3://b/paths.json';
    INSERT INTO t SELECT * FROM #stage
  tables: s3:b/in -> t
  problems: [without the schema of t]
- name: unload
  sql: UNLOAD ('SELECT a FROM s WHERE d = ''x''') TO 's3://b/out/part_' IAM_ROLE default
  tables: s -> s3:b/out/part_
- name: a late-binding view
  problems: [was taken to mean the alias]
  sql: CREATE VIEW v AS SELECT a * 2 AS b, b + c AS d FROM ext.s WITH NO SCHEMA BINDING
  tables: ext.s -> v
  columns: {v.b: ext.s.a, v.d: ext.s.a ext.s.c}
- name: append
  sql: ALTER TABLE t APPEND FROM s
  schemas: {s: a b, t: b a}
  tables: s -> t
  columns: {t.a: s.a, t.b: s.b}
- name: a path into a SUPER column is no table
  sql: INSERT INTO s.t (x, n) SELECT o.x, (SELECT count(g.k) FROM c.tags g) FROM s.c c LEFT JOIN c.orders o ON TRUE
  tables: s.c -> s.t
  columns: {s.t.x: s.c.orders, s.t.n: s.c.tags}
- name: an abbreviated date part is no column
  sql: INSERT INTO s.t (q) SELECT datepart(qtr, ts) FROM s.c
  tables: s.c -> s.t
  columns: {s.t.q: s.c.ts}
- name: a schema may be named like an alias
  sql: >
    INSERT INTO dw.t (y) SELECT b.y FROM raw.a stg JOIN stg.b b ON b.id = stg.id JOIN raw.c dw ON TRUE
    WHERE NOT EXISTS (SELECT 1 FROM dw.u)
  tables: raw.a raw.c stg.b dw.u -> dw.t
  columns: {dw.t.y: stg.b.y}
- name: system tables and their types
  sql: >
    CREATE TABLE t AS SELECT q.query, v.a, c.relacl::aclitem[] AS acl FROM sys_query_history q, svv_table_info v,
    stv_locks, svl_qlog, svcs_stream_segs, pg_class c; INSERT INTO sys_config (a) SELECT a FROM sys_own
  schemas: {sys_own: a}
  tables: pg_catalog.pg_class pg_catalog.stv_locks pg_catalog.svcs_stream_segs pg_catalog.svl_qlog pg_catalog.svv_table_info
    pg_catalog.sys_query_history sys_own -> sys_config t
  columns: {t.query: pg_catalog.sys_query_history.query, t.a: pg_catalog.svv_table_info.a, t.acl:
    pg_catalog.pg_class.relacl, sys_config.a: sys_own.a}
