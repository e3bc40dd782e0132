"""Who may call what: the admin token, API keys, and the defences of a service that has no keys."""
