- name: scalar CTEs, mutations and exchange
  sql: |
    INSERT INTO t (a, b) WITH x * 2 AS dbl SELECT dbl, quantile(0.5)(y) FROM s FINAL PREWHERE z = 1 GROUP BY dbl
    SETTINGS max_threads = 1; ALTER TABLE u DELETE WHERE a = 1; ALTER TABLE w UPDATE a = b WHERE 1; EXCHANGE TABLES
    p AND q;
  tables: p q s -> p q t u w
  columns: {t.a: s.x, t.b: s.y}
  problems: ['* cannot be expanded without the schema of p', '* cannot be expanded without the schema of q']
- name: a TTL is not a target
  sql: |
    CREATE TABLE t ON CLUSTER c ENGINE = MergeTree ORDER BY a TTL d + INTERVAL 1 DAY TO VOLUME 'cold' AS SELECT a, e
    FROM s ARRAY JOIN arr AS e; CREATE TABLE u AS t; INSERT INTO w (a) SELECT a FROM s3('s3://b/k.csv'); ALTER TABLE
    t REPLACE PARTITION 1 FROM stg;
  tables: s stg s3:b/k.csv -> t u w
  columns: {t.a: s.a stg.a, t.e: s.arr stg.e, w.a: 's3:b/k.csv.a'}
- name: a dictionary is read like a table
  sql: INSERT INTO t (a, b) SELECT dictGet(geo.city, 'name', k), dictHas('geo.zone', z) FROM s
  tables: geo.city geo.zone s -> t
  columns: {t.a: geo.city.name s.k, t.b: s.z}
- name: aliases hide columns everywhere but in themselves
  sql: >
    CREATE VIEW v AS SELECT a + 1 AS n, a * b AS a, (c + 1 AS i) * 2 AS o, i + w AS p FROM s WHERE (d AS w)
    > 0
  tables: s -> v
  columns: {v.n: s.a s.b, v.a: s.a s.b, v.o: s.c, v.p: s.c s.d}
- name: tables after IN, and dictionaries
  sql: >
    CREATE DICTIONARY names (id UInt64, n String) PRIMARY KEY id SOURCE(CLICKHOUSE(DB 'd' TABLE 'people'))
    LAYOUT(FLAT()) LIFETIME(0); CREATE VIEW v AS WITH [1] AS few, c AS (SELECT 1) SELECT dictGet('d.x', ('a', 'b'),
    id) AS g, joinGet('j', 'c', id) AS h FROM s, dictionary('y') y WHERE s.id GLOBAL NOT IN d.bad AND s.id IN few
    AND s.id IN c
  tables: d.bad d.people d.x j s y -> names v
  columns: {names.id: d.people.id, names.n: d.people.n, v.g: d.x.a d.x.b s.id, v.h: j.c s.id}
