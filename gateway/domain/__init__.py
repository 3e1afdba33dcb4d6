"""Pure rules for tasks, runs, plans, schedules and scope. Time is an argument."""
