"""A job that holds a reservation: starting it, standing in for it, and naming what holds the memory."""
