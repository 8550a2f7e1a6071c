"""A job that holds a reservation: starting it, standing in for it, and naming what holds the memory."""

import heimdall.gate.first_layout  # noqa: F401
