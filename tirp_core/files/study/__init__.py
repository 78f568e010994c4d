"""Tables and their columns' roles to a cohort."""
