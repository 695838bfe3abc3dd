"""Chooses what each slide shows, and words its conclusion. Imported only for --slides."""
