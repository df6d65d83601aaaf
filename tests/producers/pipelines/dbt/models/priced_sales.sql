{{ config(materialized='ephemeral') }}
select s.id, s.batch, s.item_id, s.amount * i.price as revenue, s.loads || ',' || i.loads as loads
from {{ ref('stg_sales') }} s join {{ ref('stg_items') }} i on i.id = s.item_id
