"""Every option, declared once for the command, Python and settings files."""
