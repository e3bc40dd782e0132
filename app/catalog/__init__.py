"""What is done to a stored catalogue: edit, import, undo, search, link, dedupe and learn.

Start at `operations` and `searching`, for the work within a request. `intake`, `holding` and
`deciding` keep the clusters of a master catalogue. `app.jobs.kinds` names the module of each job.
"""
