from rtapipe.client import Pipeline
from tests.slurm_cluster import slurm_cluster, why_not
from tests.support import missing

QUEUES = """
[queues.sound]
mode = "slurm"
partition = "low,high"
[queues.typo]
mode = "sbatch"
partition = "hihg"
reservation = "tonight"
[queues.here]
partition = "unused"
"""


def test_slurm_is_asked_for_partitions_and_reservations(sqlite_pipeline):
    if reason := why_not():
        missing(reason)
    config = sqlite_pipeline.settings.path
    config.write_text(config.read_text() + QUEUES)

    def findings():
        with Pipeline.open(config) as pipeline:
            found = [each for each in pipeline.check() if each.subject.startswith("queue")]
        return [(each.level, each.subject, each.problem) for each in found]

    with slurm_cluster(cpus=1, message_timeout_s=2) as cluster:
        cluster.ask("scontrol", "update", "PartitionName=low", "State=DOWN")
        assert findings() == [
            (
                "mistake",
                "queue typo",
                "it names the unknown partition 'hihg'; the closest is 'high'",
            ),
            ("mistake", "queue typo", "it names the unknown reservation 'tonight'"),
            ("warning", "queue sound", "partition low is DOWN, so no job starts there"),
        ]
