"""The catalog queries for PostgreSQL 11 and later. `{}` takes an array of object ids, never a name."""

_USER_SCHEMA = "left(n.nspname, 3) <> 'pg_'"

BEGIN = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"

# Compiling these queries would take the server far longer than running them.
OVERVIEW = """
SELECT shobj_description(d.oid, 'pg_database'), current_schemas(false)::text[],
  ARRAY(SELECT relation::bigint FROM pg_locks
        WHERE database = d.oid AND relation IS NOT NULL AND mode = 'AccessExclusiveLock')
FROM pg_database d, set_config('lock_timeout', '60s', true) l, set_config('jit', 'off', true) j
WHERE d.datname = current_database()"""

SCHEMAS = f"""
SELECT n.nspname, NULLIF(obj_description(n.oid, 'pg_namespace'), 'standard public schema')
FROM pg_namespace n WHERE {_USER_SCHEMA} ORDER BY 1"""

RELATIONS = f"""
SELECT c.oid, n.nspname, c.relname, c.relkind::text, d.description,
  CASE WHEN c.reltuples >= 0 THEN c.reltuples::bigint END, i.inhparent
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN pg_description d ON d.objoid = c.oid AND d.classoid = 'pg_class'::regclass AND d.objsubid = 0
LEFT JOIN pg_inherits i ON i.inhrelid = c.oid AND c.relispartition
WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm') AND {_USER_SCHEMA}
ORDER BY n.nspname, c.relkind IN ('v', 'm'), c.relname"""

DEPENDENCIES = """
SELECT DISTINCT r.ev_class, d.refobjid
FROM pg_rewrite r JOIN pg_depend d ON d.objid = r.oid AND d.classid = 'pg_rewrite'::regclass
WHERE r.ev_class = ANY({}) AND r.ev_type = '1' AND d.refclassid = 'pg_class'::regclass AND d.refobjid <> r.ev_class"""

TYPES = """
WITH RECURSIVE chain(type, base, not_null) AS (
  SELECT DISTINCT atttypid, atttypid, false FROM pg_attribute
  UNION ALL
  SELECT c.type, t.typbasetype, c.not_null OR t.typnotnull
  FROM chain c JOIN pg_type t ON t.oid = c.base AND t.typtype = 'd')
SELECT c.type, t.typname, t.typtype::text, t.typcategory::text, c.not_null
FROM chain c JOIN pg_type t ON t.oid = c.base AND t.typtype <> 'd'"""

COLUMNS = """
SELECT a.attrelid, a.attname, a.atttypid, format_type(a.atttypid, a.atttypmod),
  CASE WHEN a.attcollation <> t.typcollation THEN quote_ident(o.collname) END, a.attnotnull, d.description
FROM unnest({}) AS wanted(oid) JOIN pg_attribute a ON a.attrelid = wanted.oid JOIN pg_type t ON t.oid = a.atttypid
LEFT JOIN pg_collation o ON o.oid = a.attcollation
LEFT JOIN pg_description d ON d.objoid = a.attrelid AND d.classoid = 'pg_class'::regclass AND d.objsubid = a.attnum
WHERE a.attnum > 0 AND NOT a.attisdropped
ORDER BY a.attrelid, a.attnum"""

_KEY_COLUMNS = """ARRAY(SELECT a.attname::text FROM unnest(k.{0}key) WITH ORDINALITY AS u(number, position)
  JOIN pg_attribute a ON a.attrelid = k.{0}relid AND a.attnum = u.number ORDER BY u.position)"""

KEYS = f"""
SELECT k.conrelid, k.conname, {_KEY_COLUMNS.format("con")}, k.confrelid, {_KEY_COLUMNS.format("conf")},
  k.conparentid <> 0
FROM unnest({{}}) AS wanted(oid) JOIN pg_constraint k ON k.conrelid = wanted.oid
WHERE k.contype IN ('p', 'f')
ORDER BY k.conname"""

PARTITION_KEYS = """
SELECT p.partrelid, a.attname
FROM pg_partitioned_table p JOIN pg_attribute a ON a.attrelid = p.partrelid AND a.attnum = ANY(p.partattrs)
WHERE p.partrelid = ANY({})"""

SIZES = "SELECT oid, pg_table_size(oid) FROM unnest({}) AS wanted(oid)"

# A body written as BEGIN ATOMIC is stored parsed, and has no source text.
PROCEDURES = f"""
SELECT n.nspname, p.proname, l.lanname, pg_get_function_arguments(p.oid),
  CASE WHEN p.prosrc <> '' THEN p.prosrc ELSE substring(pg_get_functiondef(p.oid) FROM 'BEGIN ATOMIC.*') END,
  obj_description(p.oid, 'pg_proc'),
  (SELECT substr(s, 13) FROM unnest(p.proconfig) s WHERE left(s, 12) = 'search_path=')
FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace JOIN pg_language l ON l.oid = p.prolang
WHERE p.prokind = 'p' AND {_USER_SCHEMA}
ORDER BY 1, 2, 4"""

DEFINITIONS = "SELECT oid, pg_get_viewdef(oid) FROM unnest({}) AS wanted(oid)"

QUALIFY_EVERY_NAME = "SET LOCAL search_path TO pg_catalog"
