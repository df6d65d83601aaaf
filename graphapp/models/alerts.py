"""Where alerts go, and each message on its way there."""

from django.db import models

from graphapp.models.fields import OpaqueText


class AlertRoute(models.Model):
    """An incident goes to it if it passes each of the lists that is not empty."""

    name = OpaqueText()
    destination = models.TextField()  # an Apprise URL, or a webhook's. It is a secret, and is never shown
    namespaces = models.JSONField(default=list)  # also all that its messages may tell of
    owners = models.JSONField(default=list)
    tags = models.JSONField(default=list)
    kinds = models.JSONField(default=list)
    wait_seconds = models.IntegerField()
    site_url = models.TextField()  # for links, if LINEAGE_PUBLIC_URL is not set
    created_at = models.BigIntegerField()
    created_by = models.TextField()


class Alert(models.Model):
    class State(models.TextChoices):
        WAITING = "waiting"  # for the incident to settle. It is dropped if that takes it back
        SENDING = "sending"
        SENT = "sent"
        GIVEN_UP = "given up"

    route = models.ForeignKey(AlertRoute, models.CASCADE, related_name="alerts")
    incident = models.CharField(max_length=14)
    turn = models.IntegerField()  # 0 when it opens, 1 when it resolves, 2 if it opens again, and so on
    state = models.CharField(max_length=8, choices=State)
    noticed_at = models.BigIntegerField()
    next_try_at = models.BigIntegerField()
    tries = models.IntegerField(default=0)
    error = models.TextField(default="")
    sent_at = models.BigIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["route", "incident", "turn"], name="alert_once")]
        indexes = [models.Index(fields=["state", "next_try_at"], name="alert_by_state")]

    @property
    def opens(self) -> bool:
        return self.turn % 2 == 0
