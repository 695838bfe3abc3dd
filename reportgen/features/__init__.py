"""Each feature answers one question of the report, with its own calculation, sentences, tables and charts."""
