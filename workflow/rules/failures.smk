# Needs: the jobs' logs. Makes: fewer retries, and a list of the refusals when a run ends.

import time

import snakemake.jobs

STARTED = time.time()


def refusals(logs):
    """The lines in which a step has named what is wrong, which more memory or time won't mend."""
    return [
        f"{line} (in {log})"
        for log in map(Path, logs)
        if log.exists()
        for line in log.read_text(errors="replace").splitlines()
        if line.startswith("repae: error:")
    ]


def unless_refused(retries):
    return property(lambda job: 0 if refusals(job.log) else retries.fget(job))


# Snakemake retries every kind of failure, and has no setting for telling them apart. This property
# is private; if a version lacks it, a refused job is merely retried like any other.
JOB = getattr(snakemake.jobs, "Job", None)
if isinstance(getattr(JOB, "restart_times", None), property):
    JOB.restart_times = unless_refused(JOB.restart_times)


onerror:
    # Snakemake's own lines bury them, and a cluster job prints only to its logs.
    logs = sorted(Path(OUT, "logs").rglob("*.log"))
    for line in refusals(log for log in logs if log.stat().st_mtime >= STARTED):
        print(f"\n{line}\n", file=sys.stderr)
    if workflow.execution_settings.keep_going:
        print(
            f"Finished results are in {OUT}, but report.html waits for every data set. Mend what"
            " failed or take it out of the config, and run again: nothing is trained twice.",
            file=sys.stderr,
        )
