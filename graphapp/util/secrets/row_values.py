"""Mask the values from a table's rows that databases quote in their errors."""

import re

from graphapp.util.secrets.url_credentials import MASK

# Each is followed by a value. Since that may hold any character, all the rest of the line goes.
_BEFORE_VALUES = (
    r"Key \([^\n=]{1,500}\)=",  # PostgreSQL
    r"Failing row contains ",
    r"invalid input (?:syntax|value) for [^\n:]{1,100}: ",
    r"COPY [^\n:]{1,300}, line \d{1,20}[^\n:]{0,300}: ",
    r"Duplicate entry ",  # MySQL
    r"(?:Incorrect|Bad|Invalid) \w{1,20} value: ",  # and BigQuery
    r"The duplicate key value is ",  # SQL Server
    r"Truncated value: ",
    r"Row Values: ",  # Snowflake
    r"\b(?:The|Numeric|Boolean|varchar) value (?=')",  # and Spark
    r"\b(?:Date|Time|Timestamp|String) (?='[^\n]{0,500}' is (?:not recognized|too long))",
    r"Cannot cast (?=')",  # Trino
    r"Could not convert string (?:to float: )?",  # DuckDB and Python
    r"For input string: ",  # Java
    r"Malformed records are detected in record parsing: ",
)
_VALUES = re.compile(rf"({'|'.join(_BEFORE_VALUES)})[^\n]++", re.IGNORECASE)


def mask_row_values(error: str) -> str:
    return _VALUES.sub(rf"\1{MASK}", error)
