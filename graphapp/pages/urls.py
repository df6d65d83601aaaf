from django.urls import URLPattern, path

from graphapp.pages import aliases, lists, retention
from graphapp.pages.check import check_page
from graphapp.pages.details import views as details
from graphapp.pages.editing.namespaces import hidden_page, namespace_page, namespaces_page
from graphapp.pages.editing.subjects import edit_page
from graphapp.pages.editing.write_modes import write_modes_page
from graphapp.pages.home import attention_page, home_page
from graphapp.pages.incidents.alerts import alerts_page
from graphapp.pages.incidents.views import incident_page, incidents_page, verdict_page
from graphapp.pages.kafka import kafka_page
from graphapp.pages.labels import labels_page
from graphapp.pages.services.declaring import declarations_page, edges_page
from graphapp.pages.services.views import services_page, services_panel
from graphapp.pages.tagged_columns import tagged_columns_page
from graphapp.pages.upload import upload_page
from graphapp.pages.viewer import map_page, viewer

urlpatterns: list[URLPattern] = [
    path("", home_page),
    path("attention", attention_page),
    path("incidents", incidents_page),
    path("incident", incident_page),
    path("verdict", verdict_page),
    path("admin/alerts", alerts_page),
    path("admin/kafka", kafka_page),
    path("datasets", lists.datasets_page),
    path("jobs", lists.jobs_page),
    path("labels", labels_page),
    path("tagged-columns", tagged_columns_page),
    path("check", check_page),
    path("runs", lists.runs_page),
    path("events", lists.events_page),
    path("events/raw", lists.raw_event),
    path("upload", upload_page),
    path("map", map_page),
    path("graph", viewer),
    path("services", services_page),
    path("services/panel", services_panel),
    path("services/edges", edges_page),
    path("services/declarations", declarations_page),
    path("dataset", details.page),
    path("job", details.page),
    path("run", details.page),
    path("namespaces", namespaces_page),
    path("namespace", namespace_page),
    path("edit", edit_page),
    path("write-modes", write_modes_page),
    path("pins", retention.pins_page),
    path("admin/erase", retention.erase_page),
    path("hidden", hidden_page),
    path("aliases", aliases.rules_page),
    path("aliases/suggestions", aliases.suggestions_page),
    path("aliases/new", aliases.new_rule_page),
    path("aliases/<uuid:id>/undo", aliases.undo_rule),
    path("panel", details.panel),
    path("panel/facet", details.facet),
    path("panel/findings", details.findings),
    path("panel/loads", details.loads),
]
