{{ config(materialized='view') }}
select * from {{ ref('report') }} order by revenue desc
