{{ config(materialized='table') }}
select page, count(*) as visits, string_agg(distinct loads, ',') as loads from {{ source('raw', 'visits') }} group by page
