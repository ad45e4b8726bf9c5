"""Task managers: they run job folders, on this host or under Slurm.

Workers import this package, so the managers themselves are loaded by `start`.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from rtapipe.tasks.protocol import Listener, Report, Task, TaskManager

if TYPE_CHECKING:
    from rtapipe.settings import QueueSettings

__all__ = ["Listener", "Report", "Task", "TaskManager", "start"]


def start(queue: "QueueSettings", home: str) -> TaskManager:
    """Start the task manager of one queue. `home` is the pipeline's folder."""
    home = str(Path(home).absolute())
    if queue.mode == "sbatch":
        from rtapipe.tasks.batch import BatchManager

        return BatchManager(queue, home)
    from rtapipe.tasks.pool import WorkerPool

    return WorkerPool(queue, home)
