"""This package chooses what each slide shows and words its title. Only --slides imports it."""
