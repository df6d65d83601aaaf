"""A long run on PostgreSQL, Redis and Kafka, in which processes are killed."""
