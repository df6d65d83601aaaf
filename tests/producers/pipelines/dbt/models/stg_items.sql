{{ config(materialized='view') }}
select id, price, loads from {{ source('raw', 'items') }}
