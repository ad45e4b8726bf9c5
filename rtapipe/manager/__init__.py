"""The pipeline manager: it turns rows into jobs, and jobs into results.

`Manager` owns the task managers and one `PipelineLoop` thread for each database. A loop runs the
science logic, hands runnable analyses to a `Dispatcher`, and stores their ends through `collect`.
"""

from rtapipe.manager.supervisor import Manager

__all__ = ["Manager"]
