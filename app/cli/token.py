"""`samesku admin-token`."""


def admin_token() -> None:
    """Print the token that the admin routes need."""
    from app.access import token
    from app.settings import load_settings

    print(token.admin_token(load_settings()))
