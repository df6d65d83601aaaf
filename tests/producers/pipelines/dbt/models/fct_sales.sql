{{ config(materialized='incremental') }}
select * from {{ ref('priced_sales') }}
{% if is_incremental() %} where batch > (select max(batch) from {{ this }}) {% endif %}
