{{ config(materialized='table') }}
select r.item_id, r.revenue, r.loads || ',' || i.loads || ',' || f.loads as loads
from {{ ref('item_revenue') }} r
join {{ ref('dim_items') }} i on i.id = r.item_id
cross join (select string_agg(distinct loads, ',') as loads from {{ ref('fct_refunds') }}) f
