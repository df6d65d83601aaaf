"""When things happen, in days before the month's last day. Each night's runs load the day before."""

from datetime import time

DAYS = 30
FIRST_DAY = DAYS - 1

# The load of payments loses its connection, and its second try succeeds.
RETRY_DAY = 20
# `daily_revenue` starts to report refunds: new SQL, a new input and a new column.
SQL_CHANGE_DAY = 12
# Someone reloads the exchange rates while `daily_revenue` is reading them.
OVERTAKEN_READ_DAY = 9
# The shop adds `discount_code` to orders, and the lake and the warehouse take it up.
SCHEMA_CHANGE_DAY = 6
# The next afternoon, the loads of three earlier nights run again to fill the new column.
BACKFILL_DAY = 5
BACKFILLED_DAYS = (9, 8, 7)
# Most orders go missing on their way into the lake. The test that notices only warns, so the dashboard is built.
BAD_LOAD_DAY = 0
BAD_LOAD_SHARE = 0.4
# The CRM's bucket refuses the export on both tries.
UNRECOVERED_FAILURE_DAY = 0

# On the last morning every request is traced for an hour, in which `reports-api` serves what the bad load left.
TRACED_HOUR = time(8)
TRACED_MINUTES = 60
# `payments` hangs. Checkout's calls to it go unanswered, and its own calls stop.
PAYMENTS_DOWN_MINUTES = range(22, 34)
# The mobile app's certificate expires, so its orders stop arriving. Nothing reports an error.
MOBILE_STOPS_MINUTE = 28
