"""The API's replies, in Marquez's shapes. Each Struct is both what is sent and what the OpenAPI schema says."""
