- name: quoting and dashes
  sql: >
    CREATE OR REPLACE TABLE `my-proj.ds.T` PARTITION BY DATE(ts) CLUSTER BY a OPTIONS (description = 'AS SELECT') AS
    SELECT p.a, q.b FROM my-proj.ds.P p JOIN `ds`.Q q USING (id)
  options: {default_db: other}
  tables: my-proj.ds.P other.ds.Q -> my-proj.ds.T
  columns: {my-proj.ds.T.a: my-proj.ds.P.a, my-proj.ds.T.b: other.ds.Q.b}
- name: an unquoted project with a number
  sql: TRUNCATE TABLE my-proj-123.ds.t; DROP TABLE IF EXISTS my-proj-123.ds.u
  tables: -> my-proj-123.ds.t
- name: shards and partitions belong to their table
  sql: INSERT `p.d.t$20260101` (a) SELECT x FROM `p.d.events_*` UNION ALL SELECT y FROM p.d.events_20260101
  tables: p.d.events -> p.d.t
  columns: {p.d.t.a: p.d.events.x p.d.events.y}
- name: a catalog that keeps the shard suffix
  sql: CREATE TABLE p.d.t AS SELECT * FROM `p.d.events_2026*`
  schemas: {p.d.events_yyyymmdd: a}
  tables: p.d.events_yyyymmdd -> p.d.t
  columns: {p.d.t.a: p.d.events_yyyymmdd.a}
- name: a script with variables
  sql: >
    DECLARE cutoff, other DATE DEFAULT (SELECT MAX(d) FROM ds.marks); SET cutoff = CURRENT_DATE();
    CREATE TEMP TABLE x AS SELECT a, cutoff AS c FROM ds.s WHERE d = @day;
    IF cutoff IS NOT NULL THEN INSERT INTO ds.t (a, c) SELECT a, c FROM _SESSION.x; END IF
  tables: ds.marks ds.s -> ds.t
  columns: {ds.t.a: ds.s.a}
- name: unnest and structs
  sql: >
    CREATE TABLE ds.t AS SELECT i.sku, o.address.city, tag, STRUCT(o.id AS k) AS st,
    ARRAY(SELECT AS STRUCT z.q FROM UNNEST(o.lines) z) AS qs
    FROM ds.o AS o, UNNEST(o.items) AS i, o.tags AS tag
  schemas: {ds.o: id address address.city items tags lines}
  tables: ds.o -> ds.t
  columns: {ds.t.sku: ds.o.items, ds.t.city: ds.o.address.city, ds.t.tag: ds.o.tags, ds.t.st: ds.o.id, ds.t.qs: ds.o.lines}
- name: columns are spelt as in the catalog
  sql: INSERT INTO ds.t (ORDERID) SELECT * EXCEPT (b) FROM (SELECT customerid, b FROM ds.s)
  schemas: {ds.t: orderId, ds.s: customerId b}
  tables: ds.s -> ds.t
  columns: {ds.t.orderId: ds.s.customerId}
- name: merge with INSERT ROW
  sql: >
    MERGE ds.t T USING ds.s S ON T.a = S.x WHEN NOT MATCHED THEN INSERT ROW WHEN NOT MATCHED BY SOURCE THEN DELETE
  schemas: {ds.t: a b, ds.s: x y}
  tables: ds.s -> ds.t
  columns: {ds.t.a: ds.s.x, ds.t.b: ds.s.y}
- name: export and load
  sql: >
    EXPORT DATA OPTIONS (uri = 'gs://b/out/*.csv', format = 'CSV') AS SELECT a FROM ds.s;
    LOAD DATA OVERWRITE ds.t FROM FILES (format = 'CSV', uris = ['gs://b/in.csv'])
  tables: ds.s gcs:b/in.csv -> ds.t gcs:b/out
- name: delete without FROM
  sql: DELETE ds.t WHERE id IN (SELECT id FROM ds.gone)
  tables: ds.gone -> ds.t
- name: parameters of events
  sql: |
    CREATE OR REPLACE TABLE `p.d.t` PARTITION BY DATE(ts) CLUSTER BY u OPTIONS(description="x") AS SELECT user_id u,
    (SELECT value.string_value FROM UNNEST(event_params) WHERE key = 'page') page, TIMESTAMP_TRUNC(ts, DAY) ts,
    DATE_DIFF(a, b, WEEK(MONDAY)) w, device.category, ARRAY(SELECT AS STRUCT i.id, i.n FROM UNNEST(items) i) its
    FROM `p.d.events_*` WHERE _TABLE_SUFFIX > '1';
  tables: p.d.events -> p.d.t
  columns: {p.d.t.category: p.d.events.device, p.d.t.its: p.d.events.items, p.d.t.page: p.d.events.event_params, p.d.t.ts: p.d.events.ts,
    p.d.t.u: p.d.events.user_id, p.d.t.w: p.d.events.a p.d.events.b}
- name: pipe syntax
  sql: |
    CREATE TABLE d.t AS FROM d.s |> WHERE x > 0 |> AGGREGATE SUM(x) AS sx GROUP BY k;
  tables: d.s -> d.t
  columns: {d.t.k: d.s.k, d.t.sx: d.s.x}
- name: the latest row of each key
  sql: |
    CREATE TABLE d.t AS SELECT latest.* FROM (SELECT ARRAY_AGG(s ORDER BY ts DESC LIMIT 1)[OFFSET(0)] latest FROM
    d.s s GROUP BY id);
  schemas: {d.s: id a ts}
  tables: d.s -> d.t
  columns: {d.t.a: d.s.a d.s.ts, d.t.id: d.s.id d.s.ts, d.t.ts: d.s.ts}
- name: fields of a struct that the query made
  sql: |
    CREATE TABLE d.t AS WITH x AS (SELECT STRUCT(a AS p, b AS q) st FROM d.s) SELECT st.p, st.q FROM x;
  tables: d.s -> d.t
  columns: {d.t.p: d.s.a, d.t.q: d.s.b}
- name: a model is not a table
  sql: |
    CREATE OR REPLACE MODEL d.m OPTIONS(model_type='linear_reg') AS SELECT a FROM d.s; CREATE TABLE d.t AS SELECT
    id, predicted FROM ML.PREDICT(MODEL d.m, TABLE d.input);
  tables: d.input -> d.t
  problems: [the columns of a table function cannot be followed]
- name: an external table and a snapshot
  sql: |
    CREATE EXTERNAL TABLE d.x OPTIONS (format='CSV', uris=['gs://b/p/*.csv']); CREATE SNAPSHOT TABLE d.snap CLONE
    d.t;
  tables: d.t gcs:b/p -> d.snap d.x
  problems: ['* cannot be expanded without the schema of d.t']
- name: update of a field, and of a column from itself
  sql: |
    UPDATE d.t t SET t.addr.city = s.c, n = n + 1 FROM d.s s WHERE t.id = s.id;
  tables: d.s d.t -> d.t
  columns: {d.t.addr: d.s.c, d.t.n: d.t.n}
- name: the default project and dataset
  sql: |
    SET @@dataset_id = 'd'; SET @@dataset_project_id = 'p'; INSERT t (a) SELECT x FROM s;
  tables: p.d.s -> p.d.t
  columns: {p.d.t.a: p.d.s.x}
- name: merge of the newest rows
  sql: |
    MERGE `p.d.t` T USING (SELECT * EXCEPT(rn) FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts DESC)
    rn FROM `p.d.s`) WHERE rn = 1) S ON T.id = S.id WHEN MATCHED THEN UPDATE SET v = S.v WHEN NOT MATCHED BY TARGET
    THEN INSERT (id, v) VALUES (id, v) WHEN NOT MATCHED BY SOURCE THEN DELETE
  tables: p.d.s -> p.d.t
  columns: {p.d.t.id: p.d.s.id, p.d.t.v: p.d.s.v}
- name: an array of structs
  sql: |
    CREATE TABLE d.t AS SELECT u.a, u.b FROM d.s, UNNEST([STRUCT(x AS a, y AS b), STRUCT(z, w)]) u
  tables: d.s -> d.t
  columns: {d.t.a: d.s.x d.s.z, d.t.b: d.s.w d.s.y}
- name: a transaction with a condition
  sql: |
    BEGIN TRANSACTION; IF EXISTS (SELECT 1 FROM d.c) THEN TRUNCATE TABLE d.t; INSERT d.t (a) SELECT x FROM d.s; ELSE
    SELECT ERROR('x'); END IF; COMMIT TRANSACTION; EXECUTE IMMEDIATE FORMAT('DROP TABLE %s', n)
  tables: d.c d.s -> d.t
  columns: {d.t.a: d.s.x}
  problems: ['it runs a procedure or dynamic SQL, whose tables cannot be seen']
- name: commas inside a type separate no columns
  sql: CREATE TABLE d.t (a ARRAY<STRUCT<x INT64, y ARRAY<STRING>>>, b INT64); INSERT d.t SELECT p, q FROM d.s
  tables: d.s -> d.t
  columns: {d.t.a: d.s.p, d.t.b: d.s.q}
- name: a path to an array is no table in a subquery or a join with a condition
  sql: >
    INSERT d.t (n, tag, part) SELECT (SELECT sum(i.q) FROM o.items i), g.name, (SELECT max(p.id) FROM g.parts p)
    FROM d.orders o LEFT JOIN o.tags g ON g.live
  tables: d.orders -> d.t
  columns: {d.t.n: d.orders.items, d.t.tag: d.orders.tags, d.t.part: d.orders.tags}
- name: a path to an array with its offset
  sql: INSERT d.t (sku, n) SELECT i.sku, pos FROM d.orders o LEFT JOIN o.items AS i WITH OFFSET AS pos
  tables: d.orders -> d.t
  columns: {d.t.sku: d.orders.items}
- name: a dataset may be named like an alias
  sql: >
    INSERT d.t (a, b) WITH c AS (SELECT a FROM raw.x) SELECT raw.a, y.b FROM c AS raw
    JOIN d.s AS d ON TRUE JOIN d.y ON TRUE JOIN `raw.z` ON TRUE
  tables: raw.x raw.z d.s d.y -> d.t
  columns: {d.t.a: raw.x.a, d.t.b: d.y.b}
- name: bare names may be the fields of an array whose alias is not used
  sql: CREATE TABLE d.t AS SELECT e.id, value.string_value v FROM d.ev e, UNNEST(e.params) p
  tables: d.ev -> d.t
  columns: {d.t.id: d.ev.id}
  problems: [column value could be in more than one table]
- name: a schema shows that bare names are the fields of an array
  sql: CREATE TABLE d.t AS SELECT id, value.string_value v FROM d.ev, UNNEST(params) p
  schemas: {d.ev: id params}
  tables: d.ev -> d.t
  columns: {d.t.id: d.ev.id, d.t.v: d.ev.params}
- name: a path to an array is no table when only tables are looked for
  sql: INSERT d.t SELECT (SELECT 1 FROM o.items), = = FROM d.orders o, o.tags g JOIN d.s d JOIN d.u
  tables: d.orders d.s d.u -> d.t
  problems: [only tables were looked for]
- name: a path to an array may begin with a table's own name, or the source of a merge
  sql: >
    INSERT d.t (m) SELECT (SELECT max(i.q) FROM orders.items i) FROM d.orders;
    MERGE d.m m USING d.s s ON m.id = s.id WHEN MATCHED THEN UPDATE SET n = (SELECT max(x.q) FROM s.items x)
  tables: d.orders d.s -> d.t d.m
  columns: {d.t.m: d.orders.items, d.m.n: d.s.items}
- name: shards are tables of their own
  sql: >
    INSERT d.ev_20240131 (a) SELECT a FROM d.s; DROP TABLE d.ev_20240101; CREATE TABLE d.x_20240101 AS SELECT a FROM
    d.s; DROP TABLE d.x_20240101; BEGIN CREATE TABLE d.t AS SELECT a FROM d.s; EXCEPTION WHEN ERROR THEN DROP TABLE
    d.t; END
  tables: d.s -> d.ev d.t
  columns: {d.ev.a: d.s.a, d.t.a: d.s.a}
- name: fields through choices, windows and unions
  sql: >
    CREATE TABLE d.t AS SELECT i.a AS i, c.b AS c, w.a AS w, k.a AS k, m.a AS m, q.b AS q FROM (SELECT IF(f,
    STRUCT(a, b), NULL) i, COALESCE(STRUCT(a, b), STRUCT(b AS a, a AS b)) c, LAG(STRUCT(a, b)) OVER (PARTITION BY g
    ORDER BY ts) w, CASE WHEN f THEN STRUCT(a, b) END k, ANY_VALUE(STRUCT(a, b) HAVING MAX ts) m, (SELECT AS STRUCT
    s.a, s.b) q FROM d.s s UNION ALL SELECT STRUCT(x AS a, y AS b), NULL, NULL, NULL, NULL, NULL FROM d.r)
  tables: d.r d.s -> d.t
  columns: {d.t.i: d.s.a d.s.f d.r.x, d.t.c: d.s.a d.s.b, d.t.w: d.s.a d.s.g d.s.ts, d.t.k: d.s.a d.s.f, d.t.m: d.s.a
    d.s.ts, d.t.q: d.s.b}
- name: fields through a temporary table, and not through an unknown function
  sql: >
    CREATE TEMP TABLE x AS SELECT STRUCT(a, b) r FROM d.s; CREATE TABLE d.t AS SELECT r.a, (d.f(r)).b FROM x
  tables: d.s -> d.t
  columns: {d.t.a: d.s.a}
  problems: [cannot be followed through]
- name: value tables and keywords
  sql: >
    CREATE TABLE d.t AS SELECT v, w.b, NORMALIZE(s.n, NFKC) n, DATE_TRUNC(s.d, ISOWEEK) i, LAST_DAY(s.d,
    WEEK(MONDAY)) l FROM d.s s, (SELECT AS VALUE max(a) FROM d.r) v, (SELECT AS VALUE STRUCT(a, b) FROM d.r) w
  tables: d.r d.s -> d.t
  columns: {d.t.v: d.r.a, d.t.b: d.r.b, d.t.n: d.s.n, d.t.i: d.s.d, d.t.l: d.s.d}
- name: bare fields beside a table
  sql: >
    CREATE TABLE d.t AS SELECT id, sku, i.n, (SELECT sum(price * rate) FROM UNNEST(items)) total FROM d.s,
    UNNEST(items) i
  schemas: {d.s: id items rate}
  tables: d.s -> d.t
  columns: {d.t.id: d.s.id, d.t.sku: d.s.items, d.t.n: d.s.items, d.t.total: d.s.items d.s.rate}
