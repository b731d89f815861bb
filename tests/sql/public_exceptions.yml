# Where our result differs from a public case. left_aside: the case encodes its project's convention, or contradicts
# its own SQL. missed: we are wrong or say less than can be known.
datahub_sql_cases.json:
  left_aside:
    - reason: A dropped or temporary table counts as an output there.
      cases: [test_sqlite_drop_table, test_sqlite_drop_view, test_redshift_temp_table_shortcut]
    - reason: The target of an UPDATE counts as an input there when FROM gives it an alias.
      cases: [test_tsql_update_with_alias_basic, test_tsql_update_with_subquery]
    - reason: A struct's field is named there when the catalog lacks it, and not when the catalog lists it.
      cases: [test_join_struct_subfields_shared_base_name, test_snowflake_full_table_name_col_reference]
    - reason: The expected columns are not in the case's own schema. We report that.
      cases: [test_snowflake_column_cast]
    - reason: The expected result lacks column edges that the SQL has, and that we give.
      cases:
        - test_merge_from_union
        - test_clickhouse_dictget_with_multiple_tables
        - test_clickhouse_dictget_string_literal
    - reason: The name of a dictionary is taken for a column of the queried table there.
      cases:
        - test_clickhouse_dictget_lineage
        - test_clickhouse_dictget_unqualified
        - test_clickhouse_dictget_in_materialized_view
  missed:
    - reason: A star over a choice between two rows, IF(c, a, b).*, is reported and not expanded.
      cases: [test_bigquery_indirect_references]
sqllineage_table_cases.json:
  left_aside:
    - reason: A table that is written, then read, is hidden there, although it outlives the script.
      cases: ["test_new_create_tab_as_tmp_table#1[ansi]"]
    - reason: A table that is updated from its own columns is no input there, though it is in DataHub's cases.
      cases: ["test_update_with_specifying_a_table_alias_as_the_target_object#1[tsql]"]
    - reason: LIKE counts as reading there, although no rows move.
      cases: ["test_create_like#1[ansi]"]
    - reason: A rename is no flow there, and a swap flows one way only.
      cases:
        - test_alter_table_swap_partition#1[snowflake]
        - test_alter_table_rename#1[ansi]
        - test_rename_table#1[exasol]
        - test_rename_table#1[mysql]
        - test_rename_table#1[teradata]
        - test_rename_tables#1[mysql]
    - reason: TRUNCATE and DELETE change no table there, and CACHE TABLE reads none.
      cases:
        - test_truncate_table#1[ansi]
        - test_delete_from_table#1[ansi]
        - test_cache_table#1[databricks]
        - test_cache_table#1[sparksql]
  missed:
    - reason: A function that moves partitions names its tables in strings.
      cases: ["test_swapping_partitions#1[vertica]"]
sqllineage_column_cases.json:
  left_aside:
    - reason: A star counts as a column there.
      cases:
        - test_select_column_wildcard#1[ansi]
        - test_select_column_wildcard#2[ansi]
        - test_select_column_wildcard_with_qualifier#1[ansi]
        - test_select_column_wildcard_with_qualifier#2[ansi]
        - test_cte_inside_insert_in_parenthesis#1[ansi]
        - test_select_column_using_function#1[ansi]
        - test_select_column_using_function#2[ansi]
    - reason: The USING column of a LEFT JOIN comes from both sides there, though it has only the left one's values.
      cases: ["test_select_column_without_table_qualifier_from_table_join#1[ansi]"]
    - reason: The branches of the UNION have different numbers of columns, which no database runs.
      cases: ["test_union_where_later_branch_introduces_new_output_columns#1[ansi]"]
