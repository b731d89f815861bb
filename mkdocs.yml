site_name: Metahub provider for Airflow
site_dir: build/site
strict: true
use_directory_urls: false
hooks: [scripts/docs_hook.py]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  # The theme would otherwise fetch its fonts from the network.
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - sane_lists
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: sphinx
            # Operators describe arguments that their base classes take, and a table would call those required.
            docstring_section_style: list
            docstring_options: {warnings: false, warn_unknown_params: false}
            filters: ["!^_", "!^(model_config|model_post_init)$"]
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_labels: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - Start:
      - index.md
      - Tutorial: tutorial.md
      - glossary.md
  - Guides:
      - pull-requests.md
      - dbt.md
      - kubernetes.md
      - managed-airflow.md
      - Switching over: switching.md
      - troubleshooting.md
  - Lineage:
      - lineage.md
      - lineage-sources.md
      - Sync and diff: sync-and-diff.md
      - what-is-sent.md
      - outbox.md
      - sql.md
  - Filling the catalog:
      - ingestion.md
      - databases.md
      - emitting.md
  - Reacting to the catalog:
      - Events: events.md
      - actions.md
  - Reference:
      - connections.md
      - sandbox.md
      - guarantees.md
      - performance.md
      - api.md
      - architecture.md
      - repository/CONTRIBUTING.md
