# `columns` lists, for each written column, every column that flows into it. `problems` must all be reported, and no other.
- name: bound parameters of every style
  sql: >
    INSERT INTO t (a, b) SELECT x %% 2, %s FROM s WHERE d = %(day)s AND e IN %(ids)s AND f = :f AND g = $1
    AND h > now() - %s::interval AND i = ANY(%(all)s) LIMIT %s
  tables: s -> t
  columns: {t.a: s.x}
- name: modulo is not a parameter
  sql: INSERT INTO t (a) SELECT x%s FROM src
  tables: src -> t
  columns: {t.a: src.x src.s}
- name: execute_values
  sql: INSERT INTO t (a, b) VALUES %s
  tables: -> t
- name: maintenance and a temporary table
  sql: ANALYZE a; CREATE TEMP TABLE x AS SELECT id FROM a; INSERT INTO b SELECT id FROM x; VACUUM (FULL) b
  schemas: {b: id}
  tables: a -> b
  columns: {b.id: a.id}
- name: positions are never guessed from names
  sql: INSERT INTO audit SELECT id, amount FROM orders
  tables: orders -> audit
  problems: [without the schema of audit]
- name: fewer values than columns
  sql: INSERT INTO audit SELECT id FROM orders
  schemas: {audit: order_id amount}
  tables: orders -> audit
  columns: {audit.order_id: orders.id}
- name: a catalog that disagrees with the statement
  sql: INSERT INTO audit SELECT a, b, c FROM orders
  schemas: {audit: order_id amount}
  tables: orders -> audit
  problems: [3 values are given for 2 columns]
- name: a column that the catalog lacks
  sql: INSERT INTO t (a, b) SELECT x, nope FROM s
  schemas: {s: x}
  tables: s -> t
  columns: {t.a: s.x}
  problems: [column nope]
- name: an ambiguous column
  sql: INSERT INTO t (a, b) SELECT p.x, y FROM p JOIN q ON p.id = q.id
  tables: p q -> t
  columns: {t.a: p.x}
  problems: [column y could be in more than one table]
- name: one schema settles an ambiguous column
  sql: INSERT INTO t (a, b) SELECT x, y FROM p JOIN q ON p.id = q.id
  schemas: {p: id x}
  tables: p q -> t
  columns: {t.a: p.x, t.b: q.y}
- name: a star through a temporary table needs no schema
  sql: CREATE TEMP TABLE x ON COMMIT DROP AS SELECT *, a + b AS c FROM s; INSERT INTO t (p, q) SELECT c, d FROM x
  tables: s -> t
  columns: {t.p: s.a s.b, t.q: s.d}
- name: a temporary table hides the real one
  sql: CREATE TEMP TABLE s AS SELECT a AS b FROM public.s; INSERT INTO t (c) SELECT b FROM s
  options: {default_db: db}
  tables: db.public.s -> db.public.t
  columns: {db.public.t.c: db.public.s.a}
- name: a temporary table is used twice
  sql: >
    CREATE TEMP TABLE x (v int, PRIMARY KEY (v)); INSERT INTO x SELECT a FROM p; INSERT INTO t (c) SELECT v FROM x;
    TRUNCATE x; INSERT INTO x SELECT b FROM q; INSERT INTO u (c) SELECT v FROM x
  tables: p q -> t u
  columns: {t.c: p.a, u.c: q.b}
- name: a temporary table is updated
  sql: >
    CREATE TEMP TABLE x AS SELECT id, a FROM p; ALTER TABLE x ADD COLUMN b int;
    UPDATE x SET b = q.z FROM q WHERE q.id = x.id; CREATE TABLE t AS SELECT * FROM x
  tables: p q -> t
  columns: {t.id: p.id, t.a: p.a, t.b: q.z}
- name: staging table like the target
  sql: >
    CREATE TEMP TABLE stage (LIKE t INCLUDING ALL); INSERT INTO stage SELECT * FROM s;
    DELETE FROM t USING stage WHERE t.a = stage.a; INSERT INTO t SELECT * FROM stage
  schemas: {t: a b, s: x y}
  tables: s -> t
  columns: {t.a: s.x, t.b: s.y}
- name: a work table that is dropped
  sql: CREATE UNLOGGED TABLE w AS SELECT a FROM s; INSERT INTO t (b) SELECT a FROM w; DROP TABLE w CASCADE
  tables: s -> t
  columns: {t.b: s.a}
- name: a work table that stays
  sql: CREATE TABLE w AS SELECT a FROM s; INSERT INTO t (b) SELECT a FROM w
  tables: s w -> t w
  columns: {w.a: s.a, t.b: w.a}
- name: swap by renaming
  sql: >
    CREATE TABLE m.t_new AS SELECT a FROM s; ALTER TABLE m.t RENAME TO t_old;
    ALTER TABLE m.t_new RENAME TO t; DROP TABLE m.t_old
  tables: s -> m.t
  columns: {m.t.a: s.a}
- name: a rename alone moves the data
  sql: ALTER TABLE IF EXISTS stage.t SET SCHEMA live
  schemas: {stage.t: a}
  tables: stage.t -> live.t
  columns: {live.t.a: stage.t.a}
- name: renaming a column is not renaming the table
  sql: ALTER TABLE t RENAME COLUMN a TO b; ALTER TABLE u OWNER TO me; ALTER TABLE v ADD CONSTRAINT c CHECK (a > 0)
  tables: -> t
- name: a search path of several schemas
  sql: SET search_path = "$user", mart, public; INSERT INTO daily (d) SELECT day FROM orders
  schemas: {mart.daily: d, public.orders: day}
  tables: public.orders -> mart.daily
  columns: {mart.daily.d: public.orders.day}
- name: a search path that nothing settles
  sql: SET search_path TO mart, public; SELECT 1 FROM orders
  tables: mart.orders ->
  problems: [first schema of the search path]
- name: the search path is reset
  sql: SET LOCAL search_path TO 'mart'; TRUNCATE a, ONLY b; RESET search_path; DELETE FROM c
  options: {default_db: db}
  tables: -> db.mart.a db.mart.b db.public.c
- name: quoted names keep their case
  sql: INSERT INTO "Mart"."My_Table" ("Id", Total) SELECT "OrderId", AMOUNT FROM Orders
  tables: orders -> Mart.My_Table
  columns: {Mart.My_Table.Id: orders.OrderId, Mart.My_Table.total: orders.amount}
- name: upsert
  sql: >
    INSERT INTO t AS old (id, a) SELECT k, v FROM s
    ON CONFLICT (id) DO UPDATE SET b = EXCLUDED.a, n = old.n + 1 WHERE old.a <> EXCLUDED.a
  tables: s t -> t
  columns: {t.id: s.k, t.a: s.v, t.b: s.v, t.n: t.n}
- name: rows moved by a CTE
  sql: WITH moved AS (DELETE FROM live WHERE d < now() RETURNING id, v) INSERT INTO archive (i, w) SELECT * FROM moved
  tables: live -> archive live
  columns: {archive.i: live.id, archive.w: live.v}
- name: a recursive CTE
  sql: >
    CREATE TABLE t AS WITH RECURSIVE r (id, a, b) AS (
      SELECT id, x, y FROM roots UNION ALL SELECT e.child, r.b, e.w FROM edges e JOIN r ON r.id = e.parent)
    SELECT id, a FROM r
  tables: edges roots -> t
  columns: {t.id: roots.id edges.child, t.a: roots.x roots.y edges.w}
- name: a CTE named like the table that it reads
  sql: WITH orders AS (SELECT id AS k FROM orders), b AS (SELECT k FROM orders) INSERT INTO b (z) SELECT k FROM b
  tables: orders -> b
  columns: {b.z: orders.id}
- name: a CTE is not seen outside its subquery
  sql: CREATE TABLE t AS SELECT q.a, c.b FROM (WITH c AS (SELECT a FROM s) SELECT a FROM c) q, c
  tables: c s -> t
  columns: {t.a: s.a, t.b: c.b}
- name: filters, joins and sorts are not column lineage
  sql: >
    INSERT INTO t (a, n) SELECT x, count(*) FROM s WHERE y IN (SELECT y FROM f) AND EXISTS (SELECT 1 FROM g)
    GROUP BY x, w HAVING max(z) > 1 ORDER BY w
  tables: f g s -> t
  columns: {t.a: s.x}
- name: set operations
  sql: CREATE VIEW v (c) AS (SELECT a FROM p UNION SELECT b FROM q) EXCEPT SELECT z FROM r WITH CHECK OPTION
  tables: p q r -> v
  columns: {v.c: p.a q.b}
- name: a union of stars goes by position
  sql: CREATE TABLE t AS SELECT * FROM p UNION ALL SELECT * FROM q
  schemas: {p: a b, q: b a}
  tables: p q -> t
  columns: {t.a: p.a q.b, t.b: p.b q.a}
- name: a union of unknown stars
  sql: CREATE TABLE t AS SELECT a FROM (SELECT * FROM p UNION ALL SELECT * FROM q) u
  tables: p q -> t
  columns: {t.a: p.a}
  problems: [UNION]
- name: USING puts shared columns first
  sql: INSERT INTO t SELECT * FROM p FULL JOIN q USING (id)
  schemas: {p: a id, q: id b, t: k x y}
  tables: p q -> t
  columns: {t.k: p.id q.id, t.x: p.a, t.y: q.b}
- name: a correlated subquery and a named window
  sql: >
    CREATE MATERIALIZED VIEW v AS SELECT (SELECT max(q.b) + p.a FROM q WHERE q.id = p.id) AS m, sum(c) OVER w AS r
    FROM p WINDOW w AS (PARTITION BY d) WITH NO DATA
  tables: p q -> v
  columns: {v.m: q.b p.a, v.r: p.c p.d}
- name: lateral and table functions
  sql: >
    CREATE TABLE t AS SELECT id::text, tag, e ->> 'k' AS k, l.top, g.n
    FROM s, unnest(s.tags) AS tag, jsonb_array_elements(s.doc) e,
    LATERAL (SELECT q.v + s.w AS top FROM q LIMIT 1) l, generate_series(1, 3) g (n)
  tables: q s -> t
  columns: {t.id: s.id, t.tag: s.tags, t.k: s.doc, t.top: q.v s.w}
- name: the whole row
  sql: INSERT INTO t (j) SELECT to_jsonb(o) FROM orders o
  schemas: {orders: a b}
  tables: orders -> t
  columns: {t.j: orders.a orders.b}
- name: update of several columns from a subquery
  problems: [was taken to be the subquery's own]
  sql: UPDATE t SET (a, b) = (SELECT x, y FROM s WHERE s.id = t.id), c = DEFAULT
  tables: s -> t
  columns: {t.a: s.x, t.b: s.y}
- name: update joined to itself
  sql: UPDATE t SET a = p.b FROM t p WHERE p.id = t.parent
  tables: t -> t
  columns: {t.a: t.b}
- name: select into
  sql: SELECT a INTO TEMP x FROM s; SELECT a AS b INTO t FROM x
  tables: s -> t
  columns: {t.b: s.a}
- name: create as table
  sql: CREATE TABLE t AS TABLE s
  schemas: {s: a}
  tables: s -> t
  columns: {t.a: s.a}
- name: copy in and out
  sql: COPY t (a, b) FROM STDIN WITH (FORMAT csv); COPY (SELECT a FROM s) TO STDOUT; COPY u TO '/tmp/u.csv' CSV HEADER
  tables: s u -> t
- name: a DO block
  sql: >
    DO $$ DECLARE n int; BEGIN SELECT count(*) INTO n FROM p;
    IF n > 0 THEN INSERT INTO t (a) SELECT x + n FROM s; END IF; RAISE NOTICE 'done; %', n; END $$
  tables: p s -> t
  columns: {t.a: s.x}
- name: defining a function runs nothing
  sql: >
    CREATE FUNCTION f() RETURNS TABLE (a int) AS $$ DELETE FROM t; $$ LANGUAGE sql;
    CREATE INDEX ON t (a); GRANT SELECT ON t TO x; EXPLAIN DELETE FROM t; COMMENT ON TABLE t IS 'a;b'
  tables: ->
- name: a broken statement costs only itself
  sql: INSERT INTO t (a) SELECT x FROM s; INSERT INTO u SELECT FROM WHERE (; CALL p(); REFRESH MATERIALIZED VIEW v
  tables: s -> t u v
  columns: {t.a: s.x}
  problems: ["Statement 2: it could not be parsed", "Statement 3: it runs a procedure"]
- name: an unclosed quote
  sql: TRUNCATE t; INSERT INTO u SELECT 'oops FROM s
  tables: -> t
  problems: [never closed]
- name: a table named by a parameter
  sql: INSERT INTO t (a) SELECT x FROM %(source)s
  tables: -> t
  problems: [not written out]
- name: locks name aliases
  sql: SELECT 1 FROM jobs j FOR UPDATE OF j SKIP LOCKED
  tables: jobs ->
- name: an unnamed column takes its name from the catalog
  sql: CREATE VIEW v AS SELECT k, sum(x) FROM s GROUP BY k
  schemas: {v: k sum}
  tables: s -> v
  columns: {v.k: s.k, v.sum: s.x}
- name: distinct on, filter and a conditional upsert
  sql: |
    INSERT INTO dim (id, name, tags, n) SELECT DISTINCT ON (u.id) u.id, u.profile->>'name', array_agg(t.label ORDER
    BY t.pos) FILTER (WHERE t.active), count(*) OVER w FROM users u LEFT JOIN tags t USING (id) WINDOW w AS
    (PARTITION BY u.org) ORDER BY u.id, u.ts DESC ON CONFLICT (id) WHERE deleted IS NULL DO UPDATE SET name =
    EXCLUDED.name, updated = now() WHERE dim.name IS DISTINCT FROM EXCLUDED.name RETURNING id;
  tables: tags users -> dim
  columns: {dim.id: users.id, dim.n: users.org, dim.name: users.profile, dim.tags: tags.active tags.label tags.pos}
- name: overriding system value
  sql: |
    INSERT INTO t (a, b) OVERRIDING SYSTEM VALUE SELECT x, y FROM ONLY s TABLESAMPLE SYSTEM (10);
  tables: s -> t
  columns: {t.a: s.x, t.b: s.y}
- name: an upsert of several columns
  sql: |
    INSERT INTO t AS z (a, b) SELECT x, y FROM s ON CONFLICT ON CONSTRAINT pk DO UPDATE SET (a, b) = (excluded.b,
    z.a + excluded.a);
  tables: s t -> t
  columns: {t.a: s.x s.y, t.b: s.x s.y t.a}
- name: a record set with declared columns
  sql: |
    INSERT INTO items (sku, qty) SELECT r.sku, r.qty FROM raw, jsonb_to_recordset(raw.body->'items') AS r(sku text,
    qty int);
  tables: raw -> items
  columns: {items.qty: raw.body, items.sku: raw.body}
- name: a JSON arrow as a function's argument
  sql: |
    INSERT INTO items (sku, oid) SELECT e->>'sku', id FROM raw CROSS JOIN LATERAL
    jsonb_array_elements(body->'items') e;
  tables: raw -> items
  columns: {items.oid: raw.id, items.sku: raw.body}
- name: update from values, of an element and of a field
  sqlglot: [30, 41]
  sql: |
    UPDATE t SET a = v.a, b[1] = s.x, comp.f = s.y FROM (VALUES (1, 2)) AS v(id, a), s WHERE v.id = t.id;
  tables: s -> t
  columns: {t.b: s.x, t.comp: s.y}
- name: a procedure with a loop
  sql: |
    CREATE OR REPLACE PROCEDURE p() LANGUAGE plpgsql AS $$ DECLARE n int; r record; BEGIN SELECT count(*) INTO n
    FROM s; FOR r IN SELECT id, v FROM src LOOP INSERT INTO t (id, v) VALUES (r.id, r.v); END LOOP; RAISE NOTICE 'x
    %', n; END $$;
  tables: s src -> t
- name: variables of a block are not columns
  sql: |
    DO $$ DECLARE cutoff date := now(); total int; BEGIN IF NOT EXISTS (SELECT 1 FROM ctl) THEN INSERT INTO t (a, d,
    n) SELECT x, cutoff, total FROM s; END IF; END $$;
  tables: ctl s -> t
  columns: {t.a: s.x}
- name: a function that hides its tables
  sql: |
    INSERT INTO t (a, b) SELECT a, b FROM dblink('db', 'select a, b from remote') AS x(a int, b int);
  tables: -> t
  problems: [the tables behind function dblink cannot be seen]
- name: user is not a column
  sql: |
    INSERT INTO t (a) SELECT "user" FROM s; INSERT INTO u (a, b) SELECT user, current_date FROM s;
  tables: s -> t u
  columns: {t.a: s.user}
- name: set_config sets the search path
  sql: |
    SELECT pg_catalog.set_config('search_path', 'mart', false); INSERT INTO t (a) SELECT x FROM s;
  tables: mart.s -> mart.t
  columns: {mart.t.a: mart.s.x}
- name: stars through CTEs
  sql: |
    WITH params AS (SELECT '2024-01-01'::date AS d), base AS MATERIALIZED (SELECT o.*, c.segment FROM sales.orders o
    JOIN sales.customers c ON c.id = o.customer_id, params p WHERE o.day >= p.d), ranked AS (SELECT *, rank() OVER
    (PARTITION BY segment ORDER BY amount DESC) rk FROM base) INSERT INTO mart.top (id, segment, rk) SELECT id,
    segment, rk FROM ranked WHERE rk <= 10
  tables: sales.customers sales.orders -> mart.top
  columns: {mart.top.id: sales.orders.id, mart.top.rk: sales.customers.segment sales.orders.amount, mart.top.segment: sales.customers.segment}
- name: the target has the columns that it assigns
  sql: |
    UPDATE accounts SET balance = balance + d.total, touched = d.ts FROM (SELECT account_id, sum(amount) total,
    max(ts) ts FROM tx GROUP BY 1) d WHERE d.account_id = accounts.id
  tables: accounts tx -> accounts
  columns: {accounts.balance: accounts.balance tx.amount, accounts.touched: tx.ts}
- name: JSON arrows inside calls
  sql: |
    INSERT INTO t (a, b) SELECT coalesce(doc->'a'->>'b', 'x'), jsonb_array_length(s.doc->'l') FROM s
  tables: s -> t
  columns: {t.a: s.doc, t.b: s.doc}
- name: columns of a temporary table are added and renamed
  sql: |
    CREATE TEMP TABLE a ON COMMIT DROP AS SELECT id, x FROM s; ALTER TABLE a ADD COLUMN y int, ADD COLUMN z int;
    UPDATE a SET y = r.y FROM r WHERE r.id = a.id; ALTER TABLE a RENAME COLUMN x TO w; INSERT INTO t (p, q) SELECT
    w, y FROM a
  tables: r s -> t
  columns: {t.p: s.x, t.q: r.y}
- name: a column of a temporary table is dropped
  sql: |
    CREATE TEMP TABLE a AS SELECT id, x, junk FROM s; ALTER TABLE a DROP COLUMN junk; INSERT INTO t SELECT * FROM a
  schemas: {t: p q}
  tables: s -> t
  columns: {t.p: s.id, t.q: s.x}
- name: columns of a new table are renamed and dropped
  sql: |
    CREATE TABLE t AS SELECT id, x FROM s; ALTER TABLE t RENAME COLUMN x TO y; ALTER TABLE t DROP COLUMN id
  tables: s -> t
  columns: {t.y: s.x}
- name: template holes are never taken for names
  sql: |
    INSERT INTO {{ params.t }} (a) SELECT x FROM s; INSERT INTO t (a) SELECT x FROM s WHERE d = {{ ds }}; INSERT
    INTO u (a) SELECT x FROM {schema}.r
  tables: s -> t u
  columns: {t.a: s.x}
  problems: [a table's name is not written out, it could not be parsed]
- name: a qualified use settles an unqualified one
  sql: |
    INSERT INTO t (id, n) SELECT id, name FROM s JOIN r USING (id) WHERE s.name <> ''
  tables: r s -> t
  columns: {t.id: r.id s.id, t.n: s.name}
- name: a column is named after its function
  sql: CREATE VIEW v AS SELECT sum(a), max(b)::int, my.fn(c) AS c, initials(d) FROM s
  tables: s -> v
  columns: {v.sum: s.a, v.max: s.b, v.c: s.c, v.initials: s.d}
- name: an unknown qualifier is not a column
  sql: INSERT INTO t (a) SELECT r.x FROM s
  tables: s -> t
  problems: [column r.x is in none of the tables]
- name: a column is named after its function as written
  sql: CREATE VIEW v AS SELECT date_trunc('day', a), string_agg(b, ','), substr(c, 1), rank() OVER (ORDER BY d) FROM s
  tables: s -> v
  columns: {v.date_trunc: s.a, v.string_agg: s.b, v.substr: s.c, v.rank: s.d}
- name: a table is rebuilt from its renamed self
  sql: ALTER TABLE t RENAME TO t_old; CREATE TABLE t AS SELECT b + 1 AS a FROM t_old; DROP TABLE t_old
  tables: t -> t
  columns: {t.a: t.b}
- name: ordinality is no column of a table
  sql: CREATE TABLE t AS SELECT id, value v, ordinality n FROM s, jsonb_array_elements(s.j) WITH ORDINALITY
  tables: s -> t
  columns: {t.id: s.id, t.v: s.j}
- name: bare names in subqueries, with schemas
  sql: >
    CREATE TABLE t AS SELECT (SELECT rate * total FROM fx LIMIT 1) v, l.w, (SELECT max(rate) FROM fx) m FROM o,
    LATERAL (SELECT total w, rate FROM fx) l
  schemas: {fx: rate, o: total}
  tables: fx o -> t
  columns: {t.v: fx.rate o.total, t.w: o.total, t.m: fx.rate}
- name: bare names in subqueries, without
  sql: >
    CREATE TABLE t AS SELECT (SELECT rate * total FROM fx LIMIT 1) v, (SELECT max(rate) FROM fx) m FROM o
  tables: fx o -> t
  columns: {t.m: fx.rate}
  problems: [could be in more than one table]
- name: a table's name as a row or a column
  sql: >
    CREATE TABLE t AS SELECT to_json(o) j, c FROM o, c
  schemas: {o: a b, c: c d}
  tables: c o -> t
  columns: {t.j: o.a o.b, t.c: c.c}
- name: the same without schemas
  sql: >
    CREATE TABLE t AS SELECT to_json(o) j FROM o
  tables: o -> t
  problems: [cannot be expanded]
- name: outer joins with USING
  sql: >
    CREATE TABLE t AS SELECT * FROM z, a RIGHT JOIN (b LEFT JOIN c USING (k)) USING (id)
  schemas: {z: q, a: x id, b: id k, c: y k}
  tables: a b c z -> t
  columns: {t.q: z.q, t.id: b.id, t.x: a.x, t.k: b.k, t.y: c.y}
- name: a natural join without schemas
  sql: >
    CREATE TABLE t AS SELECT id, a.x FROM (SELECT id, x FROM s) a NATURAL RIGHT JOIN b
  tables: b s -> t
  columns: {t.x: s.x}
  problems: [NATURAL JOIN]
- name: explain runs what it analyses
  sql: >
    EXPLAIN (ANALYZE, BUFFERS) INSERT INTO t (a) SELECT a FROM s; EXPLAIN ANALYZE CREATE TABLE u AS SELECT a FROM s;
    EXPLAIN DELETE FROM v; EXPLAIN (ANALYZE false) DELETE FROM w
  tables: s -> t u
  columns: {t.a: s.a, u.a: s.a}
- name: a drop in a handler or a branch
  sql: >
    DO $$ BEGIN CREATE TABLE t AS SELECT a FROM s; IF 1 > 0 THEN CREATE TABLE x AS SELECT a FROM s; INSERT INTO u
    (a) SELECT a FROM x; DROP TABLE x; ELSE DROP TABLE t; END IF; CREATE TABLE y AS SELECT 1 n; DROP TABLE y;
    EXCEPTION WHEN others THEN DROP TABLE u; END $$
  tables: s -> t u
  columns: {t.a: s.a, u.a: s.a}
- name: each branch makes the table
  sql: >
    DO $$ BEGIN IF 1 > 0 THEN CREATE TEMP TABLE x AS SELECT a FROM s; CREATE TABLE t AS SELECT a FROM s; ELSE CREATE
    TEMP TABLE x AS SELECT a FROM r; CREATE TABLE t AS SELECT a FROM r; END IF; INSERT INTO u (a) SELECT a FROM x;
    END $$
  tables: r s -> t u
  columns: {t.a: s.a r.a, u.a: s.a r.a}
- name: variables first, cursors and returned queries
  sql: >
    DO $$ DECLARE n int; BEGIN SELECT INTO n max(id) FROM s; SELECT INTO STRICT n, m id, a FROM r; OPEN c FOR SELECT
    a FROM q; RETURN QUERY SELECT a FROM p; IF n > 0 THEN COPY t FROM STDIN; END IF; END $$
  tables: p q r s -> t
- name: functions hide tables wherever they stand
  sql: >
    CREATE TABLE t AS SELECT s.a, f.b FROM s, LATERAL mart.rates(s.a) f, LATERAL other(s.a) g
  tables: s -> t
  columns: {t.a: s.a}
  problems: [function rates cannot be seen, function other cannot be seen]
- name: rows and several functions
  sql: >
    CREATE TABLE t AS SELECT (ROW(a, b)).f2 AS r, x, y, n, v FROM s, ROWS FROM (unnest(l), unnest(m)) f(x, y),
    unnest(l) WITH ORDINALITY u(e, n), jsonb_each(jsonb_build_object(a, b)) j(k, v)
  schemas: {s: a b l m}
  tables: s -> t
  columns: {t.r: s.b, t.x: s.l, t.y: s.m, t.v: s.b}
- name: a qualified column does not tell whose the bare one of a NATURAL JOIN is
  sql: CREATE TABLE t AS SELECT (SELECT max(k || b.k) FROM a NATURAL JOIN b) AS p FROM c
  tables: a b c -> t
  columns: {t.p: b.k}
  problems: [NATURAL JOIN]
