- name: hidden columns
  sql: |
    CREATE VIEW v SECURITY INVOKER AS SELECT a FROM s FOR VERSION AS OF 123; SET SESSION x = 1; INSERT INTO t (a)
    SELECT "$path" FROM r;
  tables: r s -> t v
  columns: {v.a: s.a}
- name: a bare name may be a field of unnested rows
  sql: CREATE TABLE t AS SELECT s.id, sku, i.qty FROM s CROSS JOIN UNNEST(s.items) AS i
  tables: s -> t
  columns: {t.id: s.id, t.qty: s.items}
  problems: [column sku could be in more than one table]
- name: unnest of maps and rows
  sql: >
    CREATE TABLE t AS SELECT k, v, x, y, e, CAST(ROW(a, b) AS ROW(p int, q int)).q AS q FROM s CROSS JOIN
    UNNEST(MAP(ARRAY[a], ARRAY[b])) m(k, v) CROSS JOIN UNNEST(ARRAY[ROW(a, b), ROW(c, d)]) r(x, y) CROSS JOIN
    UNNEST(l) WITH ORDINALITY u(e, n)
  tables: s -> t
  columns: {t.k: s.a, t.v: s.b, t.x: s.a s.c, t.y: s.b s.d, t.e: s.l, t.q: s.b}
