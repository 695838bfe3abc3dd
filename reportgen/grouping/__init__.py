"""Groups that are fitted on training rows and applied to any rows: given, pooled, banded or found."""
