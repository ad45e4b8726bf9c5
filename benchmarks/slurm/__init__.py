"""Warm workers beside one `sbatch` per job, urgent starts, recovery and scale. It needs root."""

from collections.abc import Iterator

from benchmarks.harness import Figure


def run() -> Iterator[Figure]:
    from benchmarks.slurm import scale, workers
    from tests.slurm_cluster import slurm_cluster, why_not

    if reason := why_not():
        raise SystemExit(reason)
    with slurm_cluster(cpus=workers.CPUS_PER_NODE) as cluster:
        yield from workers.against_sbatch()
        cluster.reset()
        yield workers.urgent_start("slurm")
    yield workers.urgent_start("local")
    yield from workers.recovery()
    yield from scale.busy_slots()
