- name: a batch without semicolons
  sql: |
    USE shop
    GO
    SET NOCOUNT ON
    DECLARE @d date = GETDATE()
    IF OBJECT_ID('tempdb..#x') IS NOT NULL DROP TABLE #x
    SELECT TOP 10 a, CASE WHEN b > 0 THEN b ELSE c END AS v INTO #x FROM dbo.s WITH (NOLOCK) WHERE d = @d
    BEGIN TRAN
    INSERT INTO [dbo].[t] (p, q)
    SELECT a, v FROM #x UNION ALL SELECT 1, 2
    UPDATE u SET n = 1
    COMMIT
  tables: shop.dbo.s -> shop.dbo.t shop.dbo.u
  columns: {shop.dbo.t.p: shop.dbo.s.a, shop.dbo.t.q: shop.dbo.s.b shop.dbo.s.c}
- name: one table in two spellings
  sql: DELETE FROM db..Orders; INSERT INTO DB.DBO.ORDERS (a) SELECT x FROM db.dbo.s
  tables: db.dbo.s -> db.dbo.Orders
  columns: {db.dbo.Orders.a: db.dbo.s.x}
- name: update and delete by alias
  sql: >
    UPDATE x SET x.a = s.b FROM t AS x JOIN s ON s.id = x.id;
    DELETE y FROM u y JOIN s ON s.id = y.id; UPDATE w SET a = s.b FROM w JOIN s ON s.id = w.id
  tables: s -> t u w
  columns: {t.a: s.b, w.a: s.b}
- name: a table variable
  sql: DECLARE @x TABLE (v int); INSERT INTO @x SELECT a FROM s; INSERT INTO t (b) SELECT v FROM @x
  tables: s -> t
  columns: {t.b: s.a}
- name: delete through a CTE
  sql: WITH d AS (SELECT ROW_NUMBER() OVER (PARTITION BY a ORDER BY a) AS n FROM t) DELETE FROM d WHERE n > 1
  tables: t -> t
- name: merge and apply
  sql: >
    MERGE t WITH (HOLDLOCK) AS d USING (SELECT s.id, z.m FROM s CROSS APPLY (SELECT MAX(v) AS m FROM q) z) AS n
    ON d.id = n.id WHEN MATCHED THEN UPDATE SET d.m = n.m WHEN NOT MATCHED BY TARGET THEN INSERT (id) VALUES (n.id)
    WHEN NOT MATCHED BY SOURCE THEN DELETE;
  tables: q s -> t
  columns: {t.m: q.v, t.id: s.id}
- name: try and catch
  sql: >
    BEGIN TRY TRUNCATE TABLE t INSERT t (a) SELECT b = x FROM s END TRY BEGIN CATCH PRINT 'no' END CATCH
  tables: s -> t
  columns: {t.a: s.x}
- name: sp_rename
  sql: SELECT a INTO dbo.t_new FROM s; DROP TABLE IF EXISTS dbo.t; EXEC sp_rename 'dbo.t_new', 't'
  tables: s -> dbo.t
  columns: {dbo.t.a: s.a}
- name: a temporary table from another task
  sql: "INSERT INTO t (a) SELECT x FROM ##shared"
  tables: -> t
  problems: [filled elsewhere]
- name: a view over a CTE
  sql: CREATE OR ALTER VIEW v AS WITH c AS (SELECT a FROM s) SELECT a FROM c
  tables: s -> v
  columns: {v.a: s.a}
- name: output of an insert
  sql: |
    INSERT INTO t WITH (TABLOCK) (a, b) OUTPUT inserted.a INTO log (x) SELECT total = p + q, CONVERT(varchar(10), d,
    120) FROM s OPTION (MAXDOP 1);
  tables: s t -> log t
  columns: {log.x: t.a, t.a: s.p s.q, t.b: s.d}
- name: output of a merge
  sql: |
    MERGE dbo.t WITH (HOLDLOCK) AS x USING s ON x.id = s.id WHEN MATCHED THEN UPDATE SET a = s.a WHEN NOT MATCHED BY
    TARGET THEN INSERT (id, a) VALUES (s.id, s.a) WHEN NOT MATCHED BY SOURCE THEN DELETE OUTPUT $action, inserted.id
    INTO audit (act, id);
  tables: dbo.t s -> audit dbo.t
  columns: {audit.id: dbo.t.id, dbo.t.a: s.a, dbo.t.id: s.id}
- name: top, and rows archived by a delete
  sql: |
    DELETE TOP (1000) FROM t OUTPUT deleted.id, deleted.v INTO archive (id, v) WHERE d < 1; UPDATE TOP (10) u SET a
    = 1;
  tables: t -> archive t u
  columns: {archive.id: t.id, archive.v: t.v}
- name: for xml path
  problems: [was taken to be the subquery's own]
  sql: |
    SELECT id, STUFF((SELECT ',' + n FROM c WHERE c.id = p.id FOR XML PATH(''), TYPE).value('.', 'nvarchar(max)'),
    1, 1, '') names, DATEPART(wk, d) w INTO dbo.t FROM p;
  tables: c p -> dbo.t
  columns: {dbo.t.id: p.id, dbo.t.names: c.n, dbo.t.w: p.d}
- name: a cursor
  sql: |
    DECLARE c CURSOR FOR SELECT id FROM s
    OPEN c
    FETCH NEXT FROM c INTO @id
    WHILE @@FETCH_STATUS = 0 BEGIN UPDATE t SET a = 1 WHERE id = @id FETCH NEXT FROM c INTO @id END
    CLOSE c
    DEALLOCATE c
  tables: s -> t
- name: sp_executesql with a literal
  sql: |
    SET IDENTITY_INSERT t ON
    INSERT t (a) SELECT x FROM s
    SET IDENTITY_INSERT t OFF
    UPDATE STATISTICS t
    SELECT @n = COUNT(*) FROM r
    EXEC sp_executesql N'INSERT INTO z (a) SELECT x FROM y'
  tables: r s y -> t z
  columns: {t.a: s.x, z.a: y.x}
- name: compound assignment
  sql: |
    ;WITH c AS (SELECT id, v, ROW_NUMBER() OVER (ORDER BY d) rn FROM s) UPDATE t SET t.v = c.v, t.n += c.rn FROM
    dbo.t t INNER JOIN c ON c.id = t.id
  tables: dbo.t s -> dbo.t
  columns: {dbo.t.n: dbo.t.n s.d, dbo.t.v: s.v}
- name: syntax that the parser lacks still gives the tables
  sql: UPDATE x SET a = s.b FROM dbo.t AS x JOIN s ON s.id = x.id WHERE CURRENT OF GLOBAL c
  tables: s -> dbo.t
  problems: [so only tables were looked for]
- name: views with options, created and altered
  sql: |
    CREATE OR ALTER VIEW v WITH SCHEMABINDING AS SELECT b = c + 1 FROM s
    GO
    ALTER VIEW w AS SELECT a FROM s
  tables: s -> v w
  columns: {v.b: s.c, w.a: s.a}
- name: sequences, date parts and the columns that OPENJSON declares
  sql: >
    INSERT INTO dbo.t (k, w, a, b) SELECT NEXT VALUE FOR dbo.sq, DATE_BUCKET(wk, 1, d), a, b
    FROM dbo.s CROSS APPLY OPENJSON(j) WITH (a int '$.a')
  tables: dbo.s -> dbo.t
  columns: {dbo.t.w: dbo.s.d, dbo.t.a: dbo.s.j, dbo.t.b: dbo.s.b}
- name: a linked server is no column
  sql: INSERT INTO dbo.t (a) SELECT q.a FROM dbo.s JOIN OPENQUERY(erp, 'SELECT a FROM x') q ON 1 = 1
  tables: dbo.s -> dbo.t
  problems: [the tables behind function openquery cannot be seen]
- name: the default columns of OPENJSON and STRING_SPLIT are known
  sql: >
    SELECT id, [key] k INTO dbo.t FROM dbo.s CROSS APPLY OPENJSON(j);
    SELECT ordinal n INTO dbo.u FROM dbo.s CROSS APPLY STRING_SPLIT(x, ',', 1)
  tables: dbo.s -> dbo.t dbo.u
  columns: {dbo.t.id: dbo.s.id, dbo.t.k: dbo.s.j, dbo.u.n: dbo.s.x}
- name: writes through derived tables
  sql: >
    DELETE x FROM (SELECT ROW_NUMBER() OVER (ORDER BY id) n FROM t) x WHERE n > 1; UPDATE x SET old = new FROM
    (SELECT s.b AS new, u.a AS old FROM s JOIN u ON s.id = u.id) x; WITH c (p, q) AS (SELECT a, b FROM v) UPDATE c
    SET p = q
  tables: s t u v -> t u v
  columns: {u.a: s.b, v.a: v.b}
- name: output into, with a join and from a merge
  sql: >
    UPDATE t SET a = s.a OUTPUT deleted.a, s.b INTO log (x, y) FROM t JOIN s ON s.id = t.id; DELETE dbo.u OUTPUT
    deleted.id INTO log (x); MERGE v USING s ON s.id = v.id WHEN MATCHED THEN DELETE OUTPUT $action, deleted.id, s.b
    INTO log (w, x, y);
  tables: dbo.u s t v -> dbo.u log t v
  columns: {t.a: s.a, log.x: t.a dbo.u.id v.id, log.y: s.b}
- name: a linked server as a target
  sql: >
    INSERT INTO far.d.dbo.t (a) SELECT a FROM s; UPDATE far.d..u SET a = 1; EXEC far.d.dbo.p; DELETE OPENQUERY(far,
    'SELECT 1')
  tables: s ->
  problems: [linked server, cannot be]
- name: drops that may not run, and one that does
  sql: >
    SELECT a INTO t FROM s SELECT a INTO x FROM s INSERT u (a) SELECT a FROM x IF @@ROWCOUNT = 0 DROP TABLE t ELSE
    BEGIN PRINT 'a' DROP TABLE u END IF OBJECT_ID('x') IS NOT NULL DROP TABLE x
  tables: s -> t u
  columns: {t.a: s.a, u.a: s.a}
- name: methods, properties and functions
  sql: >
    SELECT loc.STDistance(s.home) d, loc.Lat l, dbo.f(a) f, node.GetLevel() n, TRY_CONVERT(int, a) c,
    geography::Point(a, b, 4326) p INTO t FROM s
  tables: s -> t
  columns: {t.d: s.loc s.home, t.l: s.loc, t.f: s.a, t.n: s.node, t.c: s.a, t.p: s.a s.b}
- name: a function under apply
  sql: >
    SELECT s.a, f.b INTO t FROM s CROSS APPLY dbo.rates(s.a) f
  tables: s -> t
  columns: {t.a: s.a}
  problems: [function rates cannot be seen]
- name: a drop under a test for another table, or for its absence, may not run
  sql: |
    SELECT a INTO t FROM s; IF OBJECT_ID('other') IS NOT NULL DROP TABLE t;
    SELECT a INTO u FROM s; IF OBJECT_ID('u') IS NULL DROP TABLE u;
    SELECT a INTO v FROM s; IF OBJECT_ID('dbo.v') IS NOT NULL DROP TABLE v
  tables: s -> t u
  columns: {t.a: s.a, u.a: s.a}
- name: a drop after an early return may not run
  sql: |
    SELECT a INTO t FROM s; IF @@ROWCOUNT > 0 RETURN; DROP TABLE t;
    SELECT a INTO x FROM s; INSERT u (a) SELECT a FROM x; DROP TABLE x
  tables: s -> t u
  columns: {t.a: s.a, u.a: s.a}
- name: a write within FROM is no table
  sql: INSERT INTO t (a) SELECT a FROM (DELETE FROM s OUTPUT deleted.a) d
  tables: s -> t
  problems: [could not be parsed]
- name: a delete from a derived table, with both of its FROMs
  sql: DELETE FROM x FROM (SELECT a, row_number() OVER (ORDER BY a) n FROM s) x WHERE n > 1
  tables: s -> s
- name: a method of an expression
  sql: SELECT (a).STArea() v, geography::Point(b, c, 4326).STBuffer(d) w INTO t FROM s
  tables: s -> t
  columns: {t.v: s.a, t.w: s.b s.c s.d}
