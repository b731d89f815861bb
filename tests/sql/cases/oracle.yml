- name: a block
  sql: |
    ALTER SESSION SET CURRENT_SCHEMA = hr;
    BEGIN INSERT INTO t (a, b, c) SELECT NVL(x, 0), SYSDATE, seq.NEXTVAL FROM "Mixed" WHERE d = :1; COMMIT; END;
    /
  tables: hr.Mixed -> hr.t
  columns: {hr.t.a: hr.Mixed.x}
- name: error logging
  sql: |
    INSERT /*+ APPEND */ INTO t (a, b, c) SELECT sq.NEXTVAL, DECODE(s.x, 1, r.y), TRUNC(SYSDATE) FROM s, r WHERE
    s.id = r.id(+) LOG ERRORS INTO err$_t REJECT LIMIT UNLIMITED;
  tables: r s -> t
  columns: {t.b: r.y s.x}
- name: merge that deletes
  sql: |
    MERGE INTO t USING (SELECT :id id, x FROM s) q ON (t.id = q.id) WHEN MATCHED THEN UPDATE SET t.a = q.x WHERE q.x
    > 0 DELETE WHERE q.x = 9 WHEN NOT MATCHED THEN INSERT (t.id, t.a) VALUES (q.id, q.x) WHERE q.x > 0;
  tables: s -> t
  columns: {t.a: s.x}
- name: level and user are not columns
  sqlglot: [30, 41]
  sql: |
    CREATE TABLE t NOLOGGING PARALLEL 4 AS SELECT MAX(a) KEEP (DENSE_RANK LAST ORDER BY d) m, LEVEL l, USER u,
    q'[it's]' k FROM s CONNECT BY LEVEL < 3;
  tables: s -> t
  columns: {t.m: s.a s.d}
- name: parameters and declarations of a procedure
  sql: |
    CREATE OR REPLACE PROCEDURE p (p_d IN DATE) IS v NUMBER; CURSOR c IS SELECT id FROM q; BEGIN SELECT COUNT(*)
    INTO v FROM r; INSERT INTO t (a, b, c) SELECT x, p_d, v FROM s; EXECUTE IMMEDIATE 'TRUNCATE TABLE w';
    DBMS_OUTPUT.PUT_LINE('x'); COMMIT; END p;
  tables: q r s -> t w
  columns: {t.a: s.x}
  problems: [it is not a kind of statement that is understood]
- name: a drop in a handler, and pseudo-columns
  sql: >
    BEGIN INSERT INTO t (a, b, c) SELECT s.a, s.ROWID, UID FROM s; EXCEPTION WHEN OTHERS THEN EXECUTE IMMEDIATE
    'DROP TABLE t'; END;
  tables: s -> t
  columns: {t.a: s.a}
