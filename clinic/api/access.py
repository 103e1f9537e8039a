"""Who is calling, whether she may, and how often."""

import re
from typing import Any

from django.conf import settings
from knox.auth import TokenAuthentication
from knox.models import AuthToken
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.throttling import UserRateThrottle


class BearerToken(TokenAuthentication):
    """The only way in. Sessions and passwords are not accepted, so neither can be used to skip a sign-in check."""

    def authenticate_credentials(self, token: bytes) -> tuple[Any, Any]:
        # Knox fails on bytes that are not UTF-8, and PostgreSQL on NUL.
        if not re.fullmatch(rb"\w{1,100}", token):
            raise AuthenticationFailed
        return super().authenticate_credentials(token)

    def validate_user(self, auth_token: AuthToken) -> tuple[Any, Any]:
        """Whoever knew the old password may have made the token, or made it before a second factor was required."""
        user = auth_token.user
        if auth_token.created < user.password_changed or (user.must_have_second_factor and not user.has_second_factor):
            raise AuthenticationFailed
        return super().validate_user(auth_token)


class ByRole(BasePermission):
    """An operation is closed until it says whom it is `open_to`."""

    def has_permission(self, request: Request, view: Any) -> bool:
        if not request.user.is_authenticated:
            return False
        handler = getattr(view, (request.method or "").lower(), None)
        # With no handler there is nothing to guard, and the answer is 405.
        return handler is None or bool(request.user.permissions & getattr(handler, "open_to", set()))


class RequestsAMinute(UserRateThrottle):
    def get_rate(self) -> str:
        return f"{settings.API_REQUESTS_A_MINUTE}/min"
