from django.urls import path

from graphapp.pages.access import admin, login

urlpatterns = [
    path("login", login.login_page),
    path("login/oidc", login.oidc_start),
    path("login/oidc/callback", login.oidc_callback),
    path("logout", login.logout),
    path("password", login.password_page),
    path("admin/tokens", admin.tokens_page),
    path("admin/users", admin.users_page),
    path("admin/audit", admin.audit_page),
]
