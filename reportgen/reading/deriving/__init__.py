"""Works out columns from other columns, and reads the extra columns that some options need."""
