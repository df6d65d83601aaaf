{{ config(materialized='view') }}
select id, batch, item_id, amount, loads from {{ source('raw', 'sales') }}
