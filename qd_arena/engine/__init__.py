"""Running a search: the loop that joins the pure core to a defender and a run file."""
