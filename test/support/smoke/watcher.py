"""A real watcher, told of one child and of no session, with the brake off: it can follow and signal nothing else."""

import time
from functools import partial

from heimdall.base.units import format_size
from heimdall.health.flight.samples import last_samples, this_era
from heimdall.watcher import channel
from support.smoke.outcomes import Differs
from support.smoke.signals import own
from support.smoke.subject import HELD_BYTES


def checks(stage):
    yield "watcher", partial(_follows_a_job, stage)


def _follows_a_job(stage):
    job = own(stage.subject("large", start_new_session=True))

    def recorded_bytes():
        holders = (holder for sample in last_samples(this_era(), 60) for holder in sample.holders)
        return max((holder.size_bytes for holder in holders if holder.pid == job.pid), default=0)

    channel.tell(channel.Announcement(brake="", time=time.monotonic(), command="job", members=[(job.pid, job.start)]))
    size_bytes = stage.until(recorded_bytes)
    channel.dismiss_all()
    if size_bytes < HELD_BYTES * 0.9:
        raise Differs(f"it recorded {format_size(size_bytes)}, the job took {format_size(HELD_BYTES)}")
    if not stage.until(lambda: not channel.is_watched(channel.pipe_path())):
        raise Differs("it did not end when it was asked to")
    return f"it started, recorded a job of {format_size(size_bytes)}, and ended"
