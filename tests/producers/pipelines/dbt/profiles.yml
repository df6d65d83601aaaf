kiosk:
  target: dev
  outputs:
    dev: {type: duckdb, path: wh.duckdb, schema: mart, threads: 1}
