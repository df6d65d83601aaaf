version: 2
sources:
  - name: raw
    schema: raw
    tables: [{name: sales}, {name: items}, {name: refunds}, {name: visits}]
models:
  - name: fct_sales
    columns:
      - {name: id, data_tests: [unique, not_null]}
  - name: report
    columns:
      - {name: revenue, data_tests: [not_null]}
exposures:
  - name: sales_dashboard
    type: dashboard
    depends_on: ["ref('report')"]
    owner: {name: finance, email: finance@example.com}
