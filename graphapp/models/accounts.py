"""Who may log in, and the tokens that programs send. `grants` is in the form of graphapp.access.grants."""

import hashlib

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models


class User(AbstractBaseUser):
    username = models.CharField(max_length=150, unique=True)
    is_active = models.BooleanField(default=True)
    grants = models.TextField(default="[]")
    # A digest of the OpenID provider's issuer and subject. Such a user has no password, and its groups set its grants.
    oidc_identity = models.CharField(max_length=64, unique=True, null=True)

    objects = BaseUserManager["User"]()

    USERNAME_FIELD = "username"

    def get_session_auth_hash(self) -> str:
        """Django's own is keyed by SECRET_KEY, which servers do not share. This never leaves the database."""
        return hashlib.sha256(self.password.encode()).hexdigest()


class Token(models.Model):
    id = models.CharField(primary_key=True, max_length=12)  # no secret: lists and logs show it
    name = models.TextField()
    digest = models.CharField(max_length=64, unique=True)
    grants = models.TextField()
    created_by = models.TextField()
    created_at = models.BigIntegerField()
    expires_at = models.BigIntegerField(null=True)
    revoked_at = models.BigIntegerField(null=True)


class HeldEvent(models.Model):
    """An event that waits for its token to get `role` for a dataset. It is no part of the log until then."""

    token = models.ForeignKey(Token, models.CASCADE, related_name="held_events")
    digest = models.BinaryField()
    sender = models.TextField()
    received_at = models.BigIntegerField()
    role = models.SmallIntegerField()
    namespace = models.TextField()
    name = models.TextField()
    size = models.BigIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["token", "digest"], name="held_once")]


class Session(models.Model):
    digest = models.CharField(primary_key=True, max_length=64)  # of the cookie, so that a backup logs no one in
    data = models.TextField()
    expires_at = models.DateTimeField(db_index=True)


class LoginAttempt(models.Model):
    """A password that was wrong, or is still being checked."""

    account = models.CharField(max_length=64)  # a digest: people type their password into the name field
    address = models.TextField()
    time = models.BigIntegerField(db_index=True)
