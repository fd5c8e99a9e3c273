"""Questions about values. A trace keeps none, so the work-groups concerned are run again."""
