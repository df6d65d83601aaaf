{{ config(materialized='incremental', unique_key='id') }}
select id, batch, amount, loads from {{ source('raw', 'refunds') }}
{% if is_incremental() %} where batch >= (select max(batch) from {{ this }}) {% endif %}
