- name: tables are named after the file
  sql: PRAGMA foreign_keys = ON; INSERT OR REPLACE INTO main.t (a) SELECT x FROM s WHERE d = ? AND e = :e
  options: {default_db: /data/shop.db}
  tables: shop.s -> shop.t
  columns: {shop.t.a: shop.s.x}
- name: the temp schema
  sql: CREATE TABLE temp.x AS SELECT a FROM s; INSERT INTO t (b) SELECT a FROM x
  tables: s -> t
  columns: {t.b: s.a}
- name: the body of a trigger is not run
  sql: CREATE TRIGGER g AFTER INSERT ON t BEGIN DELETE FROM p; DELETE FROM q; END; DELETE FROM u
  tables: -> u
- name: conflict clauses and index hints
  problems: [was taken to be the subquery's own]
  sql: |
    INSERT OR IGNORE INTO t (a) SELECT x FROM s INDEXED BY i; UPDATE OR REPLACE u SET a = (SELECT y FROM r WHERE
    r.id = u.id); INSERT INTO w (a) SELECT value FROM s, json_each(s.doc);
  tables: r s -> t u w
  columns: {t.a: s.x, u.a: r.y, w.a: s.doc}
- name: bound parameters of every style
  sql: INSERT INTO t (a) SELECT x FROM s WHERE c = :c AND d = ?1 AND e = @e AND f = $f
  tables: s -> t
  columns: {t.a: s.x}
- name: text in double quotes is a column only where that is certain
  sql: INSERT INTO t (a, b, c, d) SELECT "Ann", s."x", [y], `z` FROM s
  tables: s -> t
  columns: {t.b: s.x, t.c: s.y, t.d: s.z}
  problems: [double quotes]
