- name: two tiers, case kept
  sql: USE shop; REPLACE INTO `Totals` (a) SELECT x FROM other.S WHERE d = %s AND e LIKE 'a%%' # comment
  options: {default_db: first}
  tables: other.S -> shop.Totals
  columns: {shop.Totals.a: other.S.x}
- name: a catalog that was ingested in lower case
  sql: INSERT INTO T SELECT * FROM S
  schemas: {t: a, s: x}
  tables: s -> t
  columns: {t.a: s.x}
- name: on duplicate key
  sql: INSERT IGNORE INTO t (id, a) SELECT k, v FROM s ON DUPLICATE KEY UPDATE b = VALUES(a), c = s.w
  tables: s -> t
  columns: {t.id: s.k, t.a: s.v, t.b: s.v, t.c: s.w}
- name: update of the joined table
  sql: UPDATE s JOIN t ON t.id = s.id SET t.a = s.x
  tables: s -> t
  columns: {t.a: s.x}
- name: update of two tables
  sql: UPDATE t x, u y, s SET x.a = s.p, y.b = s.q WHERE x.id = s.id
  tables: s -> t u
  columns: {t.a: s.p, u.b: s.q}
- name: delete by alias
  sql: DELETE x FROM t x JOIN gone g ON g.id = x.id
  tables: gone -> t
- name: atomic swap
  sql: >
    CREATE TABLE t_new LIKE t; INSERT INTO t_new (a) SELECT x FROM s;
    RENAME TABLE t TO t_old, t_new TO t; DROP TABLE t_old
  tables: s -> t
  columns: {t.a: s.x}
- name: declared columns and a query match by name
  sql: CREATE TABLE t (id int AUTO_INCREMENT, b int, KEY by_b (b)) ENGINE = InnoDB SELECT x AS b FROM s
  tables: s -> t
  columns: {t.b: s.x}
- name: variables and local files
  sql: >
    SET @n = 1; LOAD DATA LOCAL INFILE '/tmp/x.csv' INTO TABLE t FIELDS TERMINATED BY ',';
    INSERT INTO u (a) SELECT @n FROM DUAL
  tables: -> t u
- name: a view with a definer
  sql: CREATE ALGORITHM=MERGE DEFINER=`me`@`%` SQL SECURITY INVOKER VIEW v AS SELECT `db`.`s`.`a` AS `B` FROM `db`.`s`
  tables: db.s -> v
  columns: {v.B: db.s.a}
- name: update with modifiers
  sql: |
    UPDATE LOW_PRIORITY IGNORE t LEFT JOIN (SELECT id, sum(x) sx FROM s GROUP BY id) g USING (id) SET t.a = g.sx
    ORDER BY id LIMIT 5;
  tables: s -> t
  columns: {t.a: s.x}
- name: into outfile, and delete using
  sql: |
    SELECT a INTO OUTFILE '/tmp/x' FROM s; SELECT max(a) INTO @m FROM r; DELETE FROM t1, t2 USING t1 JOIN t2 JOIN t3
    WHERE t1.id = t3.id;
  tables: r s t3 -> t1 t2
- name: on duplicate key, a column may be the target's or the query's
  sql: INSERT INTO t (a) SELECT x FROM s ON DUPLICATE KEY UPDATE a = a + y
  tables: s t -> t
  columns: {t.a: s.x t.a}
  problems: [column y could be in more than one table]
- name: alter view
  sql: ALTER VIEW v AS SELECT a FROM s
  tables: s -> v
  columns: {v.a: s.a}
- name: keywords are no columns, and JSON_TABLE has only those that it declares
  sql: >
    INSERT INTO t (a, b, c, d) SELECT a, n, get_format(DATE, 'EUR'), utc_time
    FROM s, JSON_TABLE(s.j, '$[*]' COLUMNS (a int PATH '$.a')) j
  tables: s -> t
  columns: {t.a: s.j, t.b: s.n}
- name: the column aliases of a new row are no columns of the table
  sql: INSERT INTO t (a, b) VALUES (1, 2) AS new (x, y) ON DUPLICATE KEY UPDATE a = x + new.y
  tables: -> t
- name: a bare name is assigned in the table that has it
  sql: >
    UPDATE src s, tgt t SET total = amt, s.done = 1 WHERE t.id = s.id; UPDATE src JOIN other USING (id) SET n = amt
  schemas: {src: id amt done, tgt: id total, other: id n}
  tables: src -> other src tgt
  columns: {tgt.total: src.amt, other.n: src.amt}
- name: the same without schemas
  sql: >
    UPDATE t JOIN s USING (id) SET total = s.amt
  tables: s -> t
  columns: {t.total: s.amt}
  problems: [was taken to be in the first]
- name: handlers, and drops of another kind
  sql: >
    CREATE PROCEDURE p() BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION INSERT INTO log (n) VALUES (1); CREATE TABLE t
    AS SELECT xmin FROM s; DROP TEMPORARY TABLE IF EXISTS t; DROP VIEW IF EXISTS t; BEGIN DECLARE EXIT HANDLER FOR
    SQLEXCEPTION BEGIN DROP TABLE t; END; END; END; SET STATEMENT max_statement_time = 9 FOR DELETE FROM u WHERE a =
    1; ANALYZE UPDATE v SET a = 1
  tables: s -> log t u v
  columns: {t.xmin: s.xmin}
- name: type names are no columns
  sql: >
    CREATE TABLE t AS SELECT CONVERT(a, SIGNED) x, CONVERT(b USING utf8mb4) y, TIMESTAMPDIFF(MINUTE, a, b) z, a
    COLLATE utf8mb4_bin w, GET_FORMAT(DATE, 'EUR') v FROM s
  tables: s -> t
  columns: {t.x: s.a, t.y: s.b, t.z: s.a s.b, t.w: s.a}
