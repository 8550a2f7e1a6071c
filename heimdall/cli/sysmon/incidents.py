"""`--incidents`: past pauses, OOM kills and crashes, from the flight record."""

from heimdall.base.errors import HeimdallError, describe
from heimdall.base.text import plural
from heimdall.cli.views import flight_view, output
from heimdall.health.flight.incidents import incidents_path, read_incidents
from heimdall.system.mounts import require_answer

_MOST_SHOWN = 20


def list_incidents(as_json: bool) -> int:
    output.check_settings()
    require_answer(incidents_path())
    try:
        incidents = read_incidents()
    except OSError as error:
        raise HeimdallError(f"the flight record cannot be read ({describe(error)})") from None
    if as_json:
        output.say_json({"incidents": [flight_view.incident_document(incident) for incident in incidents]})
        return 0
    if not incidents:
        output.say("No incidents are recorded: no job was paused or OOM-killed, and no crash cut a session off.")
    if earlier := incidents[:-_MOST_SHOWN]:
        output.say(f"{plural(len(earlier), 'earlier incident')} left out; --json lists all.", "")
    for position, incident in enumerate(incidents[-_MOST_SHOWN:]):
        heading, *lines = flight_view.incident_lines(incident)
        output.say_styled(*[("", None)] * bool(position), (heading, "bold"), *((line, None) for line in lines))
    return 0
