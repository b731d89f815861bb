name: revenue_dbt
profile: warehouse
flags:
  send_anonymous_usage_stats: false
models:
  +materialized: table
