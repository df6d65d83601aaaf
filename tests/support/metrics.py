"""Read a server's /metrics."""

from prometheus_client.parser import text_string_to_metric_families


def scrape(server, **options):
    """Each sample's value, by its name followed by the values of its labels."""
    reply = server.get("/metrics", **options)
    assert reply.status_code == 200, reply.text
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(reply.text)
        for sample in family.samples
    }
