import json

import pytest

from device_tables import revisions
from tests import recorded


def test_the_recordings_are_whole():
    lines = recorded.launches()
    assert len(lines) == 17_926
    assert len({(line["driver"], line["device"]) for line in lines}) == 247
    assert {line["driver"] for line in lines} == {revision.name for revision in revisions()}


@pytest.mark.parametrize("driver", [revision.name for revision in revisions()])
def test_every_recording_replays_field_for_field(driver):
    for line in recorded.launches():
        if line["driver"] == driver:
            answer = recorded.replay(line).to_dict()
            assert {key: answer[key] for key in line["result"]} == line["result"], line
            assert json.loads(json.dumps(answer)) == answer
