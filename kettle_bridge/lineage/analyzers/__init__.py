"""What each type of step and job entry does to fields and datasources, where no plan says so."""
