"""The RAM gate: zones, verdict history, reservations and running a job."""
