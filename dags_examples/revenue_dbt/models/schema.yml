sources:
  - name: shop
    schema: public
    tables:
      - name: raw_orders

models:
  - name: orders
    columns:
      - name: id
        data_tests: [unique]
      - name: country_code
        data_tests:
          - relationships:
              arguments: {to: ref("countries"), field: code}
  - name: revenue
    columns:
      - name: total
        data_tests: [not_null]
