{{ config(materialized='table') }}
select item_id, sum(revenue) as revenue, string_agg(distinct loads, ',') as loads
from {{ ref('fct_sales') }}
where case when (select broken from raw.switch) then error('out of memory') else true end
group by item_id
