import fcntl
import os
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from django.db import connection

from clinic.review.models import Track


def then_disconnect(call):
    try:
        return call()
    finally:
        connection.close()


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL has a queue of its own")
@pytest.mark.django_db(transaction=True)
def test_a_writer_waits_for_her_turn_and_a_reader_does_not():
    tracks = Track.objects.filter(capability="cases")
    ahead = os.open(connection.settings_dict["NAME"].parent, os.O_RDONLY)
    fcntl.flock(ahead, fcntl.LOCK_EX)
    with ThreadPoolExecutor(2) as pool:
        try:
            writer = pool.submit(then_disconnect, lambda: Track.objects.create(capability="cases"))
            assert not wait([writer], timeout=0.3).done
            assert pool.submit(then_disconnect, tracks.count).result(timeout=30) == 0
        finally:
            os.close(ahead)
    assert list(tracks.all()) == [writer.result()]
